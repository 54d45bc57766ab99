"""Models from symptoms to herbs. A new one takes a file and a line in this table."""

RECOMMENDERS = {
    "popularity": "tcm_lib.recommenders.popularity:Popularity",
    "ridge": "tcm_lib.recommenders.ridge:Ridge",
    "neighbours": "tcm_lib.recommenders.neighbours:Neighbours",
    "kernel_ridge": "tcm_lib.recommenders.kernel_ridge:KernelRidge",
    "kgetm": "tcm_lib.recommenders.kgetm:KGETM",
    "smgcn": "tcm_lib.recommenders.smgcn:SMGCN",
    "kdhr": "tcm_lib.recommenders.kdhr:KDHR",
    "tcmpr": "tcm_lib.recommenders.tcmpr:TCMPR",
    "prdage": "tcm_lib.recommenders.prdage:PRDAGE",
    "blend": "tcm_lib.recommenders.blend.ensemble:Blend",
}
