"""The published TLS results."""

from collections.abc import Iterator
from typing import Any

from zcap._catalog.figures import Row, named_rows
from zcap._operations import card_mode
from zcap._validation.check import (
    Check,
    Role,
    change_pct,
    cited,
    cp_us,
    known,
    max_rate,
    planned,
)

_RATE_PCT = 3.0
_RMF_POINTS = 2.0
_RATIO_POINTS = 3.0
_LATENCY_POINTS = 6.0

_ECDHE = {"cipher": "C030"}
_DHE = {"cipher": "009F"}
_TLS13 = {"cipher": "1302"}
_RESUMED = {"resumption": 1}
_ACCELERATOR = {"accelerators": 1, "card_mode": "accelerator"}
_COPROCESSOR = {"coprocessors": 1, "card_mode": "coprocessor"}
_FIPS = {**_ECDHE, "fips": True}

# By row of tls-ratios.csv: the options of the case and of what it is compared with, the row's
# role, and whether the model has to meet it.
_RATIOS: dict[str, tuple[dict[str, Any], dict[str, Any], Role, bool]] = {
    "ecdhe-vs-rsa": (_ECDHE, {}, "calibration", True),
    "ecdhe-vs-rsa-resumed": (_ECDHE | _RESUMED, _RESUMED, "calibration", True),
    "ecdhe-vs-dhe": (_ECDHE, _DHE, "calibration", True),
    "ecdhe-vs-dhe-latency": (_ECDHE | _COPROCESSOR, _DHE | _COPROCESSOR, "independent", True),
    "ecdsa-vs-rsa": ({"cipher": "C02C"}, _ECDHE, "calibration", True),
    "tls13-vs-tls12": (_TLS13, _ECDHE, "calibration", True),
    "resumed-tls12": (_ECDHE | _RESUMED, _ECDHE, "independent", True),
    "resumed-tls13": (_TLS13 | _RESUMED, _TLS13, "calibration", True),
    "sysplex-tickets": (_TLS13 | _RESUMED, _TLS13, "calibration", True),
    # The paper gives both -53% and -98% for this one case, and neither fits its other ratios.
    "coprocessor-dhe": (_DHE | _COPROCESSOR, _DHE | _ACCELERATOR, "independent", False),
    "coprocessor-dhe-text": (_DHE | _COPROCESSOR, _DHE | _ACCELERATOR, "independent", False),
    "coprocessor-ecdhe": (_ECDHE | _COPROCESSOR, _ECDHE | _ACCELERATOR, "independent", True),
    "fips-accelerator": (_FIPS | _ACCELERATOR, _FIPS | _COPROCESSOR, "independent", True),
    "fips-accelerator-latency": (_FIPS | _ACCELERATOR, _FIPS | _COPROCESSOR, "independent", True),
}


def _configuration(row: Row) -> dict[str, Any]:
    mode = card_mode(row["device"])
    cards = {f"{mode or 'accelerator'}s": row["cards"]}
    return {"machine": row["machine"], "cps": row["cps"], **cards}


def _bare_rate(operation: str, mode: str) -> float:
    return max_rate("operation", operation=operation, card_mode=mode, cps=4)


def z15_checks() -> Iterator[Check]:
    rows = named_rows("tls.csv")
    for name, row in rows.items():
        rate, source = float(row["connections_per_sec"]), cited(row)
        options = {"resumption": int(row["resumed"] == "yes"), "client_auth": row["client_auth"]}
        plan = planned("tls", rate=rate, **options, **_configuration(row))
        yield Check(
            f"{name}: rate", rate, known(plan.max_rate), "/s", "calibration", _RATE_PCT, source
        )
        if mode := card_mode(row["device"]):
            shown = known(getattr(plan.cards, mode).rmf.summary_pct)
            printed = float(row["crypto_pct"])
            yield Check(f"{name}: RMF", printed, shown, "%", "calibration", _RMF_POINTS, source)

    # These use nothing of the row that they predict.
    coprocessor, accelerator = rows["coprocessor"], rows["accelerator"]
    efficiency = max_rate("tls", **_configuration(coprocessor))
    efficiency /= _bare_rate("rsa-2048-crt", "coprocessor")
    crt, me = (_bare_rate(f"rsa-2048-{kind}", "accelerator") for kind in ("crt", "me-public"))
    rate, source = float(accelerator["connections_per_sec"]), cited(accelerator)
    name = "accelerator rate from the coprocessor row"
    yield Check(name, rate, efficiency * crt, "/s", "independent", _RATE_PCT, source)
    busy_pct = 100 * planned("tls", rate=rate, cps=4, card_mode="coprocessor").cp.utilization
    name = "accelerator CPU from the coprocessor row"
    yield Check(
        name, float(accelerator["cpu_pct"]), busy_pct, "%", "independent", _RMF_POINTS, source
    )
    row = rows["client-auth"]
    composed = float(row["cards"]) * efficiency / (1 / crt + 2 / me)
    name, rate = "client-auth rate from the tables alone", float(row["connections_per_sec"])
    yield Check(name, rate, composed, "/s", "independent", _RATE_PCT, source, required=False)


def z16_checks() -> Iterator[Check]:
    for name, row in named_rows("tls-ratios.csv").items():
        case, base, role, required = _RATIOS[name]
        setup = {"machine": row["machine"], "cps": row["cps"], "concurrency": row["connections"]}
        if row["metric"] == "cpu":
            new, old = (cp_us("tls", **setup, **options) for options in (case, base))
        else:
            # A fixed number of clients loop flat out, so by Little's law time is 1 / rate.
            new, old = (1 / max_rate("tls", **setup, **options) for options in (case, base))
        tolerance = _RATIO_POINTS if row["metric"] == "cpu" else _LATENCY_POINTS
        published = float(row["change_pct"])
        yield Check(
            name, published, change_pct(new, old), "%", role, tolerance, cited(row), required
        )


def z9_checks() -> Iterator[Check]:
    for name, row in named_rows("z9-tls.csv").items():
        options = {"poll_thread": row["poll_thread"], "concurrency": row["connections"] or None}
        plan = planned("tls", **options, **_configuration(row))
        role: Role = "independent" if int(row["cards"]) > 1 else "calibration"
        rate = float(row["connections_per_sec"])
        yield Check(name, rate, known(plan.max_rate), "/s", role, _RATE_PCT, cited(row))
