"""A site after some changes, each made to every workload or machine that takes it."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from zcap._errors import InputError, either, with_keys
from zcap._inputs.assembly import Files, check_cpc, check_job, with_series
from zcap._inputs.keys import MACHINE_KEYS, SITE_KEYS, owners, parse_key, with_changes
from zcap._inputs.site import DEFAULT_YEARS, Cpc, Job, Site

Changes = Mapping[str, Any]  # as typed, since each kind of workload reads a value in its own way


@dataclass(frozen=True)
class Touched:
    """A workload, or with no `workload` a machine, and the options that are different now."""

    cpc: str
    workload: str | None
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass(frozen=True)
class Untouched:
    """A workload or a machine that one of the changes left as it was."""

    cpc: str
    workload: str | None
    option: str
    reason: str
    refused: bool  # the change is meant for it, but cannot be sized


@dataclass
class Trail:
    """What the changes did."""

    touched: list[Touched] = field(default_factory=list)
    untouched: list[Untouched] = field(default_factory=list)

    def note(
        self, cpc: str, name: str | None, made: Changes, old: Changes, new: Changes
    ) -> list[str]:
        """Record the changes that were made to one workload or machine, and return what differs."""
        keys = (key for key in dict.fromkeys([*made, *new]) if key != "assumed")
        differing = [key for key in keys if old.get(key) != new.get(key)]
        if differing:
            before, after = ({key: each.get(key) for key in differing} for each in (old, new))
            self.touched.append(Touched(cpc, name, before, after))
        else:
            self.untouched += [
                Untouched(cpc, name, key, f"{key} has that value already.", False) for key in made
            ]
        return differing


def changed_site(
    site: Site, changes: Changes, files: Files, buys: bool = False
) -> tuple[Site, Trail]:
    """Make the changes. Work that is replaced, and existing work as it runs today, keep theirs.

    With `buys`, hardware among the changes is a purchase. Otherwise it is what the machine has.
    """
    of_site = {key: parse_key(key, v) for key, v in changes.items() if key in SITE_KEYS}
    of_machine = {key: parse_key(key, v) for key, v in changes.items() if key in MACHINE_KEYS}
    of_jobs = {key: v for key, v in changes.items() if key not in (*of_site, *of_machine)}
    if site.keys.years == 0 and changes.keys() & {"growth", "current_growth"}:
        of_site.setdefault("years", DEFAULT_YEARS)
    site, whole, cpcs = replace(site, keys=site.keys.changed(**of_site)), Trail(), []
    for old in site.cpcs:
        own = with_series(of_machine, files, old.given)
        start = replace(old, before=old, buys_changes=buys)
        profile = files.profile({**old.given, **own}) if "profile" in own else old.profile
        try:
            new, trail = _changed_cpc(site, replace(start, profile=profile), own, of_jobs, files)
        except InputError as error:
            new, trail = _changed_cpc(site, start, {}, of_jobs, files)
            reason = str(with_keys(error))
            whole.untouched += [Untouched(old.name, None, key, reason, True) for key in own]
        cpcs.append(new)
        whole.touched += trail.touched
        whole.untouched += trail.untouched
    return site.with_cpcs(cpcs), whole


def _changed_cpc(
    site: Site, cpc: Cpc, own: Changes, of_jobs: Changes, files: Files
) -> tuple[Cpc, Trail]:
    """Change a machine and then its workloads. Raises InputError if one cannot run on it."""
    old, trail = cpc.before or cpc, Trail()
    given = with_changes(old.given, old.options.implied(own), own)
    cpc = replace(cpc, given=given, assumed=_without(old.assumed, own))
    jobs = [_changed_job(site, cpc, job, of_jobs, files, trail) for job in old.jobs]
    cpc = replace(cpc, jobs=jobs)
    for job in (*jobs, *(job.today for job in jobs if job.today), *old.replaced):
        try:
            check_job(site, cpc, job)
        except InputError as error:
            raise InputError(f"for {job.name}, {with_keys(error)}") from None
    if cpc.main_engine != old.main_engine and "cps" not in own:
        # That count was of the other kind of processor.
        cpc = replace(cpc, given=with_changes(given, {"cps": None}))
    check_cpc(cpc)
    first = Trail()
    before, after = ({**each.inputs(), "cbu": each.options.cbu} for each in (old, cpc))
    first.note(cpc.name, None, own, before, after)
    return cpc, Trail(first.touched + trail.touched, first.untouched + trail.untouched)


def _changed_job(
    site: Site, cpc: Cpc, job: Job, changes: Changes, files: Files, trail: Trail
) -> Job:
    """Make as many of the changes as a workload takes. `cpc` is its machine after them."""
    if not changes:
        return job
    old, wanted = cpc.before or cpc, {}
    workload = old.request(job).workload

    def leave(key: str, reason: object, refused: bool = False) -> None:
        trail.untouched.append(Untouched(cpc.name, job.name, key, str(reason), refused))

    for key, value in changes.items():
        if owners(key) and workload.name not in owners(key):
            leave(key, f"{key} is for {either(owners(key), 'and')} workloads only.")
            continue
        try:
            wanted[key] = parse_key(key, value, workload.name)
        except InputError as error:
            leave(key, with_keys(error), True)
    wanted = with_series(wanted, files, {**cpc.given, **job.given})
    for key in list(wanted):
        if reason := workload.exempt(key, wanted):
            leave(key, reason)
            del wanted[key]
    causes = {}
    for made in _fewer_and_fewer(wanted):
        assumed = {"assumed": _without(job.keys.assumed or {}, made)}
        given = with_changes(job.given, workload.implied(made), made, assumed)
        new = Job(given, (job.today or job) if job.keys.existing else None)
        try:
            check_job(site, cpc, new)
        except InputError as error:
            causes[frozenset(made)] = with_keys(error)
            continue
        for key in (key for key in wanted if key not in made):
            leave(key, causes[frozenset([*made, key])], True)
        # A workload that only moves with its machine is not one of those that changed.
        if made and trail.note(cpc.name, job.name, made, old.inputs_of(job), cpc.inputs_of(new)):
            return new
        # A value that was a guess is none once it is given, even if it is the same.
        return new if made.keys() & job.assumed.keys() else job
    return job


def _without(assumed: Mapping[str, str], changes: Changes) -> dict[str, str]:
    return {key: reason for key, reason in assumed.items() if key not in changes}


def _fewer_and_fewer(changes: Changes) -> Iterator[Changes]:
    """Yield every choice of the changes, the largest first. Some work only together."""
    for size in range(len(changes), 0, -1):
        yield from map(dict, itertools.combinations(changes.items(), size))
    yield {}
