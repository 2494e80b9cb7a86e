"""From all that the readers found to a site."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from zcap._analysis.findings import Findings
from zcap._discovery import records as r
from zcap._discovery.cards import CardLoad, card_reports, checks, handshakes
from zcap._discovery.clocks import Zone
from zcap._discovery.equipment import describe
from zcap._discovery.hosts import LINUX, find_hosts
from zcap._discovery.loads import Loads
from zcap._discovery.options import Refusal, as_shown
from zcap._discovery.origins import Origins, volume
from zcap._discovery.repeats import count_once
from zcap._discovery.result import File, Setting, Site, Workload
from zcap._discovery.workloads import Workloads
from zcap._errors import Remark
from zcap._messages import warning
from zcap._words import counted

_UNPROVEN = {
    r.ZERT_SUMMARY: "zERT",
    r.ZERT_DETAIL: "zERT",
    r.CPU_RECORD: r.CPU_RECORD,
    "SMF 70-2": "SMF 70-2",
}


def survey(
    records: r.Records,
    findings: Findings | None,
    files: list[File],
    paths: Sequence[str],
    refusal: Refusal,
    card_load: CardLoad,
) -> Site:
    """Build the site. `findings` is the analysis of the card reports, if there are any."""
    origins, flows = Origins(paths, [file.name for file in files]), list(records.flows)
    serials = {seen.serial for seen in records.sightings if seen.serial}
    reports = card_reports(findings, serials) if findings else []
    hosts = find_hosts(records, reports, records.warnings)
    homes = {system: host for host in hosts for system in host.systems}
    zones = {system: homes[system or LINUX].zone(system) for system in {f.system for f in flows}}
    loads = Loads(count_once(records, zones), records.window_s)
    keyed = as_shown(flows, loads.opened.tolist())
    zone = hosts[0].zone() if hosts else Zone({})
    site = Site(files, zone, records.warnings)
    for host in hosts:
        members = [n for n in loads.present if homes[flows[n].system or LINUX] is host]
        on_linux = host.is_linux and all(flows[number].source in r.LOGS for number in members)
        machine = describe(host, on_linux, origins, refusal)
        own = Workloads(machine, members, loads, keyed, zones, origins, refusal)
        found = list(own.sized())
        for workload in found:
            if (system := workload.lpar or LINUX) in host.guessed and workload.existing:
                runner = "the web servers" if system == LINUX else system
                why = f"No file says which machine runs {runner}, so {host.name} is assumed."
                workload.settings["cpc"] = Setting(None, assumed=why)
        if host.reports and not any(workload.existing for workload in found):
            found[:0] = handshakes(host.reports, host.name, origins, host.zone())
        running = [workload for workload in found if workload.existing and not workload.is_idle]
        on_ifls = running and all("platform" in workload.settings for workload in running)
        if on_ifls and (msu := machine.settings.get("current_msu")):
            lack = "all of the work here is on IFLs, which use no MSU"
            machine.settings["current_msu"] = replace(msu, switched_off=lack, assumed="")
        # Only clear keys use accelerators.
        measured = host.reports.measured if host.reports else []
        if not (on_linux or any(g.use.mode == "accelerator" and g.use.load for g in measured)):
            why = "No record shows whether private keys are secure, so they are taken as clear."
            machine.settings["key_mode"] = Setting(None, assumed=why)
        if host.reports and running:
            site.checks += checks(host.reports, machine, running, host.zone(), card_load)
        site.machines.append(machine)
        site.workloads += found
        site.unsized += own.unsized()
    if not zone.known and all(machine.is_linux for machine in site.machines):
        site.zone = Zone({0: 0}) if flows and all(f.source in r.IN_UTC for f in flows) else zone
    _name_apart(site.workloads)
    site.warnings += [*_of_workloads(site), *_of_unsized(site), *_of_proof(site)]
    return site


def _name_apart(workloads: Sequence[Workload]) -> None:
    """Add to a shared name the words in which its workloads differ."""
    namesakes: dict[str, list[Workload]] = {}
    for workload in workloads:
        namesakes.setdefault(workload.name.casefold(), []).append(workload)
    for group in namesakes.values():
        words = [(workload.cpc, *workload.qualifiers) for workload in group]
        told: list[tuple[str, ...]] = [()] * len(group)
        for place in range(max(map(len, words))):
            longer = [
                (*said, *own[place : place + 1]) for said, own in zip(told, words, strict=True)
            ]
            if len(set(longer)) > len(set(told)):
                told = longer
        for workload, said in zip(group, told, strict=True):
            workload.name = " ".join(filter(None, [workload.name, *dict.fromkeys(said)]))
    used: Counter[str] = Counter()
    for workload in workloads:
        used[workload.name.casefold()] += 1
        if (count := used[workload.name.casefold()]) > 1:
            workload.name += f" ({count})"


def _of_workloads(site: Site) -> Iterator[Remark]:
    if not any(workload.existing and not workload.is_idle for workload in site.workloads):
        instead = "a placeholder for you to replace"
        if any(not workload.is_idle for workload in site.workloads):
            instead = "its plain MQ channels, as if they had TLS"
        sources = "zERT's records, MQ's channel accounting or a web server's log"
        if all(machine.is_linux for machine in site.machines):
            sources = "a web server's log"
        yield warning("not_sized.nothing", instead=instead, sources=sources)


def _of_unsized(site: Site) -> Iterator[Remark]:
    sums = []
    for reason in r.distinct(entry.reason for entry in site.unsized if entry.reason != r.PLAIN):
        entries = [entry for entry in site.unsized if entry.reason == reason]
        opened, size = sum(e.connections for e in entries), sum(e.bytes for e in entries)
        sums.append(f"{reason} ({counted(opened, 'connection')}, {volume(size)})")
    if sums:
        yield warning("not_sized", work=sums)


def _of_proof(site: Site) -> Iterator[Remark]:
    """Say which of the readers that were used have never met real bytes."""
    kinds = r.distinct(_UNPROVEN.get(kind) for file in site.files for kind in file.kinds)
    if any(w.source == r.MQ_CHANNELS and w.existing for w in site.workloads):
        kinds.append("MQ's ciphers")
    if kinds:
        yield warning("unverified_format", kinds=kinds)
