"""From the sections of a site file to machines with their workloads, or to all its mistakes."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from zcap._catalog.machines import DEFAULT_MACHINE
from zcap._errors import InputError, either, suggest
from zcap._findings import Finding
from zcap._inputs.assembly import Files, check_cpc, check_job, fitting_its_cards, with_series
from zcap._inputs.baseline import Baseline
from zcap._inputs.keys import MACHINE_KEYS, RATES, SITE_KEYS, Unread, as_typed, owners, parse_key
from zcap._inputs.sections import Entry, Mistakes, SiteFile, parse_section
from zcap._inputs.site import UNNAMED, Cpc, Job, Site
from zcap._inputs.site_options import SiteOptions
from zcap._workloads.options import OptionError

_OWN_KEYS = ("name", "replaces", "assumed")  # the top cannot give these to every workload


@dataclass
class _Machine:
    name: str
    declared: Entry | None = None
    workloads: list[Entry] = field(default_factory=list)
    own: dict[str, Any] = field(default_factory=dict)  # its keys, wherever below the top
    bad: frozenset[str] = frozenset()  # those that have been reported
    jobs: list[tuple[Job, set[str]]] = field(default_factory=list)  # with their unread series

    @property
    def place(self) -> str:
        if self.declared:
            return self.declared.place
        return "" if self.name == UNNAMED else f"machine {self.name!r}"

    def place_of(self, key: str) -> str:
        """Say where one of its keys is written; nothing for the top."""
        entries = [*filter(None, [self.declared]), *self.workloads]
        return next((entry.place for entry in entries if key in entry.values), "")


def lay_out(file: SiteFile, defaults: Mapping[str, Any], files: Files) -> Site:
    """Check a site file as a whole. `defaults` are parsed, and stand in for keys at its top."""
    return _Layout(file, defaults, files).site()


class _Layout:
    def __init__(self, file: SiteFile, defaults: Mapping[str, Any], files: Files) -> None:
        self.file, self.defaults, self.files = file, defaults, files
        self.mistakes = Mistakes(file.path, list(file.mistakes))
        self.findings = [Finding("unread_sheet", {"sheet": each}) for each in file.unread_sheets]
        folder = file.folder
        self.top = parse_section(file.top, folder, self.mistakes)
        self.declared = [parse_section(s, folder, self.mistakes) for s in file.machines]
        kind = defaults.get("workload", self.top.values.get("workload"))
        self.workloads = [parse_section(s, folder, self.mistakes, kind) for s in file.workloads]
        for entry in (self.top, *self.declared, *self.workloads):
            self.findings += entry.doubts
        self.machines: dict[str, _Machine] = {}
        # As an option, `cpc` only picks a machine in a baseline.
        self.shared = self.top.values | {k: v for k, v in defaults.items() if k != "cpc"}
        if "name" in self.shared:
            self.shared.setdefault("title", self.shared["name"])

    def site(self) -> Site:
        everything = [self.top, *self.declared, *self.workloads]
        settings = {key: self._agreed(key, everything, "site") for key in SITE_KEYS}
        settings = {key: value for key, value in settings.items() if value is not None}
        site = Site([], SiteOptions.of(settings | self.shared), self.file.path, self.findings)
        self._place_workloads()
        self._check_shared()
        replaced = self._replaced()
        site = site.with_cpcs([self._cpc(each, replaced) for each in self.machines.values()])
        cpcs = [
            self._checked(site, *pair)
            for pair in zip(self.machines.values(), site.cpcs, strict=True)
        ]
        self.mistakes.raise_any()
        return replace(site, cpcs=cpcs)

    def _agreed(self, key: str, entries: Iterable[Entry], whole: str, advice: str = "") -> Any:
        """Return the one value that the entries give for a key, or None."""
        giving = [entry for entry in entries if key in entry.values]
        for entry in giving[1:]:
            first, value = giving[0].values[key], entry.values[key]
            if as_typed(key, value) != as_typed(key, first):
                self.mistakes.add(
                    entry.place,
                    f"{key} is {_shown(key, value)} here but {_shown(key, first)} in "
                    f"{giving[0].place or 'the top of the file'}, and it holds for a whole "
                    f"{whole}; give it once{advice}.",
                )
        return giving[0].values[key] if giving else None

    def _named(self, entries: Sequence[Entry]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for entry in entries:
            name = entry.values.get("name")
            if name is None and "name" not in entry.bad:
                self.mistakes.add(entry.place, 'name is missing; add one, like name = "web".')
            elif name and found.setdefault(name.casefold(), entry) is not entry:
                self.mistakes.add(entry.place, f"name {name!r} is used twice; rename one.")
        return found

    def _place_workloads(self) -> None:
        for folded, entry in self._named(self.declared).items():
            self.machines[folded] = _Machine(entry.values["name"], entry)
            for key in entry.values:
                if key not in (*MACHINE_KEYS, *SITE_KEYS, "name", "cpc", "notes", "assumed"):
                    advice = "move it to a workload, or to the top of the file"
                    self.mistakes.add(entry.place, f"{key} is not a key of a machine; {advice}.")
        wanted = [entry.values.get("cpc", self.shared.get("cpc")) for entry in self.workloads]
        if self.file.is_table or not self.machines:
            declared, self.machines = self.machines, {}
            for name in filter(None, wanted):
                self.machines.setdefault(name.casefold(), _Machine(name))
            self.machines |= declared
        self.machines = self.machines or {UNNAMED: _Machine(UNNAMED)}
        names = [machine.name for machine in self.machines.values()]
        for entry, name in zip(self.workloads, wanted, strict=True):
            if name is None and len(names) > 1 and "cpc" not in entry.bad:
                self.mistakes.add(entry.place, f"cpc is missing; give {either(names)}.")
            elif name and name.casefold() not in self.machines:
                advice = suggest(name, names)
                self.mistakes.add(entry.place, f"cpc {name!r} is not a machine; {advice}")
            # A workload with no machine goes on the first, so that its other keys get checked.
            machine = self.machines.get((name or "").casefold(), self.machines[names[0].casefold()])
            machine.workloads.append(entry)
        for machine in self.machines.values():
            self._gather_keys(machine)
        self._check_spellings()

    def _check_spellings(self) -> None:
        """Catch a slip in a `cpc`, which would otherwise make a machine of its own."""
        seen: dict[str, _Machine] = {}
        for machine in self.machines.values():
            twin = seen.setdefault(re.sub(r"[\W_]", "", machine.name.casefold()), machine)
            if twin is not machine:
                self.mistakes.add(
                    machine.place_of("cpc") or machine.place,
                    f"cpc {machine.name!r} is almost {twin.name!r}; spell them alike, or apart.",
                )

    def _gather_keys(self, machine: _Machine) -> None:
        """Find a machine's keys, which its workloads may give, as rows have nowhere else."""
        advice = ", or put the workloads on machines of their own with cpc"
        for key in MACHINE_KEYS:
            entries = [*filter(None, [machine.declared]), *machine.workloads]
            # One workload must not take the others off the value that they have from the top.
            inherited = not (machine.declared and key in machine.declared.values)
            if inherited and any(key not in entry.values for entry in machine.workloads):
                entries.insert(0, self.top)
            value = self._agreed(key, entries, "machine", advice)
            if any(key in entry.values for entry in entries if entry is not self.top):
                machine.own[key] = value

    def _check_shared(self) -> None:
        """Let no key of the top go without effect unremarked."""
        if "replaces" in self.shared:
            self.mistakes.add("", "replaces belongs to one workload; move it under that one.")
        for key in self.top.values:
            if not any(self._takes(entry, key) for entry in self.workloads):
                self.findings.append(Finding("unused_key", {"key": key, "takers": owners(key)}))

    def _takes(self, entry: Entry, key: str) -> bool:
        kind = entry.values.get("workload", self.shared.get("workload"))
        return not owners(key) or kind is None or kind in owners(key)

    def _replaced(self) -> set[str]:
        """Check `replaces`, respell it as the workloads are named, and return those names."""
        named, replaced = self._named(self.workloads), set()
        for entry in self.workloads:
            olds = []
            for text in entry.values.get("replaces", ()):
                for name in [text] if text.casefold() in named else re.split(r" ?[;,] ?", text):
                    old = named.get(name.casefold())
                    if old is None:
                        others = [e.values["name"] for e in named.values() if e is not entry]
                        advice = suggest(name, others) if others else "add it as a workload."
                        self.mistakes.add(
                            entry.place, f"replaces: no workload is {name!r}; {advice}"
                        )
                    elif old.values.get("replaces"):
                        self.mistakes.add(
                            entry.place,
                            f"replaces: {name!r} is a replacement itself; name the workload that "
                            "runs today.",
                        )
                    else:
                        olds.append(old)
            if "replaces" in entry.values:
                entry.values["replaces"] = tuple(dict.fromkeys(old.values["name"] for old in olds))
                replaced.update(entry.values["replaces"])
            for old in olds:
                lost = [key for key in ("growth", "storm_rate") if old.values.get(key)]
                if lost := [key for key in lost if key not in entry.values]:
                    figures = {"keys": lost, "old": old.values["name"]}
                    self.findings.append(
                        Finding("not_taken_over", figures, entry.values.get("name"))
                    )
        return replaced

    def _with_series(self, place: str, given: dict[str, Any], how: Mapping[str, Any]) -> set[str]:
        """Read the series among `given` in place, and return the keys of those that fail."""
        failed = {key for key, value in given.items() if isinstance(value, Unread)} - {"profile"}
        for key in sorted(failed):
            try:
                given |= with_series({key: given.pop(key)}, self.files, {**how, **given})
                failed.remove(key)
            except InputError as error:
                self.mistakes.add(place, error, key)
        return failed

    def _job(self, entry: Entry, of_machine: Mapping[str, Any]) -> tuple[Job, set[str]]:
        left_out = (*_OWN_KEYS, *RATES * bool(entry.values.keys() & RATES))
        shared = {k: v for k, v in self.shared.items() if k not in left_out}
        kind = entry.values.get("workload", shared.get("workload"))
        values = {k: v for k, v in shared.items() if self._takes(entry, k)} | entry.values
        for key in (values.keys() & self.top.values.keys()) - entry.values.keys():
            if owners(key) and not isinstance(values[key], Unread):
                try:
                    values[key] = parse_key(key, self.top.typed[key], kind)
                except InputError as error:
                    self.mistakes.add(entry.place, error)
        if self.file.is_table:  # "No" and "0%" get filled down, past the rows that they are for
            values = {k: v for k, v in values.items() if v or self._takes(entry, k)}
        given = {k: v for k, v in values.items() if k not in (*MACHINE_KEYS, *SITE_KEYS, "cpc")}
        failed = self._with_series(entry.place, given, of_machine)
        return Job(given), failed

    def _cpc(self, machine: _Machine, replaced: set[str]) -> Cpc:
        given = {k: v for k, v in self.shared.items() if k in MACHINE_KEYS} | machine.own
        bad = self.top.bad | (machine.declared.bad if machine.declared else frozenset())
        bad |= {key for entry in machine.workloads for key in entry.bad if key in MACHINE_KEYS}
        bad |= self._with_series(machine.place, given, {})
        if standby := self._failover(machine, given.pop("failover_to", None)):
            given["failover_to"] = standby
        assumed = dict(self.top.values.get("assumed", {}))
        assumed |= machine.declared.values.get("assumed", {}) if machine.declared else {}
        assumed = {key: reason for key, reason in assumed.items() if key not in self.defaults}
        if "machine" not in given and any("machine" in m.own for m in self.machines.values()):
            assumed["machine"] = f"No machine is named for it, so it is a {DEFAULT_MACHINE}."
        jobs = machine.jobs = [self._job(entry, given) for entry in machine.workloads]
        cpc = Cpc(
            machine.name,
            given,
            [job for job, _ in jobs if job.name not in replaced],
            [job for job, _ in jobs if job.name in replaced],
            baseline=self._baseline(machine, given),
            assumed=assumed,
        )
        try:
            cpc = replace(cpc, profile=self.files.profile(given))
        except InputError as error:
            self.mistakes.add(machine.place_of("profile"), error, "profile")
            bad |= {"operation"}
        machine.bad = bad
        return cpc

    def _checked(self, site: Site, machine: _Machine, cpc: Cpc) -> Cpc:
        """Check a machine, once the site has settled which kind of processor a standby has."""
        bad = machine.bad
        if self._check(machine.place, bad, lambda: cpc.options):
            cpc = fitting_its_cards(cpc)
            self._check(machine.place, bad, check_cpc, cpc)
            for entry, (job, failed) in zip(machine.workloads, machine.jobs, strict=True):
                self._check(entry.place, bad | entry.bad | failed, check_job, site, cpc, job)
        return cpc

    def _check(self, place: str, bad: frozenset[str], run: Callable[..., Any], *given: Any) -> bool:
        try:
            run(*given)
        except InputError as raised:
            for key, text in (
                raised.mistakes if isinstance(raised, OptionError) else [("", raised.args[0])]
            ):
                # A key that could not be read makes others look wrong, or missing.
                follows = key in bad or (key == "key_bits" and bool(bad & {"key_type", "cipher"}))
                if not (follows or (key == "rate" and "bytes_per_sec" in bad)):
                    self.mistakes.add(place, text, key)
            return False
        return True

    def _failover(self, machine: _Machine, name: str | None) -> str | None:
        target = self.machines.get((name or "").casefold())
        if name is None or (target is machine and "failover_to" not in machine.own):
            return None  # the top names the standby for every other machine
        if target is None or target is machine:
            others = [other.name for other in self.machines.values() if other is not machine]
            how = (
                "a row that gives its cpc and no workload" if self.file.is_table else "[[machines]]"
            )
            advice = suggest(name, others) if others else f"add it with {how}."
            self.mistakes.add(
                machine.place_of("failover_to"),
                f"failover_to: no other machine is {name!r}; {advice}",
            )
            return None
        return target.name

    def _baseline(self, machine: _Machine, given: dict[str, Any]) -> Baseline | None:
        """Read a machine's baseline, and put the name that picks it there into `given`."""
        chosen = (machine.declared.values if machine.declared else {}).get("cpc")
        if chosen := chosen or self.defaults.get("cpc"):
            given["cpc"] = chosen
        if "baseline" not in given:
            return None
        files = [m.own.get("baseline", self.shared.get("baseline")) for m in self.machines.values()]
        picks = [chosen or (None if machine.name == UNNAMED else machine.name)]
        if not chosen and picks[0] and files.count(given["baseline"]) == 1:
            picks.append(None)  # reports often name only systems, and this one is its own
        errors = []
        for pick in picks:
            try:
                baseline = self.files.baseline({**given, "cpc": pick})
            except InputError as error:
                errors.append(error)
                continue
            if pick:
                given["cpc"] = pick
            return baseline
        self.mistakes.add(machine.place_of("baseline") or machine.place, f"baseline: {errors[0]}")
        return None


def _shown(key: str, value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(as_typed(key, value))
