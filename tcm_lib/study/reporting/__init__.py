"""From a run's figures, tables and claims to its record and report."""
