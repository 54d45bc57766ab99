"""Syndromes (证型) and treatments (治法) under their standard names."""

import re

from tcm_lib.text.names import Match


def read_syndromes(cell: str) -> list[str]:
    return re.findall(r"\w+", cell)


def read_treatments(cell: str) -> list[str]:
    return re.findall(r"\w+", cell)


def find_syndromes(text: str) -> list[Match]:
    return []


def find_treatments(text: str) -> list[Match]:
    return []
