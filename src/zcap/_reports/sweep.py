"""A sweep's table in full, and the few columns of it that fit a terminal."""

import contextlib
import json
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from zcap._catalog.machines import DEFAULT_MACHINE
from zcap._errors import InputError
from zcap._inputs.keys import option_names
from zcap._inputs.request import platform_and_engine
from zcap._messages import IN_BRIEF
from zcap._operations import CARD_MODES
from zcap._reports.document import Block, Bullets, Heading, Paragraph, Table
from zcap._results.records import FORMAT_VERSION
from zcap._words import NOUNS
from zcap._workloads.options import UNLIMITED

_CHUNK_ROWS = 10_000
_SHORT = {"accelerator": "Accel.", "coprocessor": "Coproc.", "ep11": "EP11"}


class _Rows:
    """A frame's rows as plain values, made as they are read: all at once would take gigabytes."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[list[Any]]:
        for start in range(0, len(self), _CHUNK_ROWS):
            part = self.frame.iloc[start : start + _CHUNK_ROWS]
            columns = part.astype(object).where(part.notna(), None).to_numpy().T.tolist()
            for place, name in enumerate(part):
                if name in option_names():
                    columns[place] = [UNLIMITED if v == math.inf else v for v in columns[place]]
            yield from map(list, zip(*columns, strict=True))


def sweep_table(frame: pd.DataFrame) -> Table:
    return Table(list(frame.columns), _Rows(frame))


def sweep_json(table: Table) -> Iterator[str]:
    """Yield the JSON document in pieces, with a row on each line."""
    encode = json.JSONEncoder(allow_nan=False).encode
    yield f'{{\n  "format_version": {FORMAT_VERSION},\n  "rows": ['
    for index, row in enumerate(table.rows):
        yield f"{',' * bool(index)}\n    {encode(dict(zip(table.columns, row, strict=True)))}"
    yield "\n  ]\n}\n"


def _engines(frame: pd.DataFrame) -> list[str]:
    """Return each kind of processor that the rows run on."""
    named = frame.reindex(columns=["machine", "platform", "engine"]).drop_duplicates()
    rows = ({str(k): v for k, v in row.dropna().items()} for _, row in named.iterrows())
    found = set()
    for row in rows:
        with contextlib.suppress(InputError):  # a row that was refused
            found.add(platform_and_engine(row, row.get("machine", DEFAULT_MACHINE))[1])
    return sorted(found & NOUNS.keys())


def sweep_document(frame: pd.DataFrame) -> list[Block]:
    varied = [n for n in frame if n in option_names() and frame[n].nunique(dropna=False) > 1]
    engines = _engines(frame)
    kind = f"{NOUNS[engines[0]]}s" if len(engines) == 1 else "processors"
    titles = {"cp_busy": f"Busy {kind}", "cp_required": kind[0].upper() + kind[1:]}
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
