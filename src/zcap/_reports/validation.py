"""The validation as a document."""

from collections import Counter
from collections.abc import Mapping, Sequence

from zcap._reports.document import Block, Bullets, Heading, Paragraph, Table, number
from zcap._validation.check import Check

_ROLES = {"calibration": "calib.", "independent": "indep."}
_BOUNDS = {"near": "", "at most": "<", "above": ">"}
_LEGEND = [
    "calib.: this point shaped the model, so agreement shows only that the sums are right.",
    "indep.: an independent check; the model was built without this point.",
    "A figure after < or > is a bound to stay within, not a published one.",
    "Off and Limit are in points for a percentage, otherwise in percent.",
    "miss: past its limit, in a case that the model is known not to cover. FAIL: it should be met.",
    "--format csv gives the source of each figure.",
]


def validation_document(groups: Mapping[str, Sequence[Check]]) -> list[Block]:
    blocks: list[Block] = []
    for title, checks in groups.items():
        columns = ["", "Published", "Model", "Off", "Limit", "Role", "Result"]
        blocks += [Heading(title), Table(columns, [_row(check) for check in checks])]
    blocks.append(Heading("Summary"))
    for role in _ROLES:
        counts = Counter(c.status for checks in groups.values() for c in checks if c.role == role)
        tally = f"{counts['ok']} met, {counts['miss']} known misses, {counts['FAIL']} failed"
        blocks.append(Paragraph(f"{role.capitalize()}: {tally}."))
    return [*blocks, Bullets(_LEGEND)]


def _row(check: Check) -> list[str | None]:
    percent = "%" * (check.unit == "%")
    near = check.bound == "near"
    return [
        check.name + (f", {check.unit}" if check.unit in ("us", "tx/s") else ""),
        f"{_BOUNDS[check.bound]}{number(check.published)}{percent}",
        f"{number(round(check.model, 3))}{percent}",
        f"{round(check.error, 1) + 0:+.1f}" if near else None,
        f"{check.tolerance:g}" if near else None,
        _ROLES[check.role],
        check.status,
    ]
