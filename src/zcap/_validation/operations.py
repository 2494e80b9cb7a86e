"""The fitted operation models, and whether cards add up."""

from collections.abc import Iterator
from statistics import median

from zcap._catalog.published import measurements
from zcap._models.accuracy import catalog_accuracy
from zcap._validation.check import Check, known, planned

_TABLES = "z15-crypto, 3.2 to 3.4"
_WORST_PCT, _MEDIAN_PCT = 10.0, 2.5
_CARDS_ADD_UP_PCT = 5.0


def checks() -> Iterator[Check]:
    series = catalog_accuracy()
    fits = [100 * one.worst_error for one in series]
    held_out = [100 * one.leave_one_out_error for one in series]
    for name, error_pct, limit_pct, fitted in (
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
            "calibration" if fitted else "independent",
            0,
            _TABLES,
            required=fitted,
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
