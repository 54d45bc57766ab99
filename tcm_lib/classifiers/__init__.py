"""Models from a formula's herbs to its efficacy. A new one takes a file and a line here."""

CLASSIFIERS = {
    "linear": "tcm_lib.classifiers.linear:Linear",
    "convnet": "tcm_lib.classifiers.neural:ConvNet",
    "recnet": "tcm_lib.classifiers.neural:RecNet",
    "rcnnnet": "tcm_lib.classifiers.neural:RCnnNet",
    "widedeepnet": "tcm_lib.classifiers.neural:WideDeepNet",
    "blend": "tcm_lib.classifiers.blend:Blend",
}
