"""An analysis as a document."""

import math
from collections.abc import Iterator

import numpy as np

from zcap._analysis.advice import listed, lpar_name, noun, readable_time, software_pct
from zcap._analysis.cards import Card
from zcap._analysis.findings import Findings
from zcap._analysis.result import CardUse, ModeUse
from zcap._analysis.share import measured_accelerator
from zcap._errors import either
from zcap._reports.document import Block, Bullets, Document, Heading, Table, number
from zcap._words import counted

_LISTED_LPARS = 3


def analysis_document(findings: Findings) -> Document:
    """Lay out each machine's cards, then the warnings, and last the advice."""
    kinds = dict.fromkeys(kind for file in findings.files if file.rows for kind in file.kinds)
    blocks: list[Block] = []
    for machine in dict.fromkeys(card.use.machine for card in findings.cards):
        cards = [card for card in findings.cards if card.use.machine == machine]
        modes = [group.use for group in findings.groups if group.use.machine == machine]
        blocks += _machine_blocks(cards, modes)
    blocks += _service_blocks(findings)
    blocks += _libica_blocks(findings)
    blocks += [
        Heading("How to read this"),
        Bullets([f"The figures come from {either(kinds, 'and')}.", *_legend(findings.cards)]),
    ]
    if findings.warnings:
        blocks += [Heading("Warnings"), Bullets(listed(findings.warnings))]
    return [*blocks, Heading("Advice"), Bullets([notice.message for notice in findings.advice])]


def _pct(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def _share(use: CardUse) -> str:
    if use.share_pct is None and use.idle:
        return "<1"
    if use.share_pct is None:
        return "-" if use.share_high_pct is None else f"<{math.ceil(use.share_high_pct)}"
    low, high = f"{use.share_pct:.0f}", f"{use.share_high_pct or 0:.0f}"
    return low if low == high else f"{low}-{high}"


def _machine_blocks(cards: list[Card], modes: list[ModeUse]) -> Iterator[Block]:
    uses = [card.use for card in cards]
    rows = cards[0].rows
    leads = np.concatenate([card.leads for card in cards])
    leads = leads[np.unique(rows.slot[leads], return_index=True)[1]]
    dated = leads[rows.table.start_s[leads] >= 0]
    period = counted(len(leads), "interval")
    if len(dated):
        first, last = (readable_time(rows.start(row)) for row in dated[[0, -1]])
        period += f" from {first}" + (f" to {last}" if last != first else "")
    owner = "CPC " if rows.machines[cards[0].machine].cpc else ""
    measured = any(use.peak_rate is not None or use.peak_pct is not None for use in uses)
    yield Heading(f"Cards of {owner}{uses[0].machine}" + f": {period}" * measured)
    if timed := [use for use in uses if use.peak_pct is not None]:
        yield Table(
            ["Card", "Type", "Mean%", "P95%", "Peak%", "RMF shows", "Share%", "Peak at"],
            [
                [
                    *(use.card, use.type),
                    *map(_pct, (use.mean_pct, use.p95_pct, use.peak_pct, use.peak_summary_pct)),
                    *(_share(use), None if use.idle else readable_time(use.peak_start)),
                ]
                for use in timed
            ],
        )
    if rated := [use for use in uses if use.peak_pct is None and use.peak_rate is not None]:
        yield Table(
            ["Card", "Type", "Mean/s", "P95/s", "Peak/s", "Most waiting", "Peak at"],
            [
                [
                    *(use.card, use.type, use.mean_rate, use.p95_rate, use.peak_rate),
                    *(use.peak_backlog, readable_time(use.peak_start)),
                ]
                for use in rated
            ],
        )
    if unmeasured := [use for use in uses if use.peak_pct is None and use.peak_rate is None]:
        yield Table(
            ["Card", "Type", "Mode", "Load"],
            [[use.card, use.type, use.mode and noun(use.mode), "unknown"] for use in unmeasured],
        )
    yield from _function_blocks(uses)
    if drivers := [[use.card, use.peak_rate, _lpars(use)] for use in uses if _lpars(use)]:
        yield Heading("Who drives each card, over the whole period")
        yield Table(["Card", "Peak/s", "Part of its work"], drivers)
    if judged := [mode for mode in modes if mode.mode and mode.cards]:
        yield Heading("Each mode at its peak")
        yield Table(
            ["Mode", "Cards", "Load in cards", "Imbalance%", "Survives a loss"],
            [
                [
                    noun(use.mode),
                    len(use.cards),
                    _load(use),
                    _pct(use.imbalance_pct),
                    _survival(use),
                ]
                for use in judged
            ],
        )


def _function_blocks(uses: list[CardUse]) -> Iterator[Block]:
    rows = [
        [use.card, part.function.upper().replace("-", " "), *figures]
        for use in uses
        for part in use.functions
        if part.mean_rate
        for figures in [
            (part.mean_rate, _pct(part.mean_pct), part.rate_at_peak, _pct(part.pct_at_peak))
        ]
    ]
    if rows:
        yield Heading("Functions in use")
        yield Table(["Card", "Function", "Mean/s", "Mean%", "At peak/s", "At peak%"], rows)


def _lpars(use: CardUse) -> str:
    known = [lpar for lpar in use.lpars if lpar.part_pct is not None]
    if not known or use.scope != "cpc":
        return ""
    first = known[:_LISTED_LPARS]
    parts = [f"{lpar_name(lpar.system, lpar.domain)} {lpar.part_pct:.0f}%" for lpar in first]
    rest = 100 - sum(lpar.part_pct or 0 for lpar in first)
    return ", ".join([*parts, f"others {rest:.0f}%"] if rest >= 1 else parts)


def _load(use: ModeUse) -> str:
    if use.load is None:
        return "unknown"
    low, high = f"{use.load_low or 0:.2f}", f"{use.load_high or 0:.2f}"
    return f"{low if low == high else f'{low} to {high}'}, {use.basis}"


def _survival(use: ModeUse) -> str:
    if use.survives_loss is None:
        return "-"
    doubtful = use.basis == "assumed" and len(use.cards) > 1
    return "yes" if use.survives_loss else "perhaps not" if doubtful else "no"


def _service_blocks(findings: Findings) -> Iterator[Block]:
    rows = [
        [use.system, use.service, use.mean_rate, use.peak_rate, number(use.mean_bytes, 4)]
        for use in findings.services
        if use.peak_rate
    ]
    if rows:
        yield Heading("ICSF services in use")
        yield Table(["System", "Service", "Mean/s", "Peak/s", "Bytes a call"], rows)


def _libica_blocks(findings: Findings) -> Iterator[Block]:
    rows = [
        [calls.function, calls.in_hardware, calls.in_software, _pct(software_pct(calls))]
        for calls in findings.libica
        if calls.in_hardware or calls.in_software
    ]
    if rows:
        yield Heading("Calls to libica since its counters were reset")
        yield Table(["Function", "In hardware", "In software", "Software%"], rows)


def _legend(cards: list[Card]) -> Iterator[str]:
    uses = [card.use for card in cards if card.use.peak_pct is not None]
    if uses:
        yield (
            "Mean, P95 and Peak add up a card's busy timers, so they can pass 100; RMF caps its "
            "summary there. Share is the highest part of the card's real throughput in use."
        )
    if any(use.share_pct is not None for use in uses):
        measured = measured_accelerator()
        scaled = {use.type or "?" for use in uses if use.share_basis == "scaled"}
        yield (
            "An accelerator's share is an estimate: each function's rate over the rate that IBM "
            f"measured on a {measured}."
            + (f" For {either(sorted(scaled), 'and')} it is scaled." if scaled else "")
        )
    if any(use.share_pct is None and not use.idle for use in uses):
        yield (
            "Where the files do not say which operations ran, the share is unknown: < gives the "
            "busy time, which is the most it can be."
        )
    if any(card.use.peak_pct is None and card.use.peak_rate is not None for card in cards):
        yield (
            "Where there are only rates, the load takes each request as an RSA-2048 private-key "
            "operation, and its range covers other RSA operations."
        )
