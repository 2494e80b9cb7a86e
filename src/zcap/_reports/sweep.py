"""A sweep's table in full, and the few columns of it that fit a terminal."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, overload

import pandas as pd

from zcap._inputs.keys import option_names
from zcap._messages import IN_BRIEF
from zcap._operations import CARD_MODES
from zcap._reports.document import Block, Bullets, Heading, Paragraph, Table
from zcap._results.records import FORMAT_VERSION
from zcap._workloads.options import UNLIMITED

_CHUNK_ROWS = 10_000
_SHORT = {"accelerator": "Accel.", "coprocessor": "Coproc.", "ep11": "EP11"}


class _Rows(Sequence[list[Any]]):
    """A frame's rows as plain values, made as they are read: all at once would take gigabytes."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[list[Any]]:
        for start in range(0, len(self), _CHUNK_ROWS):
            yield from self[start : start + _CHUNK_ROWS]

    @overload
    def __getitem__(self, index: int) -> list[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        part = self.frame.iloc[index if isinstance(index, slice) else [index]]
        columns = part.astype(object).where(part.notna(), None).to_numpy().T.tolist()
        for place, name in enumerate(part):
            if name in option_names():
                columns[place] = [UNLIMITED if v == math.inf else v for v in columns[place]]
        rows = [list(row) for row in zip(*columns, strict=True)]
        return rows if isinstance(index, slice) else rows[0]


def sweep_table(frame: pd.DataFrame) -> Table:
    return Table(list(frame.columns), _Rows(frame))


def sweep_json(table: Table) -> Iterator[str]:
    """Yield the JSON document in pieces, with a row on each line."""
    encode = json.JSONEncoder(allow_nan=False).encode
    yield f'{{\n  "format_version": {FORMAT_VERSION},\n  "rows": ['
    for index, row in enumerate(table.rows):
        yield f"{',' * bool(index)}\n    {encode(dict(zip(table.columns, row, strict=True)))}"
    yield "\n  ]\n}\n"


def sweep_document(frame: pd.DataFrame) -> list[Block]:
    varied = [n for n in frame if n in option_names() and frame[n].nunique(dropna=False) > 1]
    titles = {"cp_busy": "Busy CPs", "cp_required": "CPs"}
    titles |= {f"{m}_total": _SHORT[m] for m in CARD_MODES if frame[f"{m}_total"].sum()}
    titles |= {"max_rate": "Max rate", "basis": "Basis"}
    shown = frame[[*varied, *titles]].rename(columns=titles)
    if "key_bits" in varied:
        shown = shown.astype({"key_bits": str})  # a name, which takes no thousands separator
    # Reasons and warnings are numbered, as they repeat and would not fit the row.
    notes: dict[str, int] = {}
    marks = []
    for refused, codes, feasible in zip(frame.refused, frame.warnings, frame.feasible, strict=True):
        if isinstance(refused, str):
            said = [f"Refused: {refused}"]
        else:
            said = ["Cannot be met."] * (not feasible)
            said += [f"Warning ({code}): {IN_BRIEF[code]}" for code in codes.split()]
        marks.append(" ".join(f"[{notes.setdefault(text, len(notes) + 1)}]" for text in said))
    if notes:
        shown = shown.assign(Notes=marks)
    blocks: list[Block] = [
        sweep_table(shown),
        Paragraph("Card counts include spares. --format csv has every figure."),
    ]
    if notes:
        listed = [f"[{mark}] {text}" for text, mark in notes.items()]
        blocks += [Heading("Notes"), Bullets(listed)]
    return blocks
