"""Parameters, comparisons, plots, the report and the notebook runner."""
