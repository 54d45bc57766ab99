"""Running experiments: parameters, jobs, comparisons, plots, the notebook runner and its report."""
