"""Models from a formula's herbs to its efficacy. A new one takes a file and a line here."""

CLASSIFIERS = {
    "linear": "tcm_lib.classifiers.linear:Linear",
    "convnet": "tcm_lib.classifiers.tcm2vec:ConvNet",
    "recnet": "tcm_lib.classifiers.tcm2vec:RecNet",
    "rcnnnet": "tcm_lib.classifiers.tcm2vec:RCnnNet",
    "widedeepnet": "tcm_lib.classifiers.tcm2vec:WideDeepNet",
    "blend": "tcm_lib.classifiers.view_blend:Blend",
}
