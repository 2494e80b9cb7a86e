"""A plan as flat tables, for pandas and CSV."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from zcap._errors import InputError, suggest
from zcap._results.figures import columns_of

if TYPE_CHECKING:
    import pandas as pd

TABLES = (
    "workloads",
    "orders",
    "schedule",
    "options",
    "growth",
    "thresholds",
    "failures",
    "migration",
    "limits",
)
_NEEDS = ("today", "horizon", "with_failures")
Record = dict[str, Any]


def frame_of(plan: Any, table: str | None) -> "pd.DataFrame":
    import pandas as pd

    if table == "timeline":
        return pd.concat([_timeline(name, each) for name, each in plan.over_time.items()])
    if table is None and plan.file is None:
        return pd.DataFrame([row_of(plan)])
    if table is not None and table not in TABLES:
        advice = suggest(str(table), (*TABLES, "timeline"), f"use {', '.join(TABLES)} or timeline.")
        raise InputError(f"{table!r} is not a table of a plan; {advice}")
    return pd.DataFrame(records_of(plan, table or "workloads"))


def _timeline(cpc: str, over_time: Any) -> "pd.DataFrame":
    import pandas as pd

    timeline, offset_s = over_time.timeline, over_time.timeline.utc_offset_s
    index: pd.Index[Any] = pd.to_datetime(timeline.start_s, unit="s", utc=offset_s is not None)
    if not timeline.dated:
        index = pd.Index(map(timeline.label, range(len(index))))
    elif offset_s is not None and not np.ptp(offset_s):
        index = index.tz_convert(int(offset_s[0]))  # type: ignore[attr-defined]
    return pd.DataFrame({"cpc": cpc, **over_time.columns}, index.rename("time"))


def row_of(plan: Any) -> Record:
    """Return a plan's inputs and today's figures as one row, with the columns of a sweep."""
    codes = " ".join(dict.fromkeys(warning.code for warning in plan.warnings))
    return {**_cells(plan.inputs), **columns_of(plan), "warnings": codes}


def records_of(plan: Any, table: str) -> list[Record]:
    if table in ("schedule", "options"):
        items = ({"cpc": o.cpc, **asdict(item)} for o in plan.orders for item in getattr(o, table))
        return [_cells(item | item["hardware"]) for item in items]
    return [row for item in getattr(plan, table) for row in _flat(table, asdict(item))]


def _cells(record: Record) -> Record:
    """Keep what fits a cell, with a list as one text."""

    def text(item: Any) -> str:
        if isinstance(item, dict):
            return (
                "+".join(item["modes"])
                if "modes" in item
                else f"{item['from_mode']} to {item['to_mode']}"
            )
        return str(item)

    return {
        name: "; ".join(map(text, value)) if isinstance(value, list) else value
        for name, value in record.items()
        if not isinstance(value, dict)
    }


def _flat(table: str, record: Record) -> Iterator[Record]:
    """Give each count a column, and each of an item's needs a row."""
    if table == "orders":
        own = {name: record[name] for name in ("cpc", "machine", "failover_to", "other_model")}
        for case in _NEEDS:
            bought = bought_columns(record)
            yield {
                **own,
                "case": case,
                **record[case],
                **(bought if case == _NEEDS[-1] else dict.fromkeys(bought)),
            }
    elif table == "migration":
        yield from (
            {**_cells(record), "case": c, **record[c]} for c in ("before", "after", "difference")
        )
    else:
        long = ("times", "hardware", "needs", *["utilization"] * (table == "thresholds"))
        own = {name: value for name, value in record.items() if name not in long}
        yield _cells(own) | (record.get("need") or record.get("needs") or {})


def bought_columns(order: Record) -> Record:
    """Return what an order buys, and what it does to the bill."""
    columns = {f"add_{name}": count for name, count in order["add"].items() if name != "model"}
    columns |= _cells({name: order[name] for name in ("features", "switches", "cbu_model")})
    return {"order_model": order["model"], **columns, **(order["bill"] or {})}
