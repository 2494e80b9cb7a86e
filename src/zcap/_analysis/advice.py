"""What to do about the figures, and what to know about them, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from zcap._analysis import share
from zcap._analysis.arrays import highest
from zcap._analysis.baseline import cards_needed
from zcap._analysis.cards import FULL_PCT, Card, Group, mean_levels
from zcap._analysis.result import CardUse
from zcap._catalog.activity import LibicaCalls, SourceFile
from zcap._errors import Remark, either
from zcap._messages import warning
from zcap._operations import CARD_MODES
from zcap._words import NOUNS

BUSY_PCT = 70
UNEVEN_PCT = 50  # the least used card does under half as much as the most used
_UNEVEN_FROM_PCT, _UNEVEN_FROM_RATE = 10, 100  # below these, an imbalance does no harm
_DRIVER_PCT = 50
_LONG_INTERVAL_S = 3700  # RMF's own are an hour at most, and only duration reports have longer
_DAY_S = 86_400
_LISTED_DAMAGE = 10
_WHERE_TO_LOOK = "zcryptstats or a crypto report of the Postprocessor gives it."
Needs = Mapping[str, tuple[int, int]]  # by mode, the cards required, and that with spares


def noun(mode: str | None) -> str:
    """Name a card of a mode."""
    return NOUNS.get(mode or "", "card")


def readable_time(start: str | None) -> str | None:
    """Shorten an ISO 8601 time for reading."""
    return start and start[: 16 if start[17:19] == "00" else 19].replace("T", " ")


def _named(mode: str | None, numbers: Sequence[int]) -> str:
    return f"{noun(mode)}{'s' if len(numbers) > 1 else ''} {either(numbers, 'and')}"


def _one(mode: str | None) -> str:
    return f"{'an' if mode in ('accelerator', 'ep11') else 'a'} {noun(mode)}"


def _sentence(text: str, group: Group, several: bool) -> str:
    return f"On {group.use.machine}, {text}" if several else text[0].upper() + text[1:]


def advise(groups: list[Group], has_rmf: bool) -> list[Remark]:
    """Return the advice, machine by machine, the most pressing first.

    Cards are advised by the rule by which a plan orders them, at its default target and spare.
    """
    machines = list(dict.fromkeys(group.use.machine for group in groups))
    advice = []
    for machine in machines:
        own = [group for group in groups if group.use.machine == machine]
        sized = (group for group in own if group.use.mode and group.use.load and group.use.cards)
        needs = {str(group.use.mode): cards_needed(group, has_rmf) for group in sized}
        short = {
            g.use.mode for g in own if needs.get(g.use.mode or "", (0, 0))[1] > len(g.use.cards)
        }
        for check in (partial(_fullness, needs), _loss, _balance, partial(_idleness, needs, short)):
            advice += [
                Remark(code, _sentence(text, group, len(machines) > 1))
                for group in own
                for code, text in check(group)
            ]
    nothing = "The files hold no card's figures, so they cannot say how full any is."
    return advice or [Remark("no_cards", nothing)]


def _fullness(needs: Needs, group: Group) -> Iterator[tuple[str, str]]:
    use = group.use
    mode, have, (required, total) = use.mode, len(use.cards), needs.get(use.mode or "", (0, 0))
    timed = [card.use for card in group.cards if card.use.peak_pct is not None]
    top = max(timed, key=lambda use: use.peak_pct or 0, default=None)
    # Rates alone may cover a busier time than the utilization does.
    if top is None or group.method == share.BY_RATE:
        rates = [card.use.peak_rate for card in group.cards if card.use.peak_rate is not None]
        if rates:
            text = f"the busiest {noun(mode)} reached {max(rates):,.0f} requests a second, but has"
            text += " no utilization at its peak, so"
        else:
            text = f"the files only list {_named(mode, [card.number for card in group.cards])}, so"
        yield "utilization_unknown", f"{text} how full it is stays unknown. {_WHERE_TO_LOOK}"
    # A lone card that lacks only its spare is told so with its loss.
    add = total - have if total > have and (required > 1 or have > 1) else 0
    if add:
        more = _one(mode) if add == 1 else f"{add} {noun(mode)}s"
        why = f"The load needs {required} and a spare, and the machine has {have}"
        start = f"{_at_peak(top, group)}. {why}" if top else why[0].lower() + why[1:]
        capped = top and mode == "accelerator" and (top.peak_pct or 0) >= FULL_PCT
        advised = " IBM advises another accelerator where RMF shows 100." * bool(capped)
        yield "add_card", f"{start}: add {more}.{advised}{_driver(top) if top else ''}"
    elif top and not all(card.idle for card in timed):
        busy = (top.peak_pct or 0) >= BUSY_PCT
        verdict = "Busy is not full, so nothing is needed" if busy else "There is room"
        text = f"{_at_peak(top, group)}. {verdict} at today's load.{_driver(top) * busy}"
        yield "watch" if busy else "room", text


def _at_peak(top: CardUse, group: Group) -> str:
    """Say how busy the busiest card was, and how much of their throughput all of them used."""
    pct, use = top.peak_pct or 0, group.use
    when = f" at {readable_time(top.peak_start)}" if top.peak_start else ""
    text = f"{_named(use.mode, [top.card])} peaked at {pct:.1f}%{when}"
    # Rounded timers can add up to 100 where the summary is just under it.
    shown = pct if top.peak_summary_pct is None else top.peak_summary_pct
    if max(pct, shown) >= FULL_PCT:
        text += f", where RMF shows {100 if shown >= FULL_PCT else f'{shown:.1f}'}"
        if top.intervals > 1 and top.intervals_at_100:
            text += f" (in {top.intervals_at_100:,} of {top.intervals:,} intervals)"
    if use.load is None or not use.mode or not use.cards:
        return text
    about = "about" if group.method <= share.NEWER_CARD else "an estimated"
    each = f"the {noun(use.mode)}s used" if len(use.cards) > 1 else "it used"
    their = "their" if len(use.cards) > 1 else "its"
    return f"{text}, and {each} {about} {use.load / len(use.cards):.0%} of {their} real throughput"


def lpar_name(system: str | None, domain: int | None) -> str:
    """Name an LPAR, a domain, or a system's domain."""
    parts = [system, None if domain is None else f"domain {domain}"]
    return " ".join(filter(None, parts)) or "the reporting LPAR"


def _driver(use: CardUse) -> str:
    parts = [lpar for lpar in use.lpars if lpar.part_at_peak_pct is not None]
    if not parts or use.scope != "cpc":
        return ""
    top = max(parts, key=lambda lpar: lpar.part_at_peak_pct or 0)
    unreported = 100 - sum(lpar.part_at_peak_pct or 0 for lpar in parts)
    if unreported > _DRIVER_PCT:
        return f" LPARs that are not in these files drove {unreported:.0f}% of the peak."
    name = lpar_name(top.system, top.domain)
    name = name if top.system else name[0].upper() + name[1:]
    return f" {name} drove {top.part_at_peak_pct:.0f}% of the peak."


def _loss(group: Group) -> Iterator[tuple[str, str]]:
    use, after = group.use, group.use.share_after_loss_pct
    if use.survives_loss is None or len(use.idle) == len(use.cards):
        return
    if after is None:
        text = (
            f"{_named(use.mode, use.cards)} is the only one in these files: if it fails, no card "
            "of its kind takes over. Add a second for availability."
        )
        yield "no_spare", text
        return
    left = len(use.cards) - 1
    rest = "the other" if left == 1 else f"each of the other {left}"
    about = "about" if group.method <= share.NEWER_CARD else "an estimated"
    text = f"if one {noun(use.mode)} failed at the peak, {rest} would need {about} {after:.0f}%"
    text += " of its throughput"
    if not use.survives_loss:
        yield "loss_not_survived", f"{text}, so the load would not fit."
    else:
        idle = f" That counts on idle {_named(use.mode, use.idle)}." if use.idle else ""
        yield "loss_survived", f"{text}, so the load would still fit.{idle}"


def _balance(group: Group) -> Iterator[tuple[str, str]]:
    levels = mean_levels([card for card in group.installed if not card.use.idle])
    if len(levels) < 2 or group.use.mode is None:
        return
    least, most = min(levels, key=levels.__getitem__), max(levels, key=levels.__getitem__)
    timed = most.use.mean_pct is not None
    matters = (
        (most.use.peak_pct or 0) >= _UNEVEN_FROM_PCT if timed else levels[most] >= _UNEVEN_FROM_RATE
    )
    if matters and levels[least] < (1 - UNEVEN_PCT / 100) * levels[most]:
        unit = "%" if timed else " requests a second"
        text = (
            f"the {noun(group.use.mode)}s are unevenly used: card {most.number} averages "
            f"{levels[most]:,.1f}{unit} and card {least.number} {levels[least]:,.1f}{unit}. Check "
            "that every LPAR has each of them online."
        )
        yield "imbalance", text


def _idleness(needs: Needs, short: set[str | None], group: Group) -> Iterator[tuple[str, str]]:
    if not (idle := group.use.idle):
        return
    one = "one" if len(idle) > 1 else "it"
    span_s = max(card.weight.sum() for card in group.installed if card.use.idle)
    brief = span_s < _DAY_S and not any(np.isnan(card.length_s).any() for card in group.installed)
    during = f" in the {_duration(span_s)} that the files cover" if brief else ""
    text = f"{_named(group.use.mode, idle)} did next to nothing{during}."
    if group.use.mode in short:
        counted = "The count to add takes every card as working"
        yield "idle", f"{text} {counted}, so first check that every LPAR has each one online."
        return
    spared = len(group.use.cards) > needs.get(group.use.mode or "", (0, 0))[1]
    if short and group.use.mode and spared:
        wanted = either(_one(mode) for mode in CARD_MODES if mode in short)
        text += f" Switching {one} to another mode would save buying {wanted}."
    yield "idle", f"{text} Before you reuse {one}, check that no standby or rare job needs it."


def _duration(seconds: float) -> str:
    size, unit = (3600, "hours") if seconds >= 7200 else (60, "minutes")
    return f"{seconds / size:,.0f} {unit}" if seconds >= 120 else f"{seconds:.0f} seconds"


def _peak_length_s(card: Card) -> float:
    at = highest(card.level)
    return 0 if at is None else float(np.nan_to_num(card.length_s[at]))


def software_pct(calls: LibicaCalls) -> float:
    """Return the part of a function's calls that libica ran in software."""
    return 100 * calls.in_software / max(calls.in_hardware + calls.in_software, 1)


def libica_advice(counts: Sequence[LibicaCalls]) -> Iterator[Remark]:
    """Say which functions fell back to software, in each file of icastats."""
    for file in dict.fromkeys(calls.file for calls in counts):
        slow = [calls for calls in counts if calls.file == file and software_pct(calls) >= 1]
        slow.sort(key=lambda calls: -calls.in_software)
        if not slow:
            yield Remark(
                "in_hardware", f"By icastats in {file}, under 1% of each function ran in software."
            )
            continue
        parts = either((f"{software_pct(c):.0f}% of {c.function}" for c in slow), "and")
        cause = " RSA falls back when no card is online to this Linux: check with lszcrypt." * any(
            calls.function.startswith("RSA") for calls in slow
        )
        yield Remark(
            "in_software", f"By icastats in {file}, {parts} ran in software, on the CPs.{cause}"
        )


def damage_warnings(file: SourceFile) -> Iterator[Remark]:
    """Say what could not be read."""
    yield from (warning("damaged", problem=problem) for problem in file.damage)
    if file.unlisted_damage:
        yield warning("damaged.more", file=file.name, count=file.unlisted_damage)


def listed(
    warnings: Sequence[Remark], more: str = "More parts are damaged; --format json lists them."
) -> list[str]:
    """Return the warnings' messages, with `more` in place of all but the first damaged parts."""
    damage = [each.message for each in warnings if each.code == "damaged"]
    if len(damage) > _LISTED_DAMAGE:
        damage[_LISTED_DAMAGE:] = [more]
    return [*damage, *(each.message for each in warnings if each.code != "damaged")]


def file_warnings(files: Sequence[SourceFile]) -> Iterator[Remark]:
    for file in files:
        if not file.rows:
            yield warning("unused_file", problem=file.no_data())
        if file.emulated:
            yield warning("emulated", names=[file.name])
        yield from damage_warnings(file)


def coverage_warnings(groups: list[Group]) -> Iterator[Remark]:
    """Say where the files show less than the whole of a machine's cards."""
    machines: dict[str, list[Card]] = {}
    for group in groups:
        machines.setdefault(group.use.machine, []).extend(group.cards)
    installed = {card for group in groups for card in group.installed}
    for machine, cards in machines.items():
        last = max(card.slots[-1] for card in cards)
        length = _duration(max(map(_peak_length_s, cards)))
        for case, found in {
            "partial_records.lpar": [card for card in cards if not card.whole.all()],
            "partial_records.long": [c for c in cards if _peak_length_s(c) > _LONG_INTERVAL_S],
            "partial_records.end": [c for c in cards if c in installed and c.slots[-1] < last],
            "partial_records.mode": [card for card in cards if card.use.mode is None],
        }.items():
            if numbers := sorted({card.number for card in found}):
                yield warning(case, cards=_named(None, numbers), machine=machine, length=length)
