"""Answers for people: `answers` gathers the reading of the symptoms, reasons and cautions."""
