"""The published MQ AMS results."""

from collections.abc import Iterator
from typing import Any

from zcap._catalog.figures import Row, mq_rows, named_rows
from zcap._catalog.machines import generations
from zcap._units import format_bytes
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
from zcap._workloads.mq_ams import MESSAGES_PER_TRANSACTION

_RATE_PCT = 8.0
_RATIO_POINTS = 6.0
_RMF_POINTS = 3.0
_COST_PCT = 5.0
_CHANGE_POINTS = 2.0
_OVERLOAD_PER_SEC = 5000
# The blog's system, with a requester and a server that take turns.
_ONE_IN_FLIGHT = {"concurrency": 1, "coprocessors": 2, "accelerators": 1}


def _options(row: Row, key: str = "rsa-1024") -> dict[str, Any]:
    """Return the options of a row. IBM's reports use RSA 1024 unless they say otherwise."""
    key_type, key_bits = key.split("-")
    return {
        "machine": row["machine"],
        "policy": row["policy"],
        "key_reuse": row["key_reuse"] or None,
        "message_size": row["message_bytes"],
        "key_type": key_type,
        "key_bits": key_bits,
    }


def _title(row: Row) -> str:
    reuse = f" reuse {row['key_reuse']}" * bool(row["key_reuse"])
    policy = row["policy"].replace("confidentiality", "conf.")
    return f"{policy}{reuse} {format_bytes(int(row['message_bytes']))}"


def _transactions_per_sec(options: dict[str, Any]) -> float:
    return max_rate("mq-ams", **options, **_ONE_IN_FLIGHT) / MESSAGES_PER_TRANSACTION


def key_size_checks() -> Iterator[Check]:
    for row in named_rows("mq-ams-key-size.csv").values():
        if not row["policy"]:
            continue
        published, source, options = float(row["value"]), cited(row), _options(row, row["key"])
        name = f"{_title(row)} {row['key']}"
        if row["metric"] == "transaction_rate":
            rate = _transactions_per_sec(options)
            yield Check(name, published, rate, "tx/s", "independent", _RATE_PCT, source)
            continue
        base, name = _options(row, row["compared_with"]), f"{name} v {row['compared_with']}"
        if row["metric"] == "rate_change":
            change = change_pct(_transactions_per_sec(options), _transactions_per_sec(base))
            name, required = f"{name}, rate", not row["bound"]
        else:
            # Taken for a steady background load over fewer transactions; see docs/method.md.
            change = change_pct(cp_us("mq-ams", **options), cp_us("mq-ams", **base))
            name, required = f"{name}, CP", False
        yield Check(name, published, change, "%", "independent", _RATIO_POINTS, source, required)


def rmf_checks() -> Iterator[Check]:
    rows = named_rows("mq-ams-key-size.csv")
    value = {name: float(row["value"]) for name, row in rows.items()}
    rate, source = value["crt-rate"], cited(rows["crt-rate"])
    plan = planned("mq-ams", rate=rate, machine="z16", **_ONE_IN_FLIGHT)
    rmf = plan.cards.accelerator.rmf
    to_rate = rate / known(rmf.crt_per_sec)
    coprocessor_pct = known(plan.cards.coprocessor.rmf.sum_pct) * to_rate
    yield Check(
        "Privacy, one in flight", rate, known(plan.max_rate), "/s", "independent", _RATE_PCT, source
    )
    each = known(rmf.me_per_sec) / known(rmf.crt_per_sec)
    yield Check("ME to each CRT", value["me-rate"] / rate, each, "", "calibration", 1, source)
    for name, printed, model in (
        ("Accelerator", value["accelerator-util"], known(rmf.sum_pct) * to_rate),
        ("Each coprocessor", value["coprocessor-util"], coprocessor_pct),
    ):
        yield Check(
            f"{name} at {rate:g}/s", printed, model, "%", "calibration", _RMF_POINTS, source
        )

    # The blog does not say what made its 152.7%, so only the kind of result can be compared.
    busy = {**_ONE_IN_FLIGHT, "concurrency": None, "rate": _OVERLOAD_PER_SEC, "machine": "z16"}
    cards, source = planned("mq-ams", **busy).cards.accelerator, cited(rows["busy-me-util"])
    name = f"{_OVERLOAD_PER_SEC:,}/s on 1 accelerator"
    sum_pct, summary_pct = known(cards.rmf.sum_pct), known(cards.rmf.summary_pct)
    yield Check(f"{name}: ME + CRT", 100, sum_pct, "%", "calibration", 0, source, bound="above")
    yield Check(f"{name}: summary", 100, summary_pct, "%", "calibration", 0, source)
    yield Check(f"{name}: required", 1, cards.required, "", "calibration", 0, source, bound="above")


def cost_checks() -> Iterator[Check]:
    added = mq_rows(machine="z14", metric="ams_added_cpu_per_message")
    sizes = sorted({int(row["message_bytes"]) for row in added})
    for row in added:
        # The two ends give the line, so only the size between them tests it.
        role: Role = "independent" if int(row["message_bytes"]) in sizes[1:-1] else "calibration"
        model = cp_us("mq-ams", **_options(row))
        yield Check(_title(row), float(row["value"]), model, "us", role, _COST_PCT, cited(row))

    plain, row = mq_rows(machine="z14", metric="cpu_per_transaction")
    model = float(plain["value"]) + MESSAGES_PER_TRANSACTION * cp_us("mq-ams", **_options(row))
    name = f"{_title(row)}, whole transaction"
    yield Check(name, float(row["value"]), model, "us", "calibration", _COST_PCT, cited(row))
    (row,) = mq_rows(machine="z14", metric="transaction_rate")
    model = _transactions_per_sec(_options(row))
    name = f"{_title(row)}, rate"
    yield Check(name, float(row["value"]), model, "tx/s", "calibration", _COST_PCT, cited(row))
    yield _key_reuse_check()


def _key_reuse_check() -> Check:
    """z13 cannot be planned for, but its three reuse counts show how many messages a key covers."""
    rows = mq_rows(machine="z13", policy="confidentiality", metric="transaction_rate")
    few, many, unlimited = rows
    few_s, unlimited_s = (1 / float(row["value"]) for row in (few, unlimited))
    few_load, many_load = (
        planned("mq-ams", **_options(row) | {"machine": "z14"}).cards.accelerator.load
        for row in (few, many)
    )
    rate = 1 / (unlimited_s + (few_s - unlimited_s) * many_load / few_load)
    name = f"z13 {_title(many)}, from the other counts"
    return Check(name, float(many["value"]), rate, "tx/s", "calibration", _COST_PCT, cited(many))


def change_checks() -> Iterator[Check]:
    names = generations()
    for metric in ("cpu_change", "rate_change"):
        for row in mq_rows(metric=metric):
            new = _options(row)
            old = new | {"machine": names[names.index(row["machine"]) - 1]}
            name, published = f"{row['machine']} {_title(row)}", float(row["value"])
            if metric == "cpu_change":
                change = change_pct(cp_us("mq-ams", **new), cp_us("mq-ams", **old))
                yield Check(
                    f"{name}, CP", published, change, "%", "calibration", _CHANGE_POINTS, cited(row)
                )
            else:
                # These hold changes in MQ itself, which the model does not cover.
                change = change_pct(_transactions_per_sec(new), _transactions_per_sec(old))
                yield Check(
                    f"{name}, rate",
                    published,
                    change,
                    "%",
                    "independent",
                    _RATIO_POINTS,
                    cited(row),
                    False,
                )
