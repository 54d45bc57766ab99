"""Prescription patterns in a user's own cases: counts, associations, charts and a workbook."""
