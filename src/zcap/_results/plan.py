"""The plan that users get. Its attributes are the keys of its JSON, worked out when first read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._catalog.published import citation
from zcap._display import Displayed
from zcap._errors import Remark, either
from zcap._inputs.site import Site
from zcap._models.derivation import Step
from zcap._models.estimate import BASES
from zcap._operations import CARD_MODES
from zcap._results import lists, notes, reasons, records
from zcap._results.alternatives import alternatives
from zcap._results.failures import failures_of
from zcap._results.figures import number
from zcap._results.orders import order_record
from zcap._results.over_time import OverTime, over_time
from zcap._results.sized import Sized, feature_records
from zcap._results.tables import frame_of
from zcap._sizing.explain import steps
from zcap._sizing.flows import Clock
from zcap._words import figure_text

if TYPE_CHECKING:
    import pandas as pd

# At today's rates with no failure. With several machines they are totals.
_OF_TODAY = (
    *("inputs", "rate", "feasible", "basis", "cp", "cards", "max_rate", "bottleneck", "latency_ms"),
    *("tasks_needed", "cp_parts", "features", "card_decision", "switches", "alternatives"),
    *("assumptions", "warnings", "sources"),
)
_OF_SITE = (
    *("file", "title", "years", "start", "failure_target", "orders", "workloads", "machines"),
    *("growth", "thresholds", "failures", "migration", "limits", "with_order"),
)
# What holds for one machine only, and has no total.
_UNSUMMED = ("engine", "us_per_unit", "utilization", "model", "basis", "rmf")


@dataclass(frozen=True)
class MachinePlan:
    """A machine that runs workloads, and the part of the plan that is about it."""

    name: str
    workloads: list[str]
    plan: "Plan"


class Plan(Displayed):
    """The order for a site, or for the site of one workload."""

    def __init__(self, site: Site, only: str | None = None, whole: "Plan | None" = None) -> None:
        self._site, self._only = site, only
        clock = Clock(site.timeline)
        self._all: dict[str, Sized] = (
            whole._all if whole else {cpc.name: Sized(site, cpc, clock) for cpc in site.cpcs}
        )
        self._machines = [self._all[only]] if only else list(self._all.values())
        self._working = [sized for sized in self._machines if sized.cpc.jobs]
        self._twin = whole if whole and whole._working == self._working else None
        # Several machines have no common rate, bottleneck or time.
        self._alone = self._working[0] if len(self._working) == 1 else None
        self.file, self.title, self.start = site.path, site.keys.title, site.keys.start
        self.years, self.failure_target = site.years, site.keys.failure_target

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self._site, self._only)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.to_dict() == other.to_dict()

    __hash__ = None  # type: ignore[assignment]

    @cached_property
    def inputs(self) -> dict[str, Any]:
        first, *others = (sized.cpc.inputs() for sized in self._machines)
        if self.file is None:
            cpc = self._site.cpcs[0]
            return cpc.inputs_of(cpc.jobs[0]) | first | self._site.keys.inputs()
        return {
            name: v if all(each[name] == v for each in others) else None
            for name, v in first.items()
        }

    @property
    def rate(self) -> float:
        return float(sum(number(sized.today.rate) for sized in self._working))

    @cached_property
    def feasible(self) -> bool:
        """False if the hardware given cannot carry today's load, or no machine holds the order."""
        return not self.unmet_codes

    @property
    def basis(self) -> str:
        return max((str(sized.today.basis) for sized in self._machines), key=BASES.index)

    @cached_property
    def cp(self) -> records.CpPlan:
        """Kinds of processor never add up, so this holds the main one."""
        each = [sized.today.cp for sized in self._working]
        engine = min((cp.engine for cp in each), key=ENGINES.index)
        main = [cp for cp in each if cp.engine == engine]
        return each[0] if self._alone else replace(_summed(main), engine=engine)

    @cached_property
    def cards(self) -> records.CardPlans:
        each = [[_cards(sized, mode) for sized in self._working] for mode in CARD_MODES]
        no_rmf = records.Rmf(None, None)
        sums = (own[0] if self._alone else replace(_summed(own), rmf=no_rmf) for own in each)
        return records.CardPlans(*sums)

    @property
    def max_rate(self) -> float | None:
        return self._alone.today.max_rate if self._alone else None

    @property
    def bottleneck(self) -> str | None:
        return self._alone.today.bottleneck if self._alone else None

    @property
    def latency_ms(self) -> records.Latency:
        return self._alone.today.latency_ms if self._alone else records.Latency(None, None)

    @property
    def tasks_needed(self) -> int:
        return sum(sized.today.tasks_needed for sized in self._working)

    @cached_property
    def cp_parts(self) -> dict[str, float]:
        """`cp.busy` by kind of work, such as handshakes and traffic."""
        parts, engine = Counter[str](), self.cp.engine
        for routed in (
            s.today.ordered.routed for s in self._working if s.cpc.main_engine == engine
        ):
            top = int(np.argmax(routed.engines[engine].work.value))
            rates = (np.ravel(rate)[top if np.size(rate) > 1 else 0] for rate in routed.rates)
            parts.update(lists.busy_by_name(zip(routed.flows, rates, strict=True), engine))
        return dict(parts)

    @cached_property
    def features(self) -> list[records.Feature]:
        orders = (sized.todays_order for sized in self._working)
        return [each for o in orders for each in feature_records(o.hardware.machine, o.features)]

    @property
    def card_decision(self) -> str | None:
        return reasons.of_card_count(self.cards, self._alone.cpc) if self._alone else None

    @property
    def switches(self) -> list[records.Switch]:
        return self._alone.todays_order.switches if self._alone else []

    @cached_property
    def alternatives(self) -> list[records.AlternativePlan]:
        if self._twin:
            return self._twin.alternatives
        return list(alternatives(self._alone)) if self._alone else []

    @cached_property
    def guesses(self) -> list[str]:
        """Why some inputs are only guesses. These come first among the assumptions."""
        return notes.guesses(self._site, self._machines)

    @cached_property
    def caveats(self) -> list[str]:
        """The few other assumptions that could change the order."""
        return notes.caveats(self._site, self._machines)

    @cached_property
    def assumptions(self) -> list[str]:
        return [*self.guesses, *self.caveats, *notes.assumptions(self._site, self._machines)]

    @cached_property
    def warnings(self) -> list[Remark]:
        return notes.warnings(self._site, self._machines, () if self._only else self._site.findings)

    @cached_property
    def _steps(self) -> dict[str, list[Step]]:
        return {sized.cpc.name: steps(sized.today.choice) for sized in self._working}

    @cached_property
    def steps(self) -> list[dict[str, Any]]:
        """Every sum, with its source row."""
        return [
            {**step_record(step), "cpc": name} for name, own in self._steps.items() for step in own
        ]

    @cached_property
    def sources(self) -> list[dict[str, str]]:
        quoted = (source for own in self._steps.values() for step in own for source in step.sources)
        places = dict.fromkeys((source.key, source.section) for source in quoted)
        return [{"source": key, "citation": citation(key), "section": at} for key, at in places]

    @cached_property
    def orders(self) -> list[records.MachineOrder]:
        return list(map(order_record, self._machines))

    @cached_property
    def workloads(self) -> list[records.WorkloadPlan]:
        return lists.ranked_workloads(self._machines)

    @cached_property
    def machines(self) -> list[MachinePlan]:
        return [
            MachinePlan(cpc.name, [job.name for job in cpc.jobs], Plan(self._site, cpc.name, self))
            for cpc in (sized.cpc for sized in self._working)
        ]

    @cached_property
    def growth(self) -> list[records.Year]:
        return [year for sized in self._machines for year in lists.years(sized)]

    @cached_property
    def thresholds(self) -> list[records.Threshold]:
        return [each for sized in self._machines for each in lists.thresholds(sized)]

    @cached_property
    def migration(self) -> list[records.Migration]:
        return [each for sized in self._machines for each in lists.migration(sized)]

    @cached_property
    def limits(self) -> list[records.Limit]:
        return [each for sized in self._machines for each in lists.limits(sized)]

    @cached_property
    def failures(self) -> list[records.Failure]:
        """Each case before the order adds anything for it."""
        return [each for each in failures_of(self._all, False) if self._only in (None, each.cpc)]

    @cached_property
    def with_order(self) -> list[records.Failure]:
        """The same cases, and that of no failure, once the order is installed."""
        return [each for each in failures_of(self._all, True) if self._only in (None, each.cpc)]

    @cached_property
    def over_time(self) -> dict[str, OverTime]:
        """Each machine's load interval by interval, at today's rates."""
        return {sized.cpc.name: over_time(sized) for sized in self._machines}

    @property
    def subject(self) -> str:
        """What it is a plan for: a site's name, or one workload at its rate."""
        if self.file is not None:
            return self.title or self.file
        (sized,) = self._machines
        ((job, costing),) = sized.today.costings.items()
        workload = sized.cpc.request(job).workload
        work = [workload.at_rate(figure_text(self.rate))] * costing.has_units
        if any(demand.follows == "bytes_per_sec" for demand in costing.demands):
            whose = "" if work else f"{workload.name.upper()} "
            work.append(
                f"{figure_text(getattr(workload, 'bytes_per_sec', 0) / 1e6)} MB/s of {whose}traffic"
            )
        return either(work, "and")

    @property
    def unmet_codes(self) -> set[str]:
        """The codes of the warnings that say why it cannot be met."""
        return {code for sized in self._machines for code in sized.unmet_codes}

    @property
    def judged_on(self) -> dict[str, int]:
        """The hardware for which `max_rate` and the times hold, of its first machine."""
        return dict(self._working[0].today.judged.usage.hardware.in_month(0).counts)

    def date(self, month: int) -> str | None:
        return self._site.date(month)

    @cached_property
    def under_newer_protocol(self) -> records.AlternativePlan | None:
        """For one workload with nothing given that picks the TLS version, its need under 1.3."""
        given = self._site.jobs[0].given
        if self.file is not None or given.keys() & {"protocol", "cipher"}:
            return None
        first = next(alternatives(self._working[0]), None)
        return first if first and first.name == "tls-1.3" else None

    def to_dict(self, *, explain: bool = False) -> dict[str, Any]:
        """Return what `zcap plan --format json` prints; with `explain`, every sum as `steps`."""
        names = (*_OF_TODAY, *_OF_SITE * (not self._only), *["steps"] * explain)
        values = {name: plain(getattr(self, name), explain) for name in names}
        return {"format_version": records.FORMAT_VERSION, **values}

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """Return one table, such as orders, schedule, options, timeline, workloads or growth.

        By default that is a site's workloads, or one workload's inputs and figures as one row.
        """
        return frame_of(self, table)


def _cards(sized: Sized, mode: str) -> records.CardPlan:
    """Add to today's figures what a baseline has, and what to add to that."""
    cards: records.CardPlan = getattr(sized.today.cards, mode)
    if not sized.cpc.baseline:
        return cards
    order, before = sized.todays_order, float(sized.today.ordered.cards(mode).other.max())
    installed, add = order.installed.cards[mode], order.added[mode]
    return replace(cards, load_before=max(before, 0.0), installed=installed, add=add)


def _summed(parts: Sequence[Any]) -> Any:
    """Add up each figure; one that a machine lacks has no total."""
    sums: dict[str, Any] = {}
    for name in vars(parts[0]):
        values = [getattr(part, name) for part in parts]
        sums[name] = None if name in _UNSUMMED or None in values else sum(values)
    weakest = max((part.basis for part in parts if part.basis), key=BASES.index, default=None)
    return type(parts[0])(**sums | {"basis": weakest})


def step_record(step: Step) -> dict[str, Any]:
    figure = step.figure
    sources = (", ".join(filter(None, source)) for source in step.sources)
    return {
        "step": step.label,
        "sum": figure.written() if figure.terms else None,
        **{end: float(getattr(figure, end)) for end in ("value", "low", "high")},
        "unit": step.unit,
        "basis": BASES[int(figure.rank)],
        "source": "; ".join(sources) or None,
    }


def plain(value: Any, explain: bool = False) -> Any:
    """Return a result as JSON holds it."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Plan):
        return value.to_dict(explain=explain)
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: plain(item, explain) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item, explain) for item in value]
    return str(value) if isinstance(value, str) else value  # a Message is no str to YAML
