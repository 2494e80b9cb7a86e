"""`zcap.compare`."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from zcap._api.context import Files, python_spelling
from zcap._api.planning import DESCRIBING, is_site, open_site
from zcap._catalog.machines import identify
from zcap._errors import InputError, Message, with_keys
from zcap._inputs.changes import Changes, Trail, changed_site
from zcap._inputs.keys import SERIES_KINDS, as_typed, meaning, parse_option, parse_options
from zcap._inputs.site import Site
from zcap._models.series import is_series
from zcap._results.comparison import Case, Comparison, case_of
from zcap._results.plan import Plan

MOST_CASES = 12
MOST_CHANGES = 8  # in one case of a site, where a workload may have to try each choice of them
_FIXED = (*DESCRIBING[:-1], "name", "replaces", "existing", "failover_to", "assumed")


def compare(
    workload: Any = None, vs: Changes | Iterable[Changes] = (), **options: Any
) -> Comparison:
    """Set what-ifs side by side: `compare("site.toml", vs=[{"protocol": "1.3"}])`.

    `workload` and `options` are as for `plan`, and give the first case. Each dict of `vs` adds a
    case with those changes, and what they imply. An option that is a list adds a case for each
    value. In a site, a change applies to each workload or machine that takes it.

    Raises InputError for bad input. A case that cannot be sized has the reason in `refused`.
    """
    one = isinstance(vs, Mapping) or not isinstance(vs, Iterable) or getattr(vs, "ndim", 1) == 0
    cases: list[Any] = [vs] if one else list(vs)
    if not all(isinstance(case, Mapping) and case for case in cases):
        raise InputError('vs takes a dict of changes for each case, like [{"protocol": "1.3"}].')
    with python_spelling():
        return compare_cases(workload, options, cases, with_keys)


def compare_cases(
    subject: Any,
    options: Changes,
    others: Sequence[Changes],
    spell: Callable[[InputError], str] = str,
) -> Comparison:
    """Plan each combination of the options that are lists, then the first with each of `others`.

    A site as it is comes before them all.
    """
    files, whole = Files(), is_site(subject)
    options = dict(options) if whole else {"workload": subject, **options}
    listed = _combinations(options, others, whole)
    if whole:
        start, changes = (
            {n: v for n, v in options.items() if n not in listed[0]},
            [*filter(None, listed), *others],
        )
    else:
        start, changes = {**options, **listed[0]}, [*listed[1:], *others]
    parsed = [_parsed(change, whole) for change in changes]
    site = open_site(subject if whole else None, start, files)
    first = Plan(site)
    # Each case of one workload names the same options, so the first shows what the others changed.
    names = () if whole else dict.fromkeys(name for change in (*listed, *others) for name in change)
    cases = [case_of(_named(first, names, start), first, first, Trail())]
    for change, shown in zip(changes, parsed, strict=True):
        # A file that a change to a site names, and that cannot be read, is bad input.
        changed, trail = changed_site(site, change, files, buys=True) if whole else (site, Trail())
        try:
            plan = Plan(
                changed
                if whole
                else _changed_workload(site, start, change, change in others, files)
            )
        except InputError as error:
            cases.append(Case({**cases[0].changes, **shown}, None, str(spell(error))))
            continue
        cases.append(case_of(_named(plan, names, {**start, **change}) or shown, plan, first, trail))
    return Comparison(first.file, first.title, cases)


def _named(plan: Plan, names: Iterable[str], typed: Changes) -> dict[str, Any]:
    """Return some of a plan's inputs. A machine that was given as a model keeps that name."""
    inputs, name = plan.inputs, str(typed.get("machine") or "")
    if name and identify(name).cps:
        inputs = inputs | {"machine": name}
    return {name: inputs.get(name) for name in names}


def _combinations(options: Changes, others: Sequence[Changes], site: bool) -> list[Changes]:
    """Return each combination of the options that have several values."""
    listed = {
        name: list(itertools.islice(values, 10**6))
        for name, values in options.items()
        if isinstance(values, Iterable)
        and not isinstance(values, str)
        and getattr(values, "ndim", 1) > 0
        if not meaning(name).takes_list and not _is_over_time(name, values)
    }
    count = math.prod(map(len, listed.values())) + len(others) + bool(site and listed)
    if count < 2 or not all(listed.values()):
        raise InputError(
            Message(
                "There is nothing to compare; add a case with $vs, like protocol=1.3, or give an "
                "option such as $key_bits two values."
            )
        )
    if count > MOST_CASES:
        advice = f"give at most {MOST_CASES}" if site else f"use `zcap sweep` past {MOST_CASES}"
        raise InputError(f"{count} cases do not fit side by side; {advice}.")
    return [dict(zip(listed, each, strict=True)) for each in itertools.product(*listed.values())]


def _is_over_time(name: str, values: Any) -> bool:
    return name in SERIES_KINDS and is_series(values) and values.index.dtype.kind == "M"


def _parsed(change: Changes, site: bool) -> dict[str, Any]:
    """Refuse a change that no plan could take, and return the others as JSON holds them."""
    if not site:
        return {name: as_typed(name, value) for name, value in parse_options(change).items()}
    if len(change) > MOST_CHANGES:
        raise InputError(f"A case has {len(change)} changes; give at most {MOST_CHANGES}.")
    if fixed := next((name for name in change if name in _FIXED), None):
        raise InputError(f"{fixed} cannot change across a site; edit a copy of the file.")
    with python_spelling():
        return {name: as_typed(name, parse_option(name, value)) for name, value in change.items()}


def _changed_workload(
    site: Site, start: Changes, change: Changes, implies: bool, files: Files
) -> Site:
    """Make a change as it is written, or else with what it implies. New hardware is a purchase."""
    (old,) = site.cpcs
    try:
        changed = open_site(None, {**start, **change}, files)
    except InputError as as_written:
        parsed = parse_options(change)
        implied = old.request(old.jobs[0]).workload.implied(parsed) | old.options.implied(parsed)
        try:
            changed = open_site(None, {**start, **(implied if implies else {}), **change}, files)
        except InputError:
            raise as_written from None
    (new,) = changed.cpcs
    same = new.main_engine == old.main_engine
    return replace(changed, cpcs=[replace(new, before=old, buys_changes=True)]) if same else changed
