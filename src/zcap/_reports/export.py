"""The exported models, laid out for reading."""

from typing import Any

from zcap._api.export import FORMULA, Export
from zcap._reports.catalog import context_text
from zcap._reports.document import Block, Bullets, Document, Heading, Paragraph, Table, number
from zcap._results.unit_costs import MODES
from zcap._units import format_bytes


def export_document(export: Export, table: str) -> Document:
    """List one of the tables. The files have the columns that do not fit here."""
    if table == "capacity":
        titles = ["Machine", "CP speed", "CPs", "Model", "Capacity, PCI", "Rating, MSU"]
        return [Table(titles, [list(row.values()) for row in export.capacity])]
    return _workloads(export) if table == "workloads" else _operations(export)


def _workloads(export: Export) -> Document:
    by_name: dict[str, list[str]] = {}
    for row in export.workloads:
        by_name.setdefault(row["name"], []).append(_unit_cost(row))
    return [
        *(block for name, lines in by_name.items() for block in (Heading(name), Bullets(lines))),
        Heading(f"{len(by_name):,} units of work"),
        Paragraph(
            "Times are on a processor at full speed, in microseconds (us) and nanoseconds (ns). "
            "--output models.xlsx adds their ranges, their sources and a calculator."
        ),
    ]


def _unit_cost(row: dict[str, Any]) -> str:
    units = {"cp_us": "us", "record_us": "us a record", "ns_per_byte": "ns a byte"}
    parts = [" + ".join(f"{number(row[name])} {unit}" for name, unit in units.items() if row[name])]
    parts += [f"{number(row[f'{m}_us'])} us of one {m}" for m in MODES if row[f"{m}_us"]]
    lengths = f", up to {format_bytes(row['max_bytes'])}" if row["max_bytes"] else ""
    return f"{row['machine']}{lengths}: {', and '.join(parts)} ({row['basis']})"


def _operations(export: Export) -> Document:
    by_operation: dict[str, list[str]] = {}
    for model in export.models:
        whose = "your profile: " * model["from_profile"]
        line = f"{whose}{context_text(model) or 'no context'}: {_cost(model)}"
        by_operation.setdefault(model["operation"], []).append(line)
    blocks: list[Block] = []
    for operation, lines in by_operation.items():
        blocks += [Heading(operation), Bullets(lines)]
    return [
        *blocks,
        Heading(f"{len(export.models):,} models of {len(by_operation):,} operations"),
        Paragraph(f"Microseconds for one operation = {FORMULA}"),
        Paragraph(
            "--output models.xlsx writes them with their sources and a calculator; models.csv and "
            "models.json are flat, for Power Query. --table workloads lists TLS, MQ and data set "
            "work."
        ),
    ]


def _cost(model: dict[str, float]) -> str:
    if model["ns_per_byte"] is None:
        at = "" if model["min_bytes"] is None else f" at {model['min_bytes']:,} bytes"
        return f"{number(model['setup_us'])} us{at}"
    names = ("setup_us", "ns_per_byte", "knee_bytes", "extra_ns_per_byte", "chunk_us")
    return ", ".join(f"{name} {number(model[name])}" for name in names if model[name] is not None)
