"""Models from a formula's herbs to its efficacy. A new one takes a file and a line here."""

CLASSIFIERS = {
    "linear": "tcm_lib.classifiers.linear:Linear",
}
