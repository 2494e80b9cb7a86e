"""The fitted operation models, and whether cards add up."""

from collections.abc import Iterator
from statistics import median

from zcap._catalog.measurement import group_series
from zcap._catalog.published import measurements
from zcap._models.cost import Model, fitted, held_out_errors, worst_error
from zcap._validation.check import Check, known, planned

_TABLES = "z15-crypto, 3.2 to 3.4"
_WORST_PCT, _MEDIAN_PCT = 10.0, 2.5
_CARDS_ADD_UP_PCT = 5.0
_LENGTHS_IN_A_TABLE = 6  # the random-number rows have fewer, and are not among the 76 series


def table_models() -> list[Model]:
    """Fit each series that IBM timed at six lengths."""
    return [
        fitted(rows)
        for rows in group_series(measurements())
        if len(rows) >= _LENGTHS_IN_A_TABLE and "derived" not in rows[0].flags
    ]


def checks() -> Iterator[Check]:
    series = table_models()
    fits = [100 * worst_error(model) for model in series]
    held_out = [100 * max(held_out_errors(model).values()) for model in series]
    for name, error_pct, limit_pct, in_fit in (
        (f"Worst point of all {len(series)} series", max(fits), _WORST_PCT, True),
        ("Worst point of the median series", median(fits), _MEDIAN_PCT, True),
        ("Leave-one-out, worst series", max(held_out), _WORST_PCT, False),
        ("Leave-one-out, median series", median(held_out), _MEDIAN_PCT, False),
    ):
        yield Check(
            name,
            limit_pct,
            error_pct,
            "%",
            "calibration" if in_fit else "independent",
            0,
            _TABLES,
            required=in_fit,
            bound="at most",
        )
    for row in sorted(measurements(), key=lambda row: row.operation):
        if row.cards == 2 and "-2048-" in row.operation:
            plan = planned(
                "operation", operation=row.operation, card_mode="coprocessor", coprocessors=2, cps=4
            )
            name, source = f"{row.operation} on 2 cards", f"{row.source}, {row.section}"
            yield Check(
                name,
                row.ops_per_sec,
                known(plan.max_rate),
                "/s",
                "independent",
                _CARDS_ADD_UP_PCT,
                source,
            )
