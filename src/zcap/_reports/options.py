"""An option's value with its unit, as a page and a workbook list it."""

import math
from decimal import Decimal
from typing import Any

from zcap._inputs.keys import meaning
from zcap._workloads.options import plain

_UNITS = {
    "latency_goal": "ms",
    "rate": "a second",
    "bytes_per_sec": "bytes a second",
    "current_msu": "MSU",
    "SIZE": "bytes",
    "BITS": "bits",
    "TIME": "s",
    "US": "us",
}


def value_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return "; ".join(value)
    if isinstance(value, int | float) and math.isfinite(value):
        kind = meaning(name).metavar
        unit = _UNITS.get(name) or _UNITS.get(str(kind), "")
        figure = f"{Decimal(f'{value:.12g}'):f} {unit}".strip()
        return f"{100 * value:g}%" if kind == "SHARE" else figure
    return str(plain(value))
