"""Every data set under one name: `tcm.datasets`."""

from tcm_lib.data.benchmarks import ptm, smgcn

__all__ = ["ptm", "smgcn"]
