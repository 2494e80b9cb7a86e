"""Names and counts as they read in a sentence."""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from zcap._errors import either
from zcap._models.estimate import Numbers

NOUNS = {
    "cp": "CP",
    "ifl": "IFL",
    "ziip": "zIIP",
    "accelerator": "accelerator",
    "coprocessor": "coprocessor",
    "ep11": "EP11 card",
}


def counted(count: Numbers, kind: str) -> str:
    """Write "1 CP" or "3 accelerators". `kind` is an engine, a card mode or any noun."""
    return f"{float(count):,.0f} {NOUNS.get(kind, kind)}{'s' * (float(count) != 1)}"


def all_counted(counts: Mapping[str, Numbers]) -> str:
    """Write "4 CPs and 3 accelerators", leaving out what there is none of."""
    whole = {kind: np.max(count) for kind, count in counts.items()}
    return either([counted(n, kind) for kind, n in whole.items() if n] or ["nothing"], "and")


def plural(kind: str) -> str:
    """Name an engine or a card mode at the start of a label."""
    noun = NOUNS[kind]
    return f"{noun.capitalize() if noun.islower() else noun}s"


def figure_text(value: float) -> str:
    """Write 1,500 or 0.25: every whole digit, and three digits of a small figure."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{Decimal(f'{value:.3g}'):f}"


def per_sec(rate: Numbers, unit: str = "") -> str:
    """Write "1,500/s", "1,500 messages/s" or "0.25 MB/s"."""
    return f"{figure_text(float(rate))} {unit}{'s' * unit.islower()}".rstrip() + "/s"
