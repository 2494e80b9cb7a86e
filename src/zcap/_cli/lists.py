"""Several values for one option, as `compare` and `sweep` take them."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from zcap._errors import InputError, flag
from zcap._inputs.keys import meaning, parse_option
from zcap._models.series import is_series
from zcap._results.grid import check_size
from zcap._workloads.options import UNLIMITED

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def expand(options: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """Return each given option's value, or a list if it has several."""
    expanded = {}
    for name, given in options.items():
        if given and name == "baseline":
            expanded[name] = list(given)
        elif given:
            values = [value for text in given for value in _values(name, text)]
            expanded[name] = values if len(values) > 1 else values[0]
    return expanded


def _values(name: str, text: Any) -> list[Any]:
    if not isinstance(text, str) or meaning(name).metavar in ("FILE", "MODES") or is_series(text):
        return [text]
    if name != "key_bits" and _GROUPED.fullmatch(text):
        if ",0" in text:
            return [text]
        if text.index(",") < 3:
            raise InputError(
                f"{flag(name)} {text} could be one number or several; write "
                f"{text.replace(',', '')}, or give {flag(name)} once for each value.",
            )
    parts = [part.strip() for part in text.split(",")]
    is_range = [":" in part and name != "hours" for part in parts]
    return [
        v
        for part, ranged in zip(parts, is_range, strict=True)
        for v in (_range(name, part) if ranged else [part])
    ]


def _range(name: str, text: str) -> list[Any]:
    """Read FIRST:LAST:STEP, or FIRST:LAST where steps of 1 make sense. It includes LAST."""
    ends = text.split(":")
    if len(ends) <= 3 and UNLIMITED not in text.lower():
        first, last, *steps = (parse_option(name, end) for end in ends)
        numeric = type(first) in (int, float)
        step = steps[0] if steps else _unit_step(name, text, last - first) if numeric else 0
        if numeric and step > 0 and last >= first:
            count = int((last - first) / step + 1e-9) + 1
            check_size([count])
            return [round(first + index * step, 12) for index in range(count)]
    raise InputError(f"{flag(name)} {text} is not a range; write FIRST:LAST:STEP, rising.")


def _unit_step(name: str, text: str, span: float) -> Any:
    """Return the step of a range that has none, or ask for it where 1 cannot be meant."""
    with contextlib.suppress(InputError):
        if span <= 0 or (span >= 1 and meaning(name).metavar != "SHARE"):
            return parse_option(name, "1")
    raise InputError(f"{flag(name)} {text} needs a step; write {text}:STEP.")
