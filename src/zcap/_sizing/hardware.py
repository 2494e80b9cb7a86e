"""Hardware, whether it is installed, ordered or only tried."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from zcap._catalog.machines import ENGINES, Machine, machine, measured_cps, ratings
from zcap._inputs.assembly import holds
from zcap._inputs.site import Cpc
from zcap._operations import CARD_MODES
from zcap._sizing.counting import TINY, Array, at


class _Ratings(NamedTuple):
    """One kind of processor. Rows are capacity levels, the fastest first, and columns n-ways."""

    pci: Array
    msu: Array  # NaN where there is no such rating
    models: Array
    most: Array  # for each level


@cache
def _ratings(name: str, engine: str) -> _Ratings:
    tables = [ratings(name, level, engine) for level in machine(name).capacities]
    shape = len(tables), max(table.most for table in tables) + 2
    pci, msu, models = np.full(shape, TINY), np.full(shape, np.nan), np.full(shape, None)
    for row, table in enumerate(tables):
        # One past the largest model stands for "too many", and is rated as the largest.
        padding = 0, shape[1] - 1 - table.most
        pci[row, 1:], models[row, 1 : table.most + 1] = (
            np.pad(table.pci, padding, "edge"),
            table.models,
        )
        if table.msu is not None:
            msu[row] = [TINY, *np.pad(table.msu, padding, "edge")]
    return _Ratings(pci, msu, models, np.array([table.most for table in tables]))


@dataclass(frozen=True)
class Hardware:
    """Counts are by engine or card mode. They and the level may be arrays."""

    machine: str
    level: Array  # an index into the machine's capacity levels
    counts: Mapping[str, Array] = field(default_factory=dict)
    modes: frozenset[str] = frozenset()  # those that work is routed among
    per_feature: Mapping[str, int] = field(default_factory=dict)  # of a mode, where it is not 1

    @property
    def facts(self) -> Machine:
        return machine(self.machine)

    def count(self, resource: str) -> Array:
        return self.counts.get(resource, 0)

    def having(self, counts: Mapping[str, Array]) -> "Hardware":
        return Hardware(
            self.machine, self.level, {**self.counts, **counts}, self.modes, self.per_feature
        )

    def in_month(self, month: int) -> "Hardware":
        """Return one month's counts as whole numbers. Not for a sweep."""
        counts = {name: at(count, month) for name, count in self.counts.items()}
        return Hardware(self.machine, at(self.level), counts, self.modes, self.per_feature)

    def routed_by_count(self) -> "Hardware":
        return replace(self, modes=frozenset(mode for mode, count in self.cards.items() if count))

    def most(self, engine: str) -> Array:
        """Return how many processors its largest model has at this level."""
        return _ratings(self.machine, engine).most[self.level]

    @property
    def fits(self) -> Array:
        """Whether some model has its processors."""
        return reduce(np.logical_and, (self.count(e) <= self.most(e) for e in ENGINES))

    def at_most_largest(self) -> "Hardware":
        engines = (engine for engine in ENGINES if engine in self.counts)
        return self.having({e: np.minimum(self.count(e), self.most(e)) for e in engines})

    def _rated(self, column: Array, engine: str) -> Array:
        return column[self.level, np.asarray(self.count(engine), dtype=np.intp)]

    def pci(self, engine: str) -> Array:
        return self._rated(_ratings(self.machine, engine).pci, engine)

    @property
    def msu(self) -> Array:
        return self._rated(_ratings(self.machine, "cp").msu, "cp")

    @property
    def model(self) -> Array:
        """Its name, such as 8561-704; None with no CPs, or too many."""
        return self._rated(_ratings(self.machine, "cp").models, "cp")

    def pci_per_processor(self, engine: str) -> Array:
        """Return the rating of one processor of the size of machine that IBM measured on."""
        return _ratings(self.machine, engine).pci[self.level, measured_cps()] / measured_cps()

    @property
    def lost_with_a_feature(self) -> dict[str, int]:
        return {mode: self.per_feature.get(mode, 1) for mode in CARD_MODES}

    @property
    def cards(self) -> dict[str, int]:
        """The most adapters of each mode in any month."""
        return {mode: int(np.asarray(self.count(mode)).max()) for mode in CARD_MODES}

    @property
    def adapters(self) -> Array:
        return sum(self.count(mode) for mode in CARD_MODES)


def given_hardware(cpc: Cpc) -> Hardware:
    """Return what a machine is said to have. It has no count for what is unknown."""
    options = cpc.options
    counts = ({cpc.main_engine: options.cps} if options.cps else {}) | (cpc.cards or {})
    twins = {mode: 2 for mode in CARD_MODES if f"{mode}+{mode}" in (options.features or ())}
    level = options.facts.capacities.index(options.capacity)
    return Hardware(options.machine, level, counts, per_feature=twins).routed_by_count()


def installed_hardware(cpc: Cpc) -> Hardware:
    """Return what a machine has paid for. Cards move to a new machine if it can hold them."""
    given, before = given_hardware(cpc), cpc.before
    if before is None:
        return given
    owned = given_hardware(before) if cpc.buys_changes else given
    if before.options.machine == given.machine:
        return owned
    moves = not cpc.baseline or holds(given.machine, cpc.baseline)
    counts = {} if cpc.buys_changes else dict(given.counts)
    counts |= {mode: owned.count(mode) * moves for mode in CARD_MODES if mode in owned.counts}
    return replace(given, counts=counts, per_feature=owned.per_feature).routed_by_count()
