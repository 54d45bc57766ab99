"""The ledger of claims: one correction over them all, and a computed verdict for each."""

from typing import Any

import pandas as pd

from tcm_lib.evaluation.statistics import holm

ALPHA = 0.05
HOLDS, FAILS, OPEN = "holds", "does not hold", "cannot be told apart"
RULE = (
    "A claim holds when its effect is above zero and its p-value, Holm-corrected over the whole "
    f"ledger, is below {ALPHA}. It does not hold when the same is true below zero. A claim that "
    "two things are alike has a margin: it holds when the whole interval lies within the margin, "
    "and does not hold when the interval lies wholly outside. Intervals are 95% and uncorrected."
)


def verdict(effect: float, low: float, high: float, p: float, margin: float | None) -> str:
    if margin is not None:
        if -margin <= low and high <= margin:
            return HOLDS
        return FAILS if low > margin or high < -margin else OPEN
    if p >= ALPHA:
        return OPEN
    return HOLDS if effect > 0 else FAILS


def ledger(claims: list[dict[str, Any]]) -> pd.DataFrame:
    """A row per claim, as `Study.claim` entered it."""
    rows = []
    for claim, p in zip(claims, holm([claim["p"] for claim in claims]), strict=True):
        effect, low, high, margin = (claim[key] for key in ("effect", "low", "high", "margin"))
        digits = 4 if max(abs(low), abs(high)) < 10 else 0
        rows.append(
            {
                "paper": claim["paper"],
                "claim": claim["claim"].rstrip("."),
                "measure": claim["measure"] + ("" if margin is None else f"; margin ±{margin:g}"),
                "effect": f"{effect:+,.{digits}f} [{low:+,.{digits}f}, {high:+,.{digits}f}]",
                "p": "" if margin is not None else "<0.001" if p < 0.001 else f"{p:.3f}",
                "data": claim["data"],
                "notebook": claim["name"][:2],
                "verdict": verdict(effect, low, high, p, margin),
            }
        )
    return pd.DataFrame(rows).sort_values("paper", kind="stable")
