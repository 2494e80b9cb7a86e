"""`zcap.plan`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib import resources
from typing import Any

from zcap._api.context import Files, python_spelling
from zcap._errors import InputError, Message, either
from zcap._inputs.assembly import site_of
from zcap._inputs.keys import MACHINE_KEYS, RATES, help_of, option_names, owners, parse_options
from zcap._inputs.site import Site
from zcap._results.plan import Plan

# These say what the site is, and how to read it. Any other option is a change to it.
DESCRIBING = ("workload", "baseline", "cpc", "encoding", "series_per")
# A file may leave these for an option to give.
_COMPLETING = (*MACHINE_KEYS, *RATES, "operation", "bytes", "start")


def plan(workload: Any = None, **options: Any) -> Plan:
    """Size a workload, as in `plan("tls", rate=15_000)`, or a site, as in `plan("site.toml")`.

    A workload is "tls", "mq-channel", "mq-ams", "dataset" or "operation". An option is a number,
    or text as on the command line: `key_bits=4096`, `resumption="80%"`. A rate may be a pandas
    Series over time. None leaves an option at its default, so `plan(**earlier.inputs)` gives the
    same plan again.

    A site is a file (TOML, CSV or xlsx), a dict with a TOML file's keys, a DataFrame with a
    table's columns, or the result of `zcap.discover`. Each option is then a change to all of it.

    Raises InputError for bad input. A plan that cannot be met is returned with `feasible` False.

    Options:
    """
    with python_spelling():
        return Plan(open_site(workload, options, Files()))


plan.__doc__ = (plan.__doc__ or "").rstrip() + "".join(
    f"\n        {name}: {help_of(name)}" for name in option_names()[1:]
)


def is_site(subject: Any) -> bool:
    """Tell a site from the name of a workload, or from a list of those."""
    if isinstance(subject, str):
        return "." in subject
    return (
        isinstance(subject, os.PathLike | Mapping)
        or hasattr(subject, "columns")
        or hasattr(subject, "site_keys")
    )


def open_site(subject: Any, options: Mapping[str, Any], files: Files) -> Site:
    """Read and check a site, or make one of a workload. Errors spell options as flags."""
    if not is_site(subject):
        return site_of(parse_options({"workload": subject, **options}), files)
    from zcap._inputs.changes import changed_site
    from zcap._inputs.layout import lay_out
    from zcap._readers.site import read_site

    given = parse_options(options)
    file = read_site(subject, given.get("encoding"))
    sections = (file.top, *file.machines, *file.workloads)
    written = {key for section in sections for key in section.values}
    defaults = {
        name: value
        for name, value in given.items()
        if name in DESCRIBING
        or (
            name in _COMPLETING
            and name not in (written if name in MACHINE_KEYS else file.top.values)
        )
    }
    replaced = given.keys() & {"baseline", "encoding", "series_per"}
    top, machines, workloads = (
        [
            replace(each, values={k: v for k, v in each.values.items() if k not in replaced})
            for each in some
        ]
        for some in ([file.top], file.machines, file.workloads)
    )
    site = lay_out(
        replace(file, top=top[0], machines=machines, workloads=workloads), defaults, files
    )
    if not (changes := {name: options[name] for name in given if name not in DESCRIBING}):
        return site
    kinds = {job.given["workload"] for job in site.jobs}
    for name in changes:
        if owners(name) and kinds.isdisjoint(owners(name)):
            advice = f"it is for {either(owners(name))} workloads only; leave it out."
            raise InputError(Message(f"${name} has no effect, as {advice}"))
    site, trail = changed_site(site, changes, files)
    for each in (each for each in trail.untouched if each.refused):
        subject = each.workload or each.cpc
        raise InputError(
            Message(f"${each.option} cannot apply to {{}}: {{}}", subject, each.reason)
        )
    return site


def example_site() -> str:
    """Return a commented site file that plans as it stands."""
    return resources.files("zcap._readers").joinpath("site-example.toml").read_text("utf-8")
