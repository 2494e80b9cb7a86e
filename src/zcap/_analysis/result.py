"""The parts of an analysis. Field names are JSON keys; what is unknown is None."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FunctionUse:
    """One timer of a card, such as crt-2048."""

    function: str
    mean_rate: float | None
    mean_pct: float | None
    rate_at_peak: float | None  # in the interval of the card's peak
    pct_at_peak: float | None


@dataclass(frozen=True)
class LparUse:
    """One LPAR's or domain's part of a card's busy time, or else of its requests."""

    system: str | None
    domain: int | None
    part_pct: float | None
    part_at_peak_pct: float | None


@dataclass(frozen=True)
class CardUse:
    """One card over all intervals. `mean_pct`, `p95_pct` and `peak_pct` are of the uncapped sum."""

    machine: str
    card: int
    type: str | None
    mode: str | None
    scope: str  # lpar if the files give no figure for the whole card
    intervals: int
    intervals_at_100: int | None
    mean_pct: float | None
    p95_pct: float | None
    peak_pct: float | None
    peak_summary_pct: float | None
    peak_start: str | None
    mean_rate: float | None
    p95_rate: float | None
    peak_rate: float | None
    # The highest share of the card's real throughput in any interval.
    share_pct: float | None
    share_low_pct: float | None
    share_high_pct: float | None
    share_basis: str | None
    peak_backlog: float | None
    idle: bool
    functions: tuple[FunctionUse, ...]
    lpars: tuple[LparUse, ...]


@dataclass(frozen=True)
class ModeUse:
    """The cards of one mode in one machine, in the interval in which together they were busiest."""

    machine: str
    mode: str | None
    cards: tuple[int, ...]  # installed at the end of the period
    idle: tuple[int, ...]
    peak_start: str | None
    load: float | None  # cards' worth of throughput
    load_low: float | None
    load_high: float | None
    basis: str | None
    imbalance_pct: float | None  # how far the least used card is below the most used
    share_after_loss_pct: float | None  # of each card that is left when one fails
    survives_loss: bool | None


@dataclass(frozen=True)
class ServiceUse:
    """One ICSF service on one system."""

    system: str | None
    service: str
    mean_rate: float | None
    peak_rate: float | None
    peak_start: str | None
    mean_bytes: float | None
