"""Plans side by side, each with its differences from the first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zcap._catalog.machines import ENGINES
from zcap._display import Displayed
from zcap._errors import InputError, suggest
from zcap._inputs.changes import Touched, Trail, Untouched
from zcap._models.estimate import BASES
from zcap._results import records
from zcap._results.figures import columns_of
from zcap._results.lists import differences, todays_need
from zcap._results.plan import Plan, plain
from zcap._results.sized import Sized
from zcap._results.tables import bought_columns
from zcap._words import NOUNS

if TYPE_CHECKING:
    import pandas as pd

_TABLES = ("machines", "touched", "untouched")


@dataclass(frozen=True)
class MachineCase:
    """What one machine needs in one case. Differences are from the first case."""

    cpc: str
    machine: str
    feasible: bool
    basis: str
    today: records.Need  # at today's rates with every workload started, and no failure
    difference: dict[str, Any]  # of `today`, with `msu_used_low` and `msu_used_high` as its range
    with_failures: records.Hardware  # for every year up to the horizon, and any one failure
    with_failures_difference: dict[str, Any]
    bill_difference: dict[str, Any] | None


@dataclass(frozen=True)
class Case:
    """One set of changes, and the plan after it or the reason that it has none."""

    changes: dict[str, Any]
    plan: Plan | None
    refused: str | None = None
    difference: dict[str, Any] | None = None  # of the plan's figures, as a sweep names them
    implied: dict[str, Any] = field(default_factory=dict)  # for one workload, what changed too
    machines: list[MachineCase] = field(default_factory=list)
    touched: list[Touched] = field(default_factory=list)
    untouched: list[Untouched] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)  # beyond those of the plan


class Costs(NamedTuple):
    """What a case costs, the weightiest first. zcap has no prices for hardware."""

    money: float  # a month, at the user's price
    billed_msu: float
    bought_msu: float  # the models' ratings, less what is installed
    processors: int  # to buy, but for CPs that have such a rating
    adapters: int  # to buy


def costs_of(plan: Plan, first: Plan) -> Costs:
    """Rate the work's MSU on the first case's models, as another rating of it is no saving."""
    money = billed_msu = bought_msu = 0.0
    processors = adapters = 0
    for sized, old, order in zip(plan._machines, first._machines, plan.orders, strict=True):
        hardware, installed, bill = sized.order.hardware, sized.order.installed, order.bill
        if bill:
            here, there = (each.started.choice.hardware for each in (sized, old))
            rerated = np.max(there.msu / there.pci("cp") / (here.msu / here.pci("cp")))
            factor = (
                float(rerated)
                if there.machine == here.machine and np.all(there.count("cp") * here.count("cp"))
                else 1.0
            )
            billed_msu += bill.four_hour_msu_before + factor * bill.four_hour_msu_added
            money += factor * (bill.monthly_cost_added or 0)
            # Where no model is named, a machine that stays has at least what it uses today.
            in_use = sized.cpc.options.current_msu * (order.machine == old.cpc.options.machine)
            owned = installed.msu if installed.model else in_use
            bought_msu += max(float(hardware.msu - owned), 0)
        processors += sum(sized.order.added.get(engine, 0) for engine in ENGINES[bool(bill) :])
        adapters += sized.order.adapters_bought
    return Costs(round(money, 3), round(billed_msu, 3), round(bought_msu), processors, adapters)


def case_of(changes: Mapping[str, Any], plan: Plan, first: Plan, trail: Trail) -> Case:
    pairs = list(zip(plan._machines, first._machines, strict=True))
    differing = {name: v for name, v in plan.inputs.items() if v != first.inputs.get(name, v)}
    numbers = {name: value for name, value in columns_of(plan).items() if name != "bottleneck"}
    return Case(
        dict(changes),
        plan,
        difference=differences(numbers, columns_of(first)),
        implied={n: v for n, v in differing.items() if n not in changes and plan.file is None},
        machines=[
            _machine(new, old, order, earlier)
            for (new, old), order, earlier in zip(pairs, plan.orders, first.orders, strict=True)
        ],
        touched=trail.touched,
        untouched=trail.untouched,
        assumptions=list(dict.fromkeys(text for pair in pairs for text in _assumed(*pair))),
    )


def _machine(
    new: Sized, old: Sized, order: records.MachineOrder, first: records.MachineOrder
) -> MachineCase:
    today, bills = todays_need(new.started), (order.bill, first.bill)
    # What the two cases err in alike cancels, so low is paired with low, and high with high.
    ends = [
        [float(np.nan_to_num(np.max(each.started.msu(end)))) for each in (new, old)]
        for end in ("value", "low", "high")
    ]
    changes = [round(after - before, 9) + 0 for after, before in ends]
    msu = {"msu_used": changes[0], "msu_used_low": min(changes), "msu_used_high": max(changes)}
    no_bill = records.Bill(0.0, 0.0, None, 0.0, 0.0)
    of_bill = differences(*(bill or no_bill for bill in bills))
    return MachineCase(
        cpc=order.cpc,
        machine=order.machine,
        feasible=not new.unmet_codes,
        basis=max(order.basis, first.basis, key=BASES.index),
        today=today,
        difference=differences(today, todays_need(old.started))
        | (msu if any(bills) else dict.fromkeys(msu)),
        with_failures=order.with_failures,
        with_failures_difference=differences(order.with_failures, first.with_failures),
        bill_difference={n: v for n, v in of_bill.items() if n != "four_hour_start"}
        if any(bills)
        else None,
    )


def _assumed(new: Sized, first: Sized) -> Iterator[str]:
    old, options = first.cpc.options, new.cpc.options
    if (old.machine, old.capacity) != (options.machine, options.capacity):
        if old.cps and not old.current_msu:
            yield "With no current_msu, the new model is sized for these workloads alone."
        if old.current_msu:
            yield (
                "Today's MSU carry over one for one to the new model, as MSU rate its capacity; "
                "have IBM's zPCR check that for your work."
            )
    for mode, count in options.cards_given().items():
        if count < min(old.cards_given().get(mode, 0), new.order.hardware.count(mode)):
            yield (
                f"The work needs more {NOUNS[mode]}s than this case names, so it keeps them; "
                "card_mode=none shows the cost in software."
            )
    if old.machine != options.machine and new.order.installed.adapters:
        yield (
            f"Today's cards and their load carry over one for one to the {options.machine}; "
            "ask IBM which cards can move."
        )


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Plans of a site or a workload. Attributes mirror the keys of `to_dict()`."""

    file: str | None
    title: str | None
    cases: Sequence[Case]

    def ranked(self) -> list[tuple[Costs, int]]:
        """Return the costs and the index of each case that a machine can hold, the least first."""
        first = self.cases[0].plan
        return sorted(
            (costs_of(case.plan, first), index)
            for index, case in enumerate(self.cases)
            if first and case.plan and all(order.feasible for order in case.plan.orders)
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `zcap compare --format json` prints."""
        return {"format_version": records.FORMAT_VERSION, **plain(self)}

    def to_frame(self, table: str = "machines") -> "pd.DataFrame":
        """Return one table: machines (a row for each case and machine), touched or untouched."""
        import pandas as pd

        if table not in _TABLES:
            advice = suggest(str(table), _TABLES)
            raise InputError(f"{table!r} is not a table of a comparison; {advice}")
        return pd.DataFrame(self.records(table))

    def records(self, table: str = "machines") -> list[dict[str, Any]]:
        """Return one of the tables as flat records. Case 0 is the first."""
        rows_of = {
            "machines": _machine_rows,
            "touched": _touched_rows,
            "untouched": _untouched_rows,
        }
        return [
            {"case": index, "changes": ", ".join(f"{n}={v}" for n, v in case.changes.items())}
            | row
            | (case.changes if self.file is None and table == "machines" else {})
            for index, case in enumerate(self.cases)
            for row in rows_of[table](case)
        ]


def _machine_rows(case: Case) -> Iterator[dict[str, Any]]:
    if case.plan is None:
        yield {"refused": case.refused}
        return
    plans = {machine.name: machine.plan for machine in case.plan.machines}
    for each, order in zip(case.machines, case.plan.orders, strict=True):
        refusals = (u for u in case.untouched if u.refused)
        names = {
            column: "; ".join(dict.fromkeys(i.workload or i.cpc for i in some if i.cpc == each.cpc))
            for column, some in (("touched", case.touched), ("not_applied", refusals))
        }
        cp, alone = plans[each.cpc].cp if each.cpc in plans else None, case.plan.file is None
        less = {
            **(case.difference or {} if alone else {}),
            **each.difference,
            **(each.bill_difference or {}),
        }
        codes = " ".join(dict.fromkeys(warning.code for warning in case.plan.warnings))
        yield {
            **{name: getattr(each, name) for name in ("cpc", "machine", "feasible", "basis")},
            **vars(each.today),
            **{f"with_failures_{name}": value for name, value in vars(each.with_failures).items()},
            **{n: getattr(cp, n, None) for n in ("msu_added", "msu_added_low", "msu_added_high")},
            **bought_columns(asdict(order)),
            **({**columns_of(case.plan), "warnings": codes} if alone else names),
            **{f"{name}_difference": value for name, value in less.items()},
            "refused": None,
        }


def _touched_rows(case: Case) -> Iterator[dict[str, Any]]:
    for each in case.touched:
        for option, before in each.before.items():
            where = {"cpc": each.cpc, "workload": each.workload}
            yield where | {"option": option, "before": before, "after": each.after[option]}


def _untouched_rows(case: Case) -> Iterator[dict[str, Any]]:
    return map(asdict, case.untouched)
