"""The steps behind the readers: file to sheets, sheet to entries, entries to cases."""
