"""The inputs of a plan: those that the reader may change, and those that are fixed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zcap._planning.hardware import CARD_COUNT, CARD_COUNT_OPTIONS, MachineOptions
from zcap._planning.loads import Load
from zcap._planning.open_demand import OpenLoad
from zcap._planning.request import meanings
from zcap._planning.routings import Routings
from zcap._planning.sizing import Sizing
from zcap._reports.options import value_text
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.entries import (
    AMOUNT,
    Entry,
    Rule,
    between,
    entry,
    guard,
    one_of,
    redden,
)
from zcap._reports.workbook.sheet import (
    EDITABLE,
    LEFT,
    PERCENT,
    QUIET,
    RIGHT,
    WHOLE,
    Fixed,
    Sheet,
    Style,
)
from zcap._words import plural
from zcap._workloads.options import RATE, UNLIMITED, Bounded, Choice, options_of, plain

TARGET_ADVICE = "a share from 0.1% to 100%, such as 70%"
_WORKLOAD_TITLES = {
    "rate": "Peak units a second",
    "resumption": "Share that resumes",
    "concurrency": "Concurrent tasks",
    "app_cpu_us": "Application time, microseconds",
    "bytes_per_sec": "Data, bytes a second",
}
# By option, or else by its kind of value.


@dataclass(frozen=True)
class Field:
    label: str
    value: Any
    rule: Rule
    remark: str = ""


@dataclass(frozen=True)
class Machine:
    """One machine of a workbook. Its entries, by option, are filled in as they are written."""

    name: str  # empty unless the plan has several machines
    workloads: Sequence[str]
    routings: Routings
    opened: list[list[OpenLoad]]  # for the usual routing, and the other if there is one
    existing: Collection[str] = ()  # the workloads that run today
    entries: dict[str, Entry] = field(default_factory=dict)
    workload_entries: list[dict[str, Entry]] = field(default_factory=list)

    def titled(self, text: str) -> str:
        return f"{self.name}: {text[0].lower()}{text[1:]}" if self.name else text

    @property
    def sizing(self) -> Sizing:
        return self.routings.chosen.sizing

    @property
    def loads(self) -> Iterator[tuple[str, Load, OpenLoad]]:
        return zip(self.workloads, self.routings.chosen.loads, self.opened[0], strict=True)

    @property
    def other_routing(self) -> str:
        offline = self.routings.judges_cards
        return "with the accelerators offline" if offline else "with a second card mode"


def write_inputs(sheet: Sheet, machines: Sequence[Machine], is_site: bool) -> None:
    """Write and name the entries. A rule that all machines share gets one cell."""
    named: set[str] = set()

    def name(option: str, made: Entry, number: int) -> Entry:
        if option not in named:
            sheet.book.name(f"in_{option}", made.cell)
        if is_site:
            sheet.book.name(f"in_{option}_{number}", made.cell)
        named.add(option)
        return made

    def lines(fields: Mapping[str, Field]) -> dict[str, Entry]:
        return {n: entry(sheet, x.label, x.value, x.rule, x.remark) for n, x in fields.items()}

    sheet.heading("Inputs: change the yellow cells")
    traffic = any("bytes_per_sec" in _of_workload(x, y) for m in machines for _, x, y in m.loads)
    titles = {n: title for n, title in _WORKLOAD_TITLES.items() if traffic or n != "bytes_per_sec"}
    if is_site:
        sheet.titles(["Workload", *titles.values()])
    number = 0
    for machine in machines:
        for workload, load, opened in machine.loads:
            fields, number = _of_workload(load, opened), number + 1
            facts = [f"{load.first.unit}s"] * load.has_units + [f"on {machine.name}"] * bool(
                machine.name
            )
            facts += ["runs today"] * (workload in machine.existing)
            label = f"{workload} ({', '.join(facts)})" if facts else workload
            made = _row(sheet, label, fields, titles) if is_site else lines(fields)
            machine.workload_entries.append({n: name(n, e, number) for n, e in made.items()})
    if any(machine.existing for machine in machines):
        sheet.text(
            "Today's MSU and card load, where given, hold what runs today at the values first "
            "written here, so only a change to those adds anything."
        )
    sheet.row += is_site
    first, *others = rules = [_rules(machine.sizing) for machine in machines]
    shared = lines({n: x for n, x in first.items() if all(o[n].value == x.value for o in others)})
    for number, (machine, own) in enumerate(zip(machines, rules, strict=True), start=1):
        if machine.name:
            sheet.row += 1
            sheet.text(machine.name, {"bold": True})
        fields = {n: x for n, x in own.items() if n not in shared} | _hardware(machine)
        made = shared | lines(fields)
        machine.entries.update({n: name(n, e, number) for n, e in made.items()})


def option_rule(
    name: str, advice: str, style: Style, *or_else: str, workload: str | None = None
) -> Rule:
    """Make an entry's rule from its option's bounds."""
    option = meanings(name, workload)[0]
    assert isinstance(option.parse, Bounded)
    least, most = option.parse.least, option.parse.most
    return between(least, most, advice, style, whole=option.metavar == "N", or_else=or_else)


def _of_workload(load: Load, opened: OpenLoad) -> dict[str, Field]:
    workload, unit, fields = load.workload, load.first.unit, {}
    if load.has_units:
        rule = between(RATE.least, RATE.most, "a plain number above 0 as the rate", AMOUNT)
        fields["rate"] = Field(f"Peak {unit}s a second", float(load.rate), rule)
    if any(demand.follows == "bytes_per_sec" for demand in load.demands):
        # Traffic that is all there is cannot be 0.
        taker = workload.name if load.has_units else "dataset"
        rule = option_rule("bytes_per_sec", "a plain number of bytes", AMOUNT, workload=taker)
        value = workload.inputs()["bytes_per_sec"]
        remark = meanings("bytes_per_sec", workload.name)[0].help.partition(":")[0] + "."
        fields["bytes_per_sec"] = Field(_WORKLOAD_TITLES["bytes_per_sec"], value, rule, remark)
    if mix := opened.mix:
        fields[mix.option] = Field(
            "Share that resumes a session",
            getattr(workload, mix.option),
            option_rule(mix.option, "a share from 0% to 100%", PERCENT),
            "In a reconnect storm it is 0%.",
        )
    return fields | {
        "concurrency": Field(
            "Concurrent tasks",
            plain(workload.concurrency),
            option_rule(
                "concurrency", f"a whole number of tasks, or {UNLIMITED}", WHOLE, UNLIMITED, ""
            ),
            f"The most {unit}s in flight at once, or {UNLIMITED}.",
        ),
        "app_cpu_us": Field(
            _WORKLOAD_TITLES["app_cpu_us"],
            workload.app_cpu_us,
            option_rule("app_cpu_us", "0 or more microseconds", AMOUNT),
            f"The application's own processor time, for each {unit}.",
        ),
    }


def _row(
    sheet: Sheet, label: str, fields: Mapping[str, Field], titles: Mapping[str, str]
) -> dict[str, Entry]:
    (start,) = sheet.cells([label], [{"text_wrap": True}])
    made = {}
    for column, name in enumerate(titles, start=1):
        if x := fields.get(name):
            cell = sheet.put(start.row, column, x.value, {**RIGHT, **x.rule.style, **EDITABLE})
            made[name] = guard(sheet, cell, x.rule)
        else:
            sheet.put(start.row, column, Fixed("-"), RIGHT)
    advice = [(f.not_(e.valid), f"WRONG: give {e.rule.advice}.") for e in made.values()]
    remark = sheet.across(start.row, column + 1, f.first_of(advice, " "), {**QUIET, "indent": 1})
    redden(sheet, remark, "WRONG")
    return made


def _rules(sizing: Sizing) -> dict[str, Field]:
    hardware = sizing.hardware
    rules = options_of(MachineOptions)["card_rule"].parse
    assert isinstance(rules, Choice)
    return {
        "target_utilization": Field(
            "Target utilization",
            hardware.target_utilization,
            option_rule("target_utilization", TARGET_ADVICE, PERCENT),
            "The most that processors and cards should be busy.",
        ),
        "cp_target": Field(
            "Target for processors only",
            hardware.cp_target,
            option_rule("cp_target", f"{TARGET_ADVICE}, or nothing", PERCENT, ""),
            "Empty: the target utilization.",
        ),
        "spares": Field(
            "Spare cards",
            hardware.spares,
            option_rule("spares", "a whole number from 0 to 1,000", WHOLE),
            "For each card mode in use.",
        ),
        "card_rule": Field(
            "Card rule",
            hardware.card_rule,
            one_of(list(rules.names)),
            "throughput, rmf, or auto: by throughput, plus one accelerator if RMF would show 100.",
        ),
    }


def _hardware(machine: Machine) -> dict[str, Field]:
    hardware, ratings, fields = machine.sizing.hardware, machine.sizing.cp.ratings, {}
    if ratings.msu is not None:
        rule = option_rule("current_msu", "0 or more MSU", AMOUNT)
        fields["current_msu"] = Field(
            "Today's load, MSU", hardware.current_msu, rule, "What the machine already uses."
        )
    advice = f"a whole number from 1 to {ratings.most}, or nothing"
    fields["cps"] = Field(
        f"{plural(ratings.engine)} to judge",
        hardware.cps,
        between(1, ratings.most, advice, WHOLE, whole=True, or_else=[""]),
        "Empty: as many as are required.",
    )
    # Which modes have cards decides the routing, so a count can neither become 0 nor leave it.
    advice = "a whole number from 1 to 10,000; run zcap again for none"
    # Where modes share a request, their counts decide its split, which is fixed.
    kinds = [kind for load in machine.opened[0] for demand in load.demands for kind in demand.kinds]
    pooled = {request.mode for kind in kinds for request in kind.requests if request.pooled}
    for mode, count in (hardware.cards_given() or {}).items():
        if count and mode not in pooled:
            rule = between(1, CARD_COUNT.most, advice, WHOLE, whole=True)
            fields[CARD_COUNT_OPTIONS[mode]] = Field(f"{plural(mode)} to judge", count, rule)
    return fields


def write_fixed_inputs(sheet: Sheet, machines: Sequence[Machine], is_site: bool) -> None:
    sheet.heading("Fixed inputs: run zcap plan again to change these")

    def line(label: str, text: str, meaning: str = "") -> None:
        (start,) = sheet.cells([label], [{"text_wrap": True}])
        sheet.across(start.row, 1, Fixed(text), LEFT, 3 if meaning else None)
        if meaning:
            sheet.across(start.row, 4, meaning, {**QUIET, "indent": 1})

    for machine in machines:
        own = _texts(vars(machine.sizing.hardware), machine.entries)
        groups = [(machine.name or "Machine", own)]
        for (name, load, _), made in zip(machine.loads, machine.workload_entries, strict=True):
            groups.append((name, _of_load(load, [*made, "bytes_per_sec", "rate"])))
        groups += [("Replaced", _of_load(load, ())) for load in machine.routings.retired]
        for label, texts in groups:
            if is_site:
                line(label, ", ".join(f"{name} {text}" for name, text in texts.items()))
            else:
                for name, text in texts.items():
                    line(name, text, meanings(name, texts.get("workload"))[0].help)


def _of_load(load: Load, live: Sequence[str]) -> dict[str, str]:
    values = {name: getattr(load.workload, name) for name in options_of(type(load.workload))}
    return _texts({"workload": load.workload.name, **values}, live)


def _texts(values: Mapping[str, Any], live: Any) -> dict[str, str]:
    shown = {n: v for n, v in values.items() if v is not None and n not in (*live, "current_msu")}
    return {name: value_text(name, value) for name, value in shown.items()}
