"""The parts of a plan: plain numbers, named as in its JSON."""

from dataclasses import dataclass, field
from typing import Any

from zcap._catalog.machines import ENGINES
from zcap._inputs.machine_options import CARD_COUNT_OPTIONS
from zcap._sizing.features import Switch as Switch

FORMAT_VERSION = 1
FIELDS = {**{engine: f"{engine}s" for engine in ENGINES}, **CARD_COUNT_OPTIONS}  # of Hardware


@dataclass(frozen=True)
class CpPlan:
    """CPs, IFLs or zIIPs. `model` is the least that is enough; MSU are on the one to have."""

    engine: str
    us_per_unit: float | None
    busy: float
    low: float
    high: float
    basis: str
    required: int | None
    required_high: int | None
    required_before: int | None
    given: int | None
    utilization: float
    model: str | None
    msu_before: float | None
    msu_added: float | None
    msu_used: float | None
    msu_rated: float | None
    msu_shortfall_before: float | None
    msu_added_low: float | None
    msu_added_high: float | None


@dataclass(frozen=True)
class Rmf:
    """What RMF is expected to print for each card. Only `summary_pct` is capped."""

    sum_pct: float | None
    summary_pct: float | None
    me_pct: float | None = None
    crt_pct: float | None = None
    me_per_sec: float | None = None
    crt_per_sec: float | None = None


@dataclass(frozen=True)
class CardPlan:
    """The cards of one mode. `load_before`, `installed` and `add` need a baseline."""

    load: float
    low: float
    high: float
    basis: str | None
    by_throughput: int
    by_rmf: int
    required: int
    required_high: int
    spare: int
    total: int
    given: int | None
    utilization: float | None
    rmf: Rmf
    load_before: float | None = None
    installed: int | None = None
    add: int | None = None


@dataclass(frozen=True)
class CardPlans:
    accelerator: CardPlan
    coprocessor: CardPlan
    ep11: CardPlan


@dataclass(frozen=True)
class Latency:
    mean: float | None
    p95: float | None


@dataclass(frozen=True)
class AlternativePlan:
    """What the same rate needs in a related case, or why that cannot be sized."""

    name: str
    label: str
    refused: str | None = None
    basis: str | None = None
    cp_busy: float | None = None
    cp_required: int | None = None
    cards_total: dict[str, int] | None = None
    cp_model: str | None = None
    msu_added: float | None = None


@dataclass(frozen=True)
class Hardware:
    """What one machine holds. Processors are None where no model is big enough."""

    cps: int | None
    ifls: int | None
    ziips: int | None
    accelerators: int
    coprocessors: int
    ep11_cards: int
    model: str | None


@dataclass(frozen=True)
class Need(Hardware):
    """The order for a load, spares included, and that load. Busy counts are the workloads' own."""

    cp_busy: float
    ifl_busy: float
    ziip_busy: float
    msu_used: float | None
    accelerator_load: float
    coprocessor_load: float
    ep11_load: float


@dataclass(frozen=True)
class WorkloadPlan:
    """One workload's own demand at today's rate, before any rounding."""

    rank: int  # by `pci`, then by card load; 1 costs most
    name: str
    cpc: str
    lpar: str | None
    workload: str
    rate: float
    growth: float
    starts: str | None  # None if it runs from the start
    basis: str
    engine: str
    cp_us_per_unit: float | None  # None for traffic alone
    cp_busy: float
    pci: float | None
    msu: float | None
    accelerator_load: float
    coprocessor_load: float
    ep11_load: float
    latency_mean_ms: float | None
    latency_p95_ms: float | None
    tasks_needed: int
    replaces: list[str]
    notes: str | None
    inputs: dict[str, Any]
    existing: bool
    cp_parts: dict[str, float]  # of `cp_busy`, such as its traffic


@dataclass(frozen=True)
class Feature:
    """One feature to buy, and the mode of each of its adapters."""

    name: str
    code: str | None  # None unless the data confirms it
    modes: list[str]


@dataclass(frozen=True)
class Option:
    """The order, or something else that would do. MSU and utilization are at today's rates."""

    kind: str  # order, same_level, other_level, for_target, fewer_cards, no_cards or no_pss
    model: str | None
    msu_rated: float | None
    msu_added: float | None
    utilization: float | None  # of the main kind of processor
    hardware: Hardware
    cbu: Hardware | None  # while it takes over, under Capacity Backup
    features: list[Feature]
    reason: str


@dataclass(frozen=True)
class Purchase:
    """What must be in place by one month. Month 0 is today."""

    month: int
    date: str | None
    model: str | None
    hardware: Hardware  # all that the machine then has
    features: list[Feature]
    switches: list[Switch]
    reason: str


@dataclass(frozen=True)
class Bill:
    """What the work does to the z/OS software bill."""

    four_hour_msu_before: float
    four_hour_msu: float
    four_hour_start: str | None  # of the clock hour that is billed; None for a constant load
    msu_hours_added_per_day: float
    monthly_cost_added: float | None  # None without a price

    @property
    def four_hour_msu_added(self) -> float:
        return self.four_hour_msu - self.four_hour_msu_before


@dataclass(frozen=True)
class Busy:
    """How busy the ordered hardware of one kind is, at the peak of its busiest month."""

    resource: str
    count: int
    utilization: float
    month: int  # the last in which it is that busy
    rmf: Rmf | None  # for cards under z/OS
    in_takeover: float | None  # the most while it carries a lost machine's work


@dataclass(frozen=True)
class MachineOrder:
    """What to order for one machine. A standby with no workload has one too."""

    cpc: str
    machine: str
    failover_to: str | None
    feasible: bool  # it is within the machine's limits
    basis: str
    model: str | None  # to have once the order is installed
    cbu_model: str | None
    ordered: Hardware  # all that it then has
    cbu: Hardware | None  # and while it takes over, under Capacity Backup
    cp_target: float  # how busy its processors were allowed to be
    # The next three are needs at the capacity level that was named.
    today: Hardware
    horizon: Hardware  # enough for every month up to the horizon
    with_failures: Hardware  # and for any one failure that hardware on this machine can cure
    installed: Hardware  # as given or in a baseline; processors are None if only their load is
    cards_known: bool  # False if nothing says which cards it has
    add: Hardware  # from `installed` to `ordered`, after the `switches`
    switches: list[Switch]
    features: list[Feature]  # that hold the cards to add
    other_model: str | None  # one that is enough, if its own capacity level has none
    options: list[Option]
    schedule: list[Purchase]
    busy: list[Busy]
    # The next three are at today's rates, once every workload has started.
    processors: CpPlan | None  # `busy` is at the order's speed; None with no workload
    peak_start: dict[str, str | None]  # by resource; None where its load is constant
    bill: Bill | None
    horizon_bill: Bill | None  # the last month's, against today's; None if nothing grows
    layout_check: str | None  # what to check of the installed features


@dataclass(frozen=True)
class Year:
    """One machine's order after `year` years of growth; 0 is today."""

    cpc: str
    year: int
    date: str | None  # like 2027-01; only if the file gives a start
    need: Need


@dataclass(frozen=True)
class Threshold:
    """When one kind of hardware passes its target. Month 0 is today; None is past the horizon."""

    cpc: str
    resource: str  # cp, ifl, ziip, accelerator, coprocessor or ep11
    count: int
    source: str  # of the count: given, baseline, or order (today's)
    target: float
    month: int | None
    date: str | None
    spare_month: int | None  # from when the target is met only by using the spares
    utilization: list[float | None]  # for each month from 0; None with no card


@dataclass(frozen=True)
class WorkloadTime:
    """One workload's times during a failure. They are None if its queue grows without end."""

    workload: str
    mean_ms: float | None
    p95_ms: float | None
    within_goal: bool | None  # None if it has no goal


@dataclass(frozen=True)
class Failure:
    """One failure at the peak, in year 0 or at the horizon."""

    case: str  # adapter, feature, machine, machine-and-storm, storm or none
    cpc: str  # where it happens
    year: int
    carried_by: str | None  # the machine that then does the work; None without a standby
    survives: bool
    within_target: bool  # the everyday target, too
    bottleneck: str | None
    utilization: float | None  # of the bottleneck; None if none of it is left
    hardware: Hardware | None  # what `carried_by` was judged with
    needs: Hardware | None  # the least that survives; None if it cannot be sized
    remedy: str | None
    times: list[WorkloadTime] = field(default_factory=list)  # of the work on `carried_by`


@dataclass(frozen=True)
class Migration:
    """One machine with the replaced workloads, and with their replacements, at today's rates."""

    cpc: str
    old: list[str]
    new: list[str]
    before: Need
    after: Need
    difference: Need


@dataclass(frozen=True)
class Limit:
    """What a machine needs at most, beside what it takes; None where that is not published."""

    cpc: str
    name: str  # adapters, domains, lpars or processors
    needed: int | None
    limit: int | None
    within: bool | None
    assumed: bool  # the limit is that of the machine's nearest sibling
