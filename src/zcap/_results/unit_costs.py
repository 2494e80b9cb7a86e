"""What a unit of each usual workload costs on each machine, as flat rows for a spreadsheet.

No sum is repeated here. A workload gives its demand at many lengths, and a row holds the terms that
give those times back, over as wide a band of lengths as they do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._catalog.machines import machine, machine_names, ratings
from zcap._catalog.measurement import Measurement
from zcap._errors import InputError
from zcap._inputs.keys import parse_options
from zcap._inputs.request import build_request
from zcap._models.estimate import BASES, US_PER_S, Numbers
from zcap._results.usual_units import Unit, all_units
from zcap._sizing.costing import Costing, costing_of
from zcap._workloads.demand import NOTHING, Demand
from zcap._workloads.mq_figures import records_in
from zcap._workloads.routing import ACCELERATOR, COPROCESSOR, Routing

ENDS = ("", "_low", "_high")  # of the names of a figure and of its range
MODES = (ACCELERATOR, COPROCESSOR)
TERMS = ("cp_us", "record_us", "ns_per_byte")
TIMERS = {f"{op}-{bits}": f"{op}_{bits}_us" for op in ("me", "crt") for bits in (2048, 4096)}
# A band ends at one of these. They hold each length at which a model bends, and MQ's longest.
_EDGES = (0, *(1024 * k for k in (1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096, 16384, 102400)))
_LENGTHS = np.concatenate([np.linspace(a + 1, b, 4).round() for a, b in pairwise(_EDGES)])
_MOST_ERRORS = (0.001, 0.02, 0.02)  # past which a band is split: of the time, and of its ends


@dataclass(frozen=True)
class _Band:
    lengths: tuple[int, int]
    terms: NDArray[np.float64]  # a row for each of TERMS, and a column for each of ENDS
    errors: NDArray[np.float64]
    ranks: NDArray[Any]


def rated_machines() -> list[str]:
    return [name for name in machine_names() if machine(name).rated]


def capacity_rows() -> list[dict[str, Any]]:
    """Return the LSPR table, each capacity level from its smallest model up."""
    tables = [ratings(n, level) for n in rated_machines() for level in machine(n).capacities]
    return [
        {
            "machine": table.machine.name,
            "capacity": table.capacity,
            "cps": n + 1,
            "model": table.models[n],
            "pci": int(table.pci[n]),
            "msu": int(msu),
        }
        for table in tables
        if table.msu is not None
        for n, msu in enumerate(table.msu)
    ]


@lru_cache(maxsize=2)
def unit_rows(profile: tuple[Measurement, ...] = ()) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the rows, and why the profile leaves any unit without one."""
    rows, refused = list[dict[str, Any]](), []
    for unit, name in product(all_units(), rated_machines()):
        try:
            rows += _rows(unit, name, profile)
        except InputError as error:
            refused.append(f"Left out some of the {unit.options['workload']} workloads: {error}")
    return rows, list(dict.fromkeys(refused))


def _rows(unit: Unit, name: str, profile: Sequence[Measurement]) -> Iterator[dict[str, Any]]:
    rate = "bytes_per_sec" if unit.demand in ("traffic", "encryption") else "rate"
    given = parse_options({**unit.options, "machine": name, rate: 1})
    try:
        request = build_request(given, profile)
    except InputError:
        return  # that machine has no figure for it

    routing = Routing.among(MODES) if "accelerators" in given else Routing()
    if (
        routing.present
        and costing_of(request, routing).modes == costing_of(request, Routing()).modes
    ):
        return  # accelerators change nothing

    def load_at(length: Numbers | None, **changes: Numbers) -> Costing:
        changes |= {} if length is None else {"message_size": length}
        workload = request.workload.changed(**changes)
        return costing_of(replace(request, workload=workload, costings={}), routing)

    lengths: list[Any] = [_LENGTHS if unit.has_length else None]
    # Which of a profile's figures for whole messages fits can depend on the length.
    own_row = request.workload.own_row if unit.demand == "messages" else None
    if unit.has_length and any(row.operation == own_row for row in profile):
        lengths = list(_LENGTHS)
    loads = list(map(load_at, lengths))
    demands = [next(d for d in load.demands if d.name == unit.demand) for load in loads]
    load, demand = loads[0], demands[0]
    cards = {mode: demand.share_us.get(mode, NOTHING) for mode in MODES}
    shares = {
        f"{mode}_us{end}": _plain(figure)
        for mode, share in cards.items()
        for end, figure in zip(ENDS, (share.value, share.low, share.high), strict=True)
    }
    timers = demand.timers(ACCELERATOR)
    more: dict[str, Any] = {f"resumed_us{end}": 0.0 for end in ENDS} | {"resumed_basis": None}
    if unit.demand == "handshakes":
        resumed = load_at(None, resumption=1.0).demands[0].cp_us
        figures = *map(_plain, (resumed.value, resumed.low, resumed.high)), BASES[int(resumed.rank)]
        more = dict(zip(more, figures, strict=True))
    more |= {column: _plain(timers.get(timer, (0, 0))[1]) for timer, column in TIMERS.items()}
    always = (d for d in load.demands if d.follows is None and COPROCESSOR in d.share_us)
    standing = sum(d.rate * d.share_us[COPROCESSOR].value / US_PER_S for d in always)
    steps = [step for load in loads for step in load.derivation.steps.values()]
    keys = dict.fromkeys(source.key for step in steps for source in step.sources)
    for band in _bands(unit, demands):
        terms = {
            f"{term}{end}": _plain(figure)
            for term, figures in zip(TERMS, band.terms, strict=True)
            for end, figure in zip(ENDS, figures, strict=True)
        }
        rank = max(band.ranks.max(), *(np.max(share.rank) for share in cards.values()))
        yield {
            "name": unit.name,
            "machine": name,
            "min_bytes": band.lengths[0],
            "max_bytes": band.lengths[1],
            "workload": request.workload.name,
            "unit": demand.unit,
            "engine": demand.engine,
            **{term: terms[term] for term in TERMS},
            "header_bytes": unit.header_bytes or 0,
            **{f"{mode}_us": shares[f"{mode}_us"] for mode in MODES},
            "coprocessor_standing_load": _plain(standing),
            "pci_per_cp": request.ratings.pci_per_cp,
            "basis": BASES[int(rank)],
            **terms,
            **shares,
            "worst_error": round(float(band.errors[0]), 6),
            "from_profile": any(row.source in keys for row in profile),
            "options": " ".join(_flag(*option) for option in unit.options.items()),
            "sources": "; ".join(keys),
            **more,
        }


def _flag(name: str, value: Any) -> str:
    return f"--{name.replace('_', '-')}" + f" {value}" * (value is not True)


def _plain(figure: Any) -> float:
    """Drop what rounding leaves of a term that is 0."""
    return float(f"{figure:.10g}") if abs(figure) > 1e-6 else 0.0


def _bands(unit: Unit, demands: Sequence[Demand]) -> Iterator[_Band]:
    costs = [demand.cp_us for demand in demands]
    columns = [np.broadcast_arrays(c.value, c.low, c.high, c.rank) for c in costs]
    figures = np.column_stack(columns) if len(columns) > 1 else np.reshape(columns[0], (4, -1))
    times_us, ranks = figures[:3].T, figures[3]
    if not unit.has_length:
        yield _Band((0, 0), np.vstack([times_us, np.zeros((2, 3))]), np.zeros(3), ranks)
        return

    def fitted(above: int, upto: int) -> _Band:
        inside = (above < _LENGTHS) & (upto >= _LENGTHS)
        lengths, wanted = _LENGTHS[inside], times_us[inside]
        records = 0 * lengths
        if unit.header_bytes is not None:
            records = records_in(lengths + unit.header_bytes) + records
        # Where the number of records never changes, their time is part of the fixed time.
        counts = np.column_stack([lengths**0, records * (np.ptp(records) > 0), lengths / 1000])
        weights = 1 / wanted[:, :1]
        terms = np.linalg.lstsq(counts * weights, wanted * weights, rcond=None)[0]
        errors = np.abs(counts @ terms / wanted - 1).max(axis=0)
        return _Band((above + 1, upto), terms, errors, ranks[inside])

    band = fitted(*_EDGES[:2])
    for edge in _EDGES[2:]:
        wider = fitted(band.lengths[0] - 1, edge)
        if np.any(wider.errors > _MOST_ERRORS) or wider.ranks.max() != band.ranks.max():
            yield band
            wider = fitted(band.lengths[1], edge)
        band = wider
    yield band
