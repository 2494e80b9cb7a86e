"""A user's series set beside the nearest published one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zcap._catalog.catalog import PLACES, measured_on, stated_place
from zcap._catalog.machines import DEFAULT_MACHINE, machine
from zcap._catalog.measurement import SERIES_FIELDS, Measurement
from zcap._catalog.published import citation
from zcap._models.cost import Model, fit_series, measured_lengths
from zcap._models.scaling import host_of
from zcap._operations import card_mode

_JOBS_TO_FILL_A_CARD = 8


@dataclass(frozen=True)
class Comparison:
    model: Model  # of the published series
    peers: Sequence[Model] = ()  # of the same card, with other numbers of jobs

    @property
    def row(self) -> Measurement:
        return self.model.rows[0]

    @property
    def per(self) -> str:
        """Name the unit by which rates are compared: cards share their jobs, and CPs do not."""
        return "card" if card_mode(self.row.device) else "job"

    def published(self, length: int | None) -> float | None:
        """Return the published rate; between published lengths, the fitted one."""
        exact = next((row for row in self.model.rows if row.bytes == length), None)
        if exact:
            return exact.ops_per_sec
        if length is None or len(measured_lengths(self.model)) < 2:
            return None
        return None if self.model.extrapolates(length) else float(self.model.ops_per_sec(length))

    def ratio(self, own: Measurement) -> float | None:
        """Return the user's rate over the published one: for a job, or a card with as many jobs."""
        published = self.published(own.bytes)
        if published is None:
            return None
        if self.per == "job":
            return own.ops_per_sec / (own.jobs or 1) / (published / (self.row.jobs or 1))
        jobs, rates = zip(*self._card_rates(own.bytes), strict=True)
        theirs = np.interp(_jobs_a_card(own), jobs, rates)
        return float(own.ops_per_sec / _cards_in_use(own) / theirs)

    def excess(self, own: Measurement) -> float:
        """Return the ratio, less whatever a fair difference between the two tests could explain."""
        if self.per == "job" or self.ratio(own) is None:
            return self.ratio(own) or 0
        most_jobs = self._card_rates(own.bytes)[-1][0]
        if not own.jobs or not own.device:
            # It may be a full card's rate, or that of a CP, which has no request to wait for.
            own = replace(own, jobs=max(own.jobs or 1, _JOBS_TO_FILL_A_CARD * (own.cards or 1)))
        unpublished_gain = min(_jobs_a_card(own), _JOBS_TO_FILL_A_CARD) if most_jobs == 1 else 1
        return (self.ratio(own) or 0) / unpublished_gain

    def best_card_rate(self, length: int | None) -> float | None:
        return max((rate for _, rate in self._card_rates(length)), default=None)

    def _card_rates(self, length: int | None) -> list[tuple[float, float]]:
        """Return one card's published rate for each number of jobs on it, fewest first."""
        return sorted(
            (_jobs_a_card(one.row), rate / _cards_in_use(one.row))
            for one in map(Comparison, [self.model, *self.peers])
            if (rate := one.published(length))
        )

    def to_dict(self, own: Sequence[Measurement]) -> dict[str, Any]:
        lengths = {row.bytes for row in self.model.rows}
        return {
            **{name: getattr(self.row, name) for name in SERIES_FIELDS},
            "source": citation(self.row.source),
            "section": self.row.section,
            "ratio_per": self.per,
            "points": [
                {
                    "bytes": row.bytes,
                    "published": self.published(row.bytes),
                    "basis": "measured" if row.bytes in lengths else "scaled",
                    "ratio": ratio,
                }
                for row in own
                if (ratio := self.ratio(row)) is not None
            ],
        }


def _cards_in_use(row: Measurement) -> int:
    return min(row.cards or 1, row.jobs or row.cards or 1)  # a job uses one card at a time


def _jobs_a_card(row: Measurement) -> float:
    return (row.jobs or 1) / min(row.cards or 1, row.jobs or 1)


def beside(series: Sequence[Measurement], others: Sequence[Sequence[Measurement]]) -> Comparison:
    """Make the comparison with a series, given the other published ones of its operation."""

    def setting(row: Measurement) -> list[object]:
        return [getattr(row, name) for name in SERIES_FIELDS if name not in ("jobs", "cards")]

    first = series[0]
    alike = (rows for rows in others if setting(rows[0]) == setting(first))
    peers = {
        _jobs_a_card(rows[0]): rows for rows in sorted(alike, key=lambda r: -(r[0].cards or 1))
    }
    peers.pop(_jobs_a_card(first), None)
    return Comparison(fit_series(series), [fit_series(rows) for rows in peers.values()])


def compare(own: Sequence[Measurement]) -> Comparison | None:
    """Find the published series of the same operation, on the same kind of device."""
    mine = own[0]
    # libica and OpenSSL call CPACF directly, as the native rows do.
    interface = mine.interface if mine.interface in ("icsf", "cca") else "native"

    def distance(series: Sequence[Measurement]) -> tuple[float, ...]:
        row = series[0]
        jobs, own_jobs = ((r.jobs or 1) / (r.cards or 1) for r in (row, mine))
        return (
            PLACES.index(str(stated_place(row))),
            row.key_mode not in (None, mine.key_mode or "clear"),
            row.machine != here.generation,
            row.platform != (mine.platform or "zos"),
            row.interface != interface,
            abs(math.log(jobs / own_jobs)),
            (row.cards or 1) != (mine.cards or 1),
        )

    here = host.machine if (host := host_of(mine)) else machine(DEFAULT_MACHINE)
    candidates = [
        series
        for generation in dict.fromkeys([here.generation, here.rates_from])
        for series in measured_on(mine.operation, generation)
        if stated_place(mine) in (None, stated_place(series[0]))
    ]
    if not candidates:
        return None
    comparison = beside(min(candidates, key=distance), candidates)
    return comparison if any(comparison.ratio(row) for row in own) else None
