"""What the conditions of a user's measurement do to a time that comes from it."""

from collections.abc import Sequence

from zcap._catalog.measurement import Measurement, doubts, is_collected
from zcap._errors import InputError
from zcap._models.derivation import Derivation
from zcap._models.estimate import SCALED, Estimate
from zcap._units import parse_number


def _figure(row: Measurement, column: str) -> float:
    try:
        return parse_number(row.extra.get(column, "0").rstrip("% "))
    except InputError:
        return 0.0


def servers(row: Measurement) -> int:
    """Return how many servers `collect tls` ran at once. A plan prefers the fewest."""
    return (row.jobs or 1) if is_collected(row) else 1


def as_measured(time_us: Estimate, rows: Sequence[Measurement], derivation: Derivation) -> Estimate:
    """Widen a time by the spread of its rows' repeats, and warn of whatever else weakens them."""
    for doubt in doubts(rows):
        derivation.warn("profile_doubt", doubt=doubt)
    if floors := [row for row in rows if "floor" in row.flags]:
        derivation.warn("floor.cp_time", row=floors[0], rows=floors)
    if spread := sum(_figure(row, "spread_pct") for row in rows) / len(rows) / 100:
        time_us = time_us.covering(
            time_us.value / (1 + spread / 2), time_us.value * (1 + spread / 2)
        )
    if is_collected(rows[0]):
        time_us = time_us.uncertain("light-load")
    threads = min(servers(rows[0]), _figure(rows[0], "smt"))
    if threads > 1:
        derivation.warn("floor.smt", row=rows[0])
        time_us = time_us.covering(time_us.value / threads).at_best(SCALED)
    return time_us
