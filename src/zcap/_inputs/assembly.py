"""From parsed options to a workload, a machine, or the site of one workload."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from zcap._catalog.machines import generations, machine
from zcap._catalog.measurement import Measurement
from zcap._errors import either
from zcap._inputs.baseline import Baseline
from zcap._inputs.keys import MACHINE_KEYS, SERIES_KINDS, SITE_KEYS, Unread
from zcap._inputs.site import UNNAMED, Cpc, Job, Site
from zcap._inputs.site_options import MOST_YEARS, SiteOptions
from zcap._models.scaling import card_generation
from zcap._models.series import Series
from zcap._words import NOUNS
from zcap._workloads.options import OptionError, gathering, refusal, refuse

Options = Mapping[str, Any]


class Files(Protocol):
    """Reads what options name. `given` has the `encoding`, if any."""

    def profile(self, given: Options) -> Sequence[Measurement]: ...
    def baseline(self, given: Options) -> Baseline | None: ...
    def series(self, name: str, given: Options) -> Series: ...


def with_series(given: Options, files: Files, shared: Options) -> dict[str, Any]:
    """Read each series that the options name. `shared` may say how."""
    unread = (name for name in SERIES_KINDS if isinstance(given.get(name), Unread))
    return {**given, **{name: files.series(name, {**shared, **given}) for name in unread}}


def site_of(given: Options, files: Files, idle: bool = False) -> Site:
    """Return the site of one workload. Raises OptionError with every conflict."""
    given = with_series(given, files, {})
    of_machine = {name: value for name, value in given.items() if name in (*MACHINE_KEYS, "cpc")}
    own = {name: value for name, value in given.items() if name not in (*of_machine, *SITE_KEYS)}
    job = Job({"name": given.get("workload", ""), **own}, idle=idle)
    cpc = fitting_its_cards(
        Cpc(UNNAMED, of_machine, [job], (), files.profile(given), files.baseline(given))
    )
    site = Site([cpc], SiteOptions.of(given))
    mistakes: list[tuple[str, str]] = []
    with gathering(mistakes):
        check_job(site, cpc, job)
    with gathering(mistakes):
        check_cpc(cpc)
    if mistakes:
        raise OptionError(list(dict.fromkeys(mistakes)))
    workload = cpc.request(job).workload
    refuse(
        *(
            (name in given, name, f"${name} needs another machine or workload; use a site file.")
            for name in ("failover_to", "replaces")
        ),
        (
            cpc.main_engine != workload.engine,
            "current_msu",
            f"$current_msu does not apply, as {NOUNS[workload.engine]}s have no MSU rating; leave "
            f"it out{', and give $current_ifls' * (workload.engine == 'ifl')}.",
        ),
        (
            cpc.options.smt != 1 and workload.engine == "cp",
            "smt",
            "$smt is for IFLs and zIIPs, as a CP runs one thread; leave it out.",
        ),
        (
            cpc.options.hypervisor != "lpar" and workload.platform != "linux",
            "hypervisor",
            "$hypervisor is for Linux; add $platform linux, or leave it out.",
        ),
    )
    return site


def holds(name: str, baseline: Baseline) -> bool:
    """Tell whether a machine can hold the cards of a baseline."""
    return baseline.generations <= set(map(card_generation, machine(name).cards))


def fitting_its_cards(cpc: Cpc) -> Cpc:
    """Where no machine is named, take one that can hold the baseline's cards."""
    if "machine" in cpc.given or not cpc.baseline or holds(cpc.options.machine, cpc.baseline):
        return cpc
    name = next((name for name in generations() if holds(name, cpc.baseline)), None)
    if name is None:
        return cpc
    reason = f"No machine is named, so it is a {name}, the oldest that holds the baseline's cards."
    given, assumed = {**cpc.given, "machine": name}, {**cpc.assumed, "machine": reason}
    return replace(cpc, given=given, assumed=assumed)


def check_cpc(cpc: Cpc) -> None:
    """Raise OptionError unless a machine's options agree."""
    options, baseline = cpc.options, cpc.baseline
    options.check(cpc.main_engine)
    newest = card_generation(options.facts.card)
    if baseline and newest and max(baseline.generations, default=0) > newest and not cpc.before:
        able = [name for name in generations() if holds(name, baseline)] or ["a later machine"]
        raise refusal(
            "machine",
            f"$machine {options.machine} cannot hold the CEX{max(baseline.generations)} cards of "
            f"the $baseline; name the machine that they are in: {either(able)}.",
        )


def check_job(site: Site, cpc: Cpc, job: Job) -> None:
    """Raise OptionError unless a workload's options agree."""
    keys, rate = job.keys, cpc.request(job).workload.rate
    horizon = MOST_YEARS if site.keys.years is None else site.keys.years
    refuse(
        (
            keys.storm_rate is not None and keys.storm_rate < (rate or 0),
            "storm_rate",
            "$storm_rate is below $rate; give the whole rate during a storm.",
        ),
        (
            keys.starts and not site.keys.start,
            "starts",
            "$starts needs the site's $start, the month of today's rates; give that too.",
        ),
        (
            keys.existing and site.first_month(job),
            "starts",
            "$starts is later than $start, but the workload is $existing; leave one out.",
        ),
        (
            site.first_month(job) > 12 * horizon,
            "starts",
            f"$starts is past the horizon of {horizon} years; raise $years.",
        ),
    )
