"""Errors meant for users."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can put right. The message says what and how, in one line."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name outside a fixed list, with the nearest one as a suggestion."""
    known = list(known)
    nearest = get_close_matches(str(name), known, n=1)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."
    return InputError(f"Unknown {kind} '{name}'. {hint}")
