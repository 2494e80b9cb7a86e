"""Adapters laid out over Crypto Express features, which are what is bought and fail as one.

Each adapter takes its own mode, so any pairing costs the same. A mode can therefore keep its
adapters on separate features if it has no more of them than there are features.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zcap._catalog.machines import Machine
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES

Counts = Mapping[str, int]
Modes = tuple[str, ...]  # of one feature's adapters

_MOST_LISTED = 1000  # an order past this is for many machines, and is not listed one by one
# Both are often quoted, but with no source, so they hold only where that costs no adapter.
_LEAST_FEATURES, _MOST_ONE_ADAPTER = 2, 16


@dataclass(frozen=True)
class Switch:
    """An adapter to reconfigure. Only a baseline gives its number."""

    card: int | None
    from_mode: str
    to_mode: str


def switches_for(cpc: Cpc, installed: Counts, wanted: Counts) -> list[Switch]:
    """Return the adapters that their own mode can do without, for modes that are short.

    Of a baseline's cards, only those that are idle can be switched.
    """
    short = Counter(wanted) - Counter(installed)
    switches = []
    for mode, surplus in (Counter(installed) - Counter(wanted)).items():
        found = cpc.baseline.modes.get(mode) if cpc.baseline else None
        unlisted = installed[mode] - (len(found.cards) if found else 0)
        free = [*(found.idle if found else ()), *[None] * min(unlisted, short.total())]
        for card, to_mode in zip(free[:surplus], list(short.elements()), strict=False):
            switches.append(Switch(card, mode, to_mode))
            short[to_mode] -= 1
    return switches


def after(switches: Sequence[Switch], installed: Counts) -> dict[str, int]:
    counts = Counter(installed)
    counts.subtract(switch.from_mode for switch in switches)
    counts.update(switch.to_mode for switch in switches)
    return {mode: counts[mode] for mode in CARD_MODES}


class Layout(NamedTuple):
    features: list[Modes]  # to buy
    per_feature: dict[str, int]  # 2 for each mode that has two adapters on some feature


def lay_out(
    facts: Machine,
    have: Counts,
    known: Sequence[str] | None,
    totals: Counts,
    kept: Counts,
    surviving: Counts,
) -> Layout:
    """Return the fewest features that take a machine from what it has to `totals`.

    The loss of a feature should leave each mode `kept` adapters, and must leave it `surviving`.
    Installed features that are not `known` are taken to keep each mode's adapters apart.
    """
    added = +Counter({mode: totals[mode] - have[mode] for mode in CARD_MODES})
    adapters, owned = added.total(), sum(have.values()) if known is None else len(known)

    def apart(leaving: Counts) -> int:
        """Return the new features that keep apart each mode which can lose one, but not two."""
        tight = (mode for mode in CARD_MODES if totals[mode] - leaving[mode] == 1)
        return max((max(added[mode], totals[mode] - owned) for mode in tight), default=0)

    packed = -(-adapters // facts.adapters_per_feature)
    count = max(apart(kept), _LEAST_FEATURES - owned)
    if facts.adapters_per_feature > 1 and facts.max_features:
        singles = sum("+" not in feature for feature in known or ())
        taken = -(-sum(have.values()) // 2) if known is None else owned
        count = min(count, max((adapters + _MOST_ONE_ADAPTER - singles) // 2, apart(surviving)))
        count = min(count, facts.max_features - taken)
        if facts.max_one_adapter_features:
            count = min(count, (adapters + facts.max_one_adapter_features - singles) // 2)
    count = min(max(count, packed), adapters)
    # Dealt out in turn, a mode's adapters meet only if it has more of them than there are features.
    listed = added.most_common() if adapters <= _MOST_LISTED else []
    cards = [mode for mode, number in listed for _ in range(number)]
    dealt = (
        tuple(sorted(cards[at::count], key=CARD_MODES.index)) for at in range(count * bool(cards))
    )
    twins = (m for m in CARD_MODES if totals[m] > owned + count or added[m] > count)
    return Layout(sorted(dealt, key=lambda modes: (-len(modes), modes)), dict.fromkeys(twins, 2))
