"""The load of one mode's cards, interval by interval, for a plan to build on."""

from collections.abc import Callable

import numpy as np

from zcap._analysis import share
from zcap._analysis.arrays import Floats
from zcap._analysis.cards import Group
from zcap._catalog import activity as a
from zcap._inputs.baseline import Baseline, Figure, ModeBaseline
from zcap._inputs.site import UNNAMED, Cpc, Site
from zcap._inputs.site_options import SiteOptions
from zcap._models import rmf
from zcap._models.series import Series
from zcap._sizing.counting import at
from zcap._sizing.flows import Clock
from zcap._sizing.hardware import given_hardware
from zcap._sizing.needs import need_of
from zcap._sizing.scenarios import usual

_SHORTEST_STEP_S, _MOST_STEPS = 60, 200_000  # finer records keep the highest in each step


def mode_baseline(group: Group, source: str) -> ModeBaseline:
    use = group.use
    if use.load is None:
        return ModeBaseline(use.cards)
    slots = np.unique(np.concatenate([card.slots for card in group.cards]))
    load, low, high, known, expected, unseen = np.zeros((6, len(slots)))
    requests: dict[str, Floats] = {}
    for card in group.cards:
        shares, own = card.rows.shares, np.searchsorted(slots, card.slots)
        figures = [card.total(each) for each in (shares.load, shares.low, shares.high)]
        for total, figure in zip((load, low, high), figures, strict=True):
            total[own] += np.nan_to_num(figure)
        # Other LPARs may fill a card of which there are only some LPARs' rows.
        unseen[own] += np.where(card.whole, 0, np.fmax(1 - figures[2], 0))
        if card in group.installed and not card.use.idle:
            known[own] += ~np.isnan(figures[0])
            expected[own[0] :] += 1
        by_function = ~np.isnan(card.total(shares.estimate))
        timers = {"total": np.where(by_function, 0, card.pct)}
        for index, name in enumerate(a.FUNCTIONS[a.ACCELERATOR]):
            timers[name] = np.where(
                by_function, card.total(card.rows.table.function_pct[:, index]), 0
            )
        for name, pct in timers.items():
            if np.any(pct > 0):
                requests.setdefault(name, np.zeros(len(slots)))[own] += rmf.requests_behind(
                    np.nan_to_num(pct)
                )
    # A card with no figure in an interval is taken to be as busy as the others.
    missing = expected - known
    load *= 1 + missing / np.maximum(len(use.cards) - missing, 1)
    high = np.maximum(high + missing + unseen, load)
    top = int(load.argmax())
    over_time = _over_time(group, slots, top, (known > 0) | (load > 0) | (expected == 0), source)
    return ModeBaseline(
        use.cards,
        use.idle,
        (over_time(load), over_time(low), over_time(high)),
        "assumed" if missing[top] or unseen[top] else use.basis or "assumed",
        use.peak_start,
        {name: over_time(counts) for name, counts in requests.items()},
        group.method == share.BY_BUSY_TIME,
    )


def _over_time(
    group: Group, slots: np.ndarray, top: int, given: np.ndarray, source: str
) -> Callable[[Floats], Figure]:
    """Return what turns a figure for each slot into a series, or with no dates into its peak's."""
    start_s, offset_s, length_s = np.zeros((3, len(slots)))
    for card in group.cards:
        own = np.searchsorted(slots, card.slots)
        start_s[own], length_s[own] = card.start_s, card.length_s
        offset_s[own] = card.rows.table.utc_offset_s[card.leads]
    if len(slots) == 1 or (start_s < 0).any():
        return lambda values: float(values[top])
    zoned = not np.isnan(offset_s).any()
    start_s = start_s - offset_s if zoned else start_s
    step_s = _SHORTEST_STEP_S * max(
        round(float(np.median(np.nan_to_num(length_s))) / _SHORTEST_STEP_S), 1
    )
    step_s *= int(np.ptp(start_s) / step_s / _MOST_STEPS) + 1
    steps = np.floor((start_s - start_s.min()) / step_s + 0.25)
    taken, firsts, places = np.unique(steps, return_index=True, return_inverse=True)
    stamps_s = start_s.min() + taken * step_s

    def series(values: Floats) -> Series:
        highest = np.full(len(taken), np.nan)
        np.fmax.at(highest, places[given], values[given])
        offsets = offset_s[firsts] if zoned else None
        return Series(source, stamps_s, offsets, float(step_s), highest, float(values.max()))

    return series


def cards_needed(group: Group, has_rmf: bool) -> tuple[int, int]:
    """Return the cards that a plan would require for this load alone, and that with spares."""
    mode = str(group.use.mode)
    baseline = Baseline({mode: mode_baseline(group, "the records")}, "the records")
    cpc = Cpc(UNNAMED, {} if has_rmf else {"card_rule": "throughput"}, [], baseline=baseline)
    site = Site([cpc], SiteOptions.of({}))
    need = need_of(usual(site, cpc, Clock(site.timeline), site.months), given_hardware(cpc))
    return at(need.required[mode]), at(need.total(mode))
