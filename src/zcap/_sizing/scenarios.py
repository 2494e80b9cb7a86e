"""What a machine has to come through: its usual load, and any one failure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from zcap._errors import InputError
from zcap._inputs.machine_options import LEEWAY, MOST_OF_RATING
from zcap._inputs.site import Cpc, Job, Site
from zcap._operations import CARD_MODES
from zcap._sizing.costing import in_storm
from zcap._sizing.counting import SLACK, Array
from zcap._sizing.evaluate import Usage, evaluate
from zcap._sizing.flows import Clock
from zcap._sizing.hardware import Hardware, given_hardware
from zcap._sizing.load import Load
from zcap._workloads.routing import Routing

NO_FAILURE = "none"


@dataclass(frozen=True, eq=False)
class Scenario:
    case: str  # none, adapter, feature, storm, machine or machine-and-storm
    load: Load
    limits: Mapping[str, Array]  # the most that each resource may be busy
    lost: Mapping[str, int] = field(default_factory=dict)  # adapters, of each mode in turn

    @property
    def where(self) -> Cpc:
        """The machine on which it happens."""
        return self.load.lost or self.load.cpc

    def on(self, hardware: Hardware, end: str = "value") -> list[Usage]:
        """Judge what is left of some hardware, as each mode in turn loses its adapters."""
        left = [{m: np.maximum(hardware.count(m) - n, 0)} for m, n in self.lost.items()]
        return [evaluate(self.load, hardware.having(counts), end) for counts in left or [{}]]


def cp_limit(cpc: Cpc) -> Array:
    """Return how busy the CPs may be. Many z/OS machines run past the target on purpose."""
    options = cpc.options
    as_it_is = cpc.before if cpc.before and (cpc.buys_changes or not options.cps) else cpc
    if options.cp_target is not None or not (as_it_is.options.cps and as_it_is.main_engine == "cp"):
        return options.processor_target
    today, target = (
        as_it_is.options.current_msu / given_hardware(as_it_is).msu,
        options.target_utilization,
    )
    on_purpose = (today > target * SLACK) & (today <= MOST_OF_RATING)
    return np.where(on_purpose, np.minimum(today + LEEWAY, 1), target)


def usual(site: Site, cpc: Cpc, clock: Clock, months: Array) -> Scenario:
    options = cpc.options
    limits = dict.fromkeys(CARD_MODES, options.target_utilization)
    limits |= dict.fromkeys(("ifl", "ziip"), options.processor_target) | {"cp": cp_limit(cpc)}
    return Scenario(NO_FAILURE, Load(site, cpc, months, clock), limits)


def failures(everyday: Scenario) -> Iterator[Scenario]:
    """Yield each failure that a machine carries: its own, and the loss of another machine."""
    load, cpc = everyday.load, everyday.load.cpc
    limits = dict.fromkeys(everyday.limits, load.site.keys.failure_target)

    def storms(load: Load) -> list[bool]:
        """Tell of each workload that can have a storm whether that changes it."""
        asked = [(cpc.request(job), job.keys.storm_rate) for job, stormy in load.work if stormy]
        return [each is not request for request, rate in asked if (each := in_storm(request, rate))]

    for case in ("adapter", "feature"):
        yield Scenario(case, load, limits, dict.fromkeys(CARD_MODES, 1))
    if changes := storms(stormy := replace(load, storm=True)):
        yield Scenario("storm", stormy if any(changes) else load, limits)
    for source in load.site.standing_on(cpc):
        if unfit(load, source) is None:
            yield Scenario("machine", replace(load, lost=source), limits)
            if any(storms(stormy := replace(load, lost=source, storm=True))):
                yield Scenario("machine-and-storm", stormy, limits)


def unfit(load: Load, source: Cpc) -> InputError | None:
    """Return why a machine cannot take another's work, if it cannot."""
    if source.options.current_msu and load.cpc.engine_of(Job({})) == "ifl":
        return InputError(f"a {load.cpc.given['machine']} has no CPs, so it cannot run z/OS.")
    try:
        list(replace(load, lost=source).costings(Routing()))
    except InputError as error:
        return error
    if source.options.current_msu and not load.cpc.options.facts.rated:
        return InputError(f"a {load.cpc.options.machine} has no MSU rating to size by.")
    return None
