"""What a machine's cards already do: the load on which a plan builds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from zcap._models.series import Series

Figure = Series | float  # over time, or else at the one time that the records cover


@dataclass(frozen=True)
class ModeBaseline:
    """The cards of one mode. Loads are in cards' worth of measured throughput."""

    cards: tuple[int, ...]  # the numbers of the installed cards
    idle: tuple[int, ...] = ()  # those of them that did next to nothing in every interval
    load: tuple[Figure, Figure, Figure] | None = None  # with its low and high; None if unknown
    basis: str = "assumed"
    peak: str | None = None  # ISO 8601
    # The mean number of requests on all the cards, by RMF's timer: me-2048, crt-4096 or total.
    requests: Mapping[str, Figure] = field(default_factory=dict)
    from_busy_time: bool = False  # the records do not say which operations ran


@dataclass(frozen=True)
class Baseline:
    """Today's load, by card mode. A mode with no installed card is absent."""

    modes: Mapping[str, ModeBaseline]
    source: str  # the file names
    generations: frozenset[int] = frozenset()  # of the installed cards: 8 for CEX8A
    notes: tuple[str, ...] = ()  # what was assumed in reading it, as whole sentences
    problems: tuple[str, ...] = ()  # what is damaged or missing in the files

    @property
    def series(self) -> list[Series]:
        loads = (mode.load[0] for mode in self.modes.values() if mode.load)
        return [load for load in loads if isinstance(load, Series)]
