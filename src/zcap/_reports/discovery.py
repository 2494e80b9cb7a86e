"""What `zcap discover` prints."""

from collections.abc import Iterator, Sequence

from zcap._analysis.advice import listed
from zcap._discovery.cards import CRT_RATES
from zcap._discovery.history import added
from zcap._discovery.origins import local_time, readable, volume
from zcap._discovery.records import suite
from zcap._discovery.result import CARD_KEYS, Machine, Site, Workload, given, recorded
from zcap._errors import either
from zcap._reports.document import Block, Bullets, Document, Heading, Paragraph, Table, number
from zcap._words import counted


def discovery_document(site: Site, saved_as: str | None = None) -> Document:
    """Lead with each machine and its workloads. `saved_as` is the site file, if one is written."""
    blocks = [block for machine in site.machines for block in _machine(site, machine)]
    if site.left_out:
        blocks.insert(0, Paragraph(f"NOT SIZED, so in no plan: {site.left_out}. See below."))
    tables = [table for table in site.tables if isinstance(table, Machine) or table.existing]
    guesses = (setting.assumed for table in tables for setting in table.settings.values())
    if assumed := list(dict.fromkeys(filter(None, guesses))):
        blocks += [Heading("Assumed"), Bullets(assumed)]
    if site.unsized:
        rows = [
            [entry.name, entry.reason, entry.connections, volume(entry.bytes)]
            for entry in site.unsized
        ]
        titles = ["Work", "Why", "Connections", "Traffic"]
        blocks += [Heading("Not sized, over all of the records"), Table(titles, rows)]
    if site.warnings:
        blocks += [Heading("Warnings"), Bullets(listed(site.warnings))]
    step = "To size this, write a site file with --output site.toml, and run `zcap plan site.toml`."
    if saved_as:
        step = f"Check what is assumed in {saved_as}, and run `zcap plan {saved_as}`."
    return [*blocks, Heading("Next"), Paragraph(step)]


def _machine(site: Site, machine: Machine) -> Iterator[Block]:
    settings = machine.settings
    facts = [f"model {machine.model}" if machine.model else "model unknown"]
    if (msu := given(settings, "current_msu")) is not None:
        facts.append(f"up to {number(msu)} MSU in use")
    if ifls := given(settings, "cps"):
        facts.append(f"Linux on {counted(ifls, 'ifl')}")
    counts = {mode: recorded(settings, key) for mode, key in CARD_KEYS.items()}
    facts += [counted(count, mode) for mode, count in counts.items() if count]
    yield Heading(f"{machine.name}: {', '.join(facts)}")
    own = [workload for workload in site.workloads if workload.cpc == machine.name]
    if running := [workload for workload in own if workload.existing]:
        yield Paragraph(_summary(site, running))
        yield _table(running)
        if any(setting.assumed for w in running for setting in w.settings.values()):
            yield Paragraph("Each figure is that workload's own peak. ? marks what is assumed.")
    else:
        yield Paragraph("No TLS work that zcap can size was found on it.")
    if plain := [w for w in own if not w.existing and w.kind == "mq-channel"]:
        yield Heading("MQ channels with no TLS, which the site file can size as if they had it")
        titles = ["Channel", "Messages/s", "Traffic/s", "All starts", "All messages", "All traffic"]
        rows = [
            [
                *(w.name, w.settings["rate"].value, volume(w.bytes_per_sec or 0)),
                *(w.totals["connections"], w.totals["messages"], volume(w.totals["bytes"])),
            ]
            for w in plain
        ]
        yield Table(titles, rows)
    checks = [check for check in site.checks if check.cpc == machine.name]
    if checks and running[0].source != CRT_RATES:  # which would only check themselves
        yield Heading("Card load, in cards' worth of throughput")
        rows = [
            [
                *(check.mode, f"{check.predicted_load:.2f}", f"{check.measured_load:.2f}"),
                readable(check.measured_start),
            ]
            for check in checks
        ]
        when = "then" if all(check.same_interval for check in checks) else "at their own peaks"
        yield Table(["Mode", "Predicted", "Measured", "Cards' peak"], rows)
        yield Paragraph(
            f"Predicted is what the workloads should put on the cards {when}. More measured is "
            "other work; much less means that zcap overstates their need."
        )


def _summary(site: Site, workloads: Sequence[Workload]) -> str:
    rates = [(workload.kind, workload.settings["rate"].series) for workload in workloads]
    figures = {
        "{} TLS connections a second": [series for kind, series in rates if kind == "tls"],
        "{} MQ messages a second": [series for kind, series in rates if kind != "tls"],
        "{} a second": [workload.traffic for workload in workloads],
    }
    peaks = []
    for words, parts in figures.items():
        if any(parts) and (peak := added([*filter(None, parts)]).peak).value:
            most = volume(peak.value) if words == "{} a second" else number(peak.value)
            peaks.append(f"{words.format(most)} at {readable(local_time(peak.start_s, site.zone))}")
    found = f"The files show {counted(len(workloads), 'workload')}."
    return f"{found} The load peaks with {either(peaks, 'and')}." if peaks else found


def _table(workloads: Sequence[Workload]) -> Table:
    def shown(workload: Workload, key: str, text: str = "{}") -> str:
        setting = workload.settings.get(key)
        return text.format(setting.value) + "?" * bool(setting.assumed) if setting else "-"

    def cipher(workload: Workload) -> str:
        row = suite(recorded(workload.settings, "cipher"))
        return f"{row['key_exchange']} {row['operation']}".upper() if row else "?"

    rows = [
        [
            w.name,
            w.settings["rate"].value,
            "?" if w.bytes_per_sec is None else volume(w.bytes_per_sec),
            shown(w, "protocol"),
            cipher(w),
            f"{w.settings['key_type'].value.upper()} {shown(w, 'key_bits')}",
            shown(w, "resumption", "{:.0%}"),
        ]
        for w in workloads
    ]
    return Table(["Workload", "Peak/s", "Traffic/s", "TLS", "Cipher", "Key", "Resumed"], rows)
