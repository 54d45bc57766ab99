"""Every data set under one name: `tcm.datasets`."""

from tcm_lib.data.benchmarks import ptm, smgcn
from tcm_lib.data.case_sets import dataset_a, dataset_b
from tcm_lib.data.efficacy import fd2, fd3, gbt

__all__ = ["dataset_a", "dataset_b", "fd2", "fd3", "gbt", "ptm", "smgcn"]
