"""The published tables, laid out for reading."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from zcap._catalog.published import citation
from zcap._catalog.tables import OPERATIONS, Record, table_names
from zcap._errors import either
from zcap._reports.document import Block, Bullets, Document, Heading, Paragraph, Table
from zcap._reports.text import terminal_lines
from zcap._units import format_bytes
from zcap._words import counted

_SPELT = {"zos": "z/OS", "linux": "Linux", "cpacf": "CPACF", "icsf": "ICSF", "cca": "CCA"}
_SHARED = ("section", "machine", "platform", "device", "interface", "key_mode")


def catalog_document(name: str, records: Sequence[Record]) -> Document:
    """List one table's records, with their sources."""
    blocks = _operations(records) if name == OPERATIONS else _other_table(name, records)
    keys = dict.fromkeys(record.get("source") or "" for record in records)
    cited = [f"{key}: {citation(key)}" for key in keys if citation(key) != key]
    if cited:
        blocks += [Heading("Sources"), Bullets(cited)]
    others = either([other for other in table_names() if other != name])
    return [*blocks, Heading("More"), Paragraph(f"--table lists {others}.")]


def context_words(context: Mapping[str, Any]) -> dict[str, str]:
    """Word each field that says where something was measured, if it is stated."""
    words = {
        name: text.upper() if text.startswith("cex") else _SPELT.get(text, text)
        for name in ("machine", "platform", "device", "interface")
        if (text := context.get(name))
    }
    if key_mode := context.get("key_mode"):
        words["key_mode"] = f"{key_mode} key"
    if jobs := context.get("jobs"):
        words["jobs"] = counted(jobs, "job")
    if (cards := context.get("cards") or 1) > 1:
        words["cards"] = counted(cards, "card")
    return words


def context_text(context: Mapping[str, Any]) -> str:
    """Write where something was measured: "z15, z/OS, CEX7C, ICSF, secure key, 8 jobs"."""
    return ", ".join(dict.fromkeys(context_words(context).values()))  # "other" once


def _operations(records: Sequence[Record]) -> list[Block]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        key = (*(record[name] for name in _SHARED), record["bytes"] is None)
        groups.setdefault(key, []).append(record)
    count = counted(len(records), "measured rate")
    blocks: list[Block] = [Paragraph(f"{count}, in operations a second.")]
    for group in groups.values():
        shared = {name: group[0][name] for name in _SHARED}
        blocks += [Heading(f"Section {shared['section']}: {context_text(shared)}"), _grid(group)]
    return blocks


def _grid(group: Sequence[Record]) -> Table:
    """Put lengths across the page, or job counts where there is no length."""
    by_length = group[0]["bytes"] is not None
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for record in group:
        label = {"operation": record["operation"]}
        if by_length and record["cards"]:
            label["jobs"] = record["jobs"]
        load = context_text({"jobs": record["jobs"], "cards": record["cards"]})
        column = _length(record["bytes"]) if by_length else load or "jobs not stated"
        rows.setdefault(tuple(label.values()), label)[column] = _exact(record["ops_per_sec"])
    return Table.from_records(rows.values())


def _length(length: int) -> str:
    return format_bytes(length) if length != 1_024_000 else str(length)  # not to be misread as 1M


def _exact(value: Any) -> str:
    """Write a cell with every digit that was published."""
    if isinstance(value, int | float):
        return f"{value:,.12g}"
    return "-" if value is None else str(value)


def _other_table(name: str, records: Sequence[Record]) -> list[Block]:
    same = [
        column
        for column, value in records[0].items()
        if len(records) > 1 and all(record[column] == value for record in records)
    ]
    columns = [column for column in records[0] if column not in same]
    blocks: list[Block] = [Heading(f"{name}: {counted(len(records), 'row')}")]
    if shared := _pairs(records[0], same):
        blocks.append(Paragraph(f"In every row: {shared}."))
    table = Table(columns, [[_exact(record[column]) for column in columns] for record in records])
    if max(map(len, terminal_lines([table], 80))) <= 80:
        return [*blocks, table]
    return [*blocks, Bullets([_pairs(record, columns) for record in records])]


def _pairs(record: Record, columns: Iterable[str]) -> str:
    return "; ".join(
        f"{column}={_exact(record[column])}" for column in columns if record[column] is not None
    )
