"""What one workload demands among some card modes, and how that was derived."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from zcap._catalog.catalog import SOFTWARE
from zcap._catalog.measurement import Measurement, is_collected
from zcap._errors import InputError, with_keys
from zcap._inputs.keys import parse_key
from zcap._inputs.request import Request, build_request
from zcap._models.derivation import Derivation
from zcap._models.estimate import ASSUMED, US_PER_S, Estimate, Numbers
from zcap._models.scaling import host_of
from zcap._operations import CARD_MODES, card_mode
from zcap._sizing.counting import ratio
from zcap._workloads import WORKLOADS
from zcap._workloads.calibration import OwnFigure, calibrated
from zcap._workloads.demand import Demand, per_unit
from zcap._workloads.options import options_of
from zcap._workloads.routing import Routing
from zcap._workloads.workload import Workload

_FREE = Routing()


@dataclass(frozen=True, eq=False)
class Costing:
    demands: Sequence[Demand]  # the first is what a client waits for, with the application's time
    derivation: Derivation
    pci_per_cp: float  # of the processors on which the times were worked out
    smt: float

    @property
    def has_units(self) -> bool:
        """False for traffic alone, which has no connections to count."""
        return self.demands[0].follows == "rate"

    @property
    def rate(self) -> Numbers:
        return self.demands[0].rate if self.has_units else 0.0

    @property
    def us_per_unit(self) -> Numbers:
        """The CP time of one unit with all that it brings; NaN without units."""
        times_us = [demand.cp_us for demand in self.demands]
        return per_unit(self.demands, times_us).value if self.has_units else math.nan

    @cached_property
    def kept_busy(self) -> list[dict[str, Estimate]]:
        """What one unit a second of each demand keeps busy: PCI, and cards of each mode."""
        return [
            {demand.engine: _scaled(_with_smt(demand, self.smt), self.pci_per_cp / US_PER_S)}
            | {mode: _scaled(share, 1 / US_PER_S) for mode, share in demand.share_us.items()}
            for demand in self.demands
        ]

    @cached_property
    def modes(self) -> frozenset[str]:
        return frozenset(mode for demand in self.demands for mode in demand.share_us)

    @cached_property
    def card_calls(self) -> int:
        """How many pieces of its work go to cards. Fewer means that some run in software."""
        return sum(len(kind.requests) for demand in self.demands for kind in demand.kinds)


def _scaled(figure: Estimate, by: float) -> Estimate:
    return Estimate(figure.value * by, figure.low * by, figure.high * by, figure.rank)


def _with_smt(demand: Demand, smt: float) -> Estimate:
    """Return a unit's processor time. A core's two threads share one cipher unit."""
    time_us = demand.cp_us.result()
    if smt == 1:
        return time_us
    cipher_us = sum(kind.share * kind.cpacf_bytes_us for kind in demand.kinds)
    shared = np.minimum(ratio(cipher_us, time_us.value, 0), 1)
    return (time_us * Estimate.of(shared + (1 - shared) / smt)).at_best(ASSUMED)


def costing_of(request: Request, routing: Routing) -> Costing:
    """Work out what a request demands. Its own card mode, if it has one, overrides `routing`."""
    workload = request.workload
    if workload.card_mode != "auto":
        own = Routing.among({workload.card_mode} & set(CARD_MODES))
        routing = replace(own, mixes=False, undisputed=routing.undisputed)
    if routing not in request.costings:
        # Work that wants no card, or just these, costs what it would with a free choice.
        free = (
            costing_of(request, _FREE) if routing.present and workload.card_mode == "auto" else None
        )
        alike = free and free.modes in (frozenset(), routing.modes) and not routing.overflow
        request.costings[routing] = free if alike else _worked_out(request, routing)
    found: Costing = request.costings[routing]
    return found


def in_storm(request: Request, rate: float | None) -> Request | None:
    """Return the request while its clients all come back, or None if they never do."""
    if ("storm", rate) not in request.costings:
        storm = request.workload.in_storm(rate)
        same = storm is request.workload
        other = storm and (request if same else replace(request, workload=storm, costings={}))
        request.costings["storm", rate] = other
    found: Request | None = request.costings["storm", rate]
    return found


def _worked_out(request: Request, routing: Routing) -> Costing:
    workload, costs = request.workload, request.costs()
    demands = workload.demands(costs, routing)
    if rows := [row for row in request.profile if _measures(row, workload)]:
        demands = calibrated(demands, workload, _own_figures(rows, request), costs)
    first, *others = (replace(demand, engine=workload.engine) for demand in demands)
    if not workload.is_default("app_cpu_us"):
        kinds = [replace(kind, cp_us=kind.cp_us + workload.app_cpu_us) for kind in first.kinds]
        first = replace(first, kinds=kinds)
    goal_us = math.inf if workload.latency_goal is None else 1000 * workload.latency_goal
    demands = [replace(first, concurrency=workload.concurrency, goal_us=goal_us), *others]
    for demand in demands:
        if demand.cp_us.terms:
            costs.step(f"CP time for each {demand.unit}", demand.cp_us)
        for mode, share_us in demand.share_us.items():
            costs.step(f"One {mode}'s share for each {demand.unit}", share_us)
    return Costing(demands, costs.derivation, request.ratings.pci_per_cp, request.smt)


def _measures(row: Measurement, workload: Workload) -> bool:
    """Tell whether a row is of the same software. Java on a zIIP is not System SSL."""
    return (
        row.operation == workload.own_row
        and row.platform in (None, workload.platform)
        and (row.extra.get("engine", "").lower() == "ziip") == (workload.engine == "ziip")
    )


def _own_figures(rows: Sequence[Measurement], request: Request) -> list[OwnFigure]:
    """Read the rows. The collector measures cases that no plan takes, such as ChaCha20's."""
    workload, figures, refusals = request.workload, [], []
    machine, profile = request.ratings.machine.name, tuple(request.profile)
    for row in rows:
        try:
            figures.append(_own_figure(row, workload.name, workload.platform, machine, profile))
        except InputError as error:
            if not is_collected(row):
                raise
            refusals.append(error)
    if not figures:
        raise refusals[0]
    return figures


@lru_cache(maxsize=512)
def _own_figure(
    row: Measurement, name: str, platform: str, machine: str, profile: tuple[Measurement, ...]
) -> OwnFigure:
    stated: dict[str, Any] = {
        "workload": name,
        "machine": row.machine or machine,
        "platform": platform,
        "key_mode": row.key_mode,
        "card_mode": "none" if row.device == SOFTWARE else card_mode(row.device),
        "rate": row.ops_per_sec,
    }
    names = (*options_of(WORKLOADS[name]), "capacity")
    stated |= {key: row.extra[key] for key in names if row.extra.get(key)}
    if host := host_of(row):
        stated |= {"machine": host.machine.name, "capacity": host.capacity}
    try:
        theirs = build_request(
            {
                key: parse_key(key, value, name)
                for key, value in stated.items()
                if value is not None
            },
            profile,
        )
        if theirs.workload.app_cpu_us >= (row.cpu_us or 0):
            raise InputError("app_cpu_us leaves none of cpu_us; lower it, or leave it out.")
        others = [other for other in profile if other.operation != row.operation]
        bare = Request(theirs.workload.changed(app_cpu_us=0.0), theirs.ratings, others)
        demands = costing_of(bare, Routing()).demands
    except InputError as error:
        raise InputError(f"{row.source}, {row.section}: {with_keys(error)}") from None
    return OwnFigure(row, theirs.workload, theirs.ratings, demands)
