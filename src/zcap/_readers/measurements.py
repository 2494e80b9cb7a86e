"""Tables of measurements: the user's own, and those that `catalog` and `collect` write."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from zcap._catalog.measurement import SERIES_FIELDS, Measurement, group_series
from zcap._catalog.reading import LeftOut, Reading
from zcap._errors import InputError, Remark
from zcap._messages import warning
from zcap._operations import TLS_RECORD
from zcap._readers import names
from zcap._readers.columns import nearest, renaming
from zcap._readers.marks import in_doubt
from zcap._readers.repeats import with_doubt
from zcap._readers.table import Layout, Row, UserTable
from zcap._units import parse_bytes, parse_count, parse_flag, parse_number, parse_rate

# No operation takes ten days or a picosecond, and the fits overflow far beyond these.
SLOWEST_PER_SEC = 1e-6
FASTEST_PER_SEC = 1e12

_FIELDS = (*SERIES_FIELDS, "bytes", "ops_per_sec", "cpu_us", "flags")
# Plan options that describe a workload's figure, and hold a number.
_WHOLE_OPTIONS = ("key_bits", "payload", "message_size", "key_reuse", "recipients")
_NUMERIC_OPTIONS = ("resumption", "app_cpu_us")

# A title such as MB/s, "Throughput (GiB/sec)", mb_per_sec or Gbps.
_DATA_RATE = re.compile(
    r"(?<![a-z])(?:(?P<prefix>[kmg])(?P<binary>i?))?(?P<unit>b|bytes?|bits?)"
    r"(?:ps|(?:[\s_/]|per)+s(?:ec|econd)?)(?![a-z])",
    re.IGNORECASE,
)
_SCALED = re.compile(
    r"1[,. ]?000|10\^|1e\d|thousand|million|(/|per[ _])(card|adapter|job|thread|core|cpu?)", re.I
)


class _Layout(Layout):
    def names(self, titles: Sequence[str]) -> list[str]:
        """Let a column of bytes a second give the rate, where no other does."""
        found = super().names(titles)
        if "ops_per_sec" not in found and "operation" in found:
            data_rates = [index for index, title in enumerate(titles) if _DATA_RATE.search(title)]
            for index in data_rates:  # a second one is refused as a duplicate
                found[index] = "ops_per_sec"
        return found


LAYOUT = _Layout(
    known=(*_FIELDS, "cps_busy", "status", "reason", *_WHOLE_OPTIONS, *_NUMERIC_OPTIONS),
    required=("operation", "ops_per_sec"),
    numeric=("ops_per_sec", "cpu_us", "cps_busy", *_NUMERIC_OPTIONS),
    whole=("bytes", "jobs", "cards", *_WHOLE_OPTIONS),
    large=("ops_per_sec",),
    aliases={
        **dict.fromkeys(["op", "algorithm"], "operation"),
        **dict.fromkeys(["length", "size", "data_length", "data_size", "block_size"], "bytes"),
        **dict.fromkeys(["length_bytes", "size_bytes", "data_length_bytes"], "bytes"),
        **dict.fromkeys(["ops_per_s", "ops_per_second", "ops_sec", "op_per_s"], "ops_per_sec"),
        **dict.fromkeys(["operations_per_sec", "operations_per_second"], "ops_per_sec"),
        **dict.fromkeys(["threads", "tasks", "processes", "workers"], "jobs"),
        **dict.fromkeys(["job_count", "num_jobs", "thread_count", "num_threads"], "jobs"),
        **dict.fromkeys(["card_type", "adapter_type", "device_type"], "device"),
    },
)

# Columns that zcap does not read, but whose titles say that they tell tests apart.
_TELLS_APART = re.compile(
    r"card|adapter|hardware|accelerator|(card_)?mode|direction|curve|key_(bits|size|length|type)"
    r"|(n|no|no_of|number_of|parallel)?_?(job|thread|task|proc|worker|client|user|card)s?"
    r"|processes|concurrency|parallelism"
)
_MEASURED = ("ok", "measured", "passed", "pass", "done", "success")
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|average|mean")
_FIGURE = re.compile(r"([0-9][0-9.,'\u2019\s]*?)\s*([a-z%]*)", re.IGNORECASE)
_CPU_TOLERANCE = 0.05  # cpu_us and cps_busy may differ by their rounding


def read_measurements(tables: Iterable[UserTable]) -> Reading:
    """Turn tables of `LAYOUT` into measurements, and list the rows that give no rate."""
    rows: list[Measurement] = []
    left_out: list[LeftOut] = []
    warnings: list[Remark] = []
    for table in tables:
        found: list[tuple[Row, Measurement]] = []
        for row in table.rows:
            if reason := _why_left_out(table, row):
                operation = (row.text("operation") or "").lower()
                left_out.append(LeftOut(_source(table), table.place(row), operation, reason))
            else:
                found.append((row, _measurement(table, row)))
        _check_lengths(table, found)
        _check_pooling(table, [measurement for _, measurement in found])
        measured = [measurement for _, measurement in found]
        if dotted := in_doubt((row.cells for row, _ in found), LAYOUT):
            figures = {"typed": dotted, "read": float(dotted), "other": dotted.replace(".", "")}
            warnings.append(warning("dotted_number.table", source=_source(table), **figures))
            measured = [with_doubt(row, warnings[-1].message) for row in measured]
        rows += measured
        warnings += _misspelt_columns(table)
    return Reading(tuple(rows), tuple(left_out), tuple(warnings))


def _source(table: UserTable) -> str:
    return PurePath(table.file).name


def _why_left_out(table: UserTable, row: Row) -> str | None:
    status = row.text("status")
    if status and status.lower() not in _MEASURED:
        return f"{status}: {row.text('reason')}" if row.text("reason") else status
    if _SUMMARY.fullmatch((row.text("operation") or "").lower().rstrip(":")):
        return "a summary of other rows"
    (column, cell), *others = row.cells.items()
    is_note = not others and column == next(iter(table.titles)) and not cell.text[0].isdigit()
    return "text with no figures beside it" if is_note else None


def _measurement(table: UserTable, row: Row) -> Measurement:
    def named(column: str, spell: Callable[[str], str] = str.lower) -> str | None:
        text = row.text(column)
        return spell(text) if text else None

    operation = named("operation", names.operation_name)
    if operation is None:
        raise table.error(row, "operation", "it is empty; name one, such as aes-256-gcm.")
    length = table.parse(row, "bytes", parse_bytes)
    rate = _ops_per_sec(table, row, length)
    if rate is None:
        raise table.error(row, "ops_per_sec", "it is empty; give the rate, or delete the row.")
    cpu_us = _cpu_us(table, row, rate)
    has_options = operation in (*names.WORKLOAD_OPERATIONS, TLS_RECORD)
    if has_options and cpu_us is None:
        raise table.error(
            row,
            "cps_busy" if "cps_busy" in table.titles else "cpu_us",
            f"{operation} needs the CPU that it took; give cpu_us (CP microseconds for one) "
            "or cps_busy (CPs busy at that rate).",
        )
    jobs = table.parse(row, "jobs", _jobs)
    if cpu_us and operation == TLS_RECORD:  # its CPU time is fitted, however fast records came
        rate = (jobs or 1) * 1e6 / cpu_us
    return Measurement(
        operation=operation,
        bytes=length,
        ops_per_sec=rate,
        machine=named("machine", names.machine_name),
        platform=named("platform", names.platform_name),
        device=named("device", names.device_name),
        interface=named("interface"),
        key_mode=named("key_mode"),
        jobs=jobs,
        cards=table.parse(row, "cards", parse_count) or None,
        cpu_us=cpu_us,
        flags=_flags(table, row),
        source=_source(table),
        section=table.place(row),
        extra={
            column: table.parse(row, column, _with_point) or "" if has_options else cell.text
            for column, cell in row.cells.items()
            if column not in _FIELDS
        },
    )


def _ops_per_sec(table: UserTable, row: Row, length: int | None) -> float | None:
    unit = _DATA_RATE.search(table.titles["ops_per_sec"])

    def parse(text: str, decimal: str | None) -> float:
        if not unit:
            rate = parse_rate(text, decimal)
        elif _SCALED.search(unit.string):
            raise InputError("give the total of all jobs and cards, under a title such as MB/s.")
        elif length:
            figure = text.removesuffix(unit[0]).rstrip()
            rate = parse_number(figure, decimal) * _bytes_in(unit) / length
        else:
            raise InputError(f"{unit[0]} needs each operation's length; give it in a column bytes.")
        if not SLOWEST_PER_SEC <= rate <= FASTEST_PER_SEC:
            what = unit[0] if unit else "operations a second"
            raise InputError(f"{text!r} is not a possible rate; write {what}, like 1500.")
        return rate

    return table.parse(row, "ops_per_sec", parse)


def _bytes_in(unit: re.Match[str]) -> float:
    """Return the bytes a second of a unit. A MB is 10^6 bytes, as in IBM's tables."""
    power = " kmg".index((unit["prefix"] or " ").lower())
    small_b = unit["unit"] == "b"
    is_bits = unit["unit"].lower().startswith("bit") or (small_b and unit[0].endswith("bps"))
    if small_b and not is_bits and not unit[0].islower():
        raise InputError(f"{unit[0]} could be bits or bytes; title the column like MB/s or Mbit/s.")
    return float((1024 if unit["binary"] else 1000) ** power) / (8 if is_bits else 1)


def _jobs(text: str, decimal: str | None) -> int:
    jobs = parse_count(text, decimal)
    if not jobs:
        raise InputError("0 jobs do no work; write 1 or more, or leave it empty.")
    return jobs


def _cpu(text: str, decimal: str | None) -> float:
    number = parse_number(text, decimal)
    if not 0 <= number <= 1e6 / SLOWEST_PER_SEC:
        raise InputError(f"{text!r} is not an amount of CPU; write a number above 0, like 2.5.")
    return number


def _cpu_us(table: UserTable, row: Row, rate: float) -> float | None:
    """Return the CP time of one operation. 0 means that the clock was too coarse to see it."""
    given = table.parse(row, "cpu_us", _cpu) or None
    busy = table.parse(row, "cps_busy", _cpu)
    if not busy:
        return given
    derived = busy / rate * 1e6
    if given and not math.isclose(given, derived, rel_tol=_CPU_TOLERANCE):
        clash = f"{busy:g} CPs at this rate is {derived:.4g} us each, but cpu_us is {given:g}"
        raise table.error(row, "cps_busy", f"{clash}; correct or empty one of them.")
    return given or derived


def _flags(table: UserTable, row: Row) -> frozenset[str]:
    flags = set(re.findall(r"[^\s,;|]+", (row.text("flags") or "").lower()))
    if table.parse(row, "emulated", lambda text, _: parse_flag(text)):
        flags.add("emulated")
    return frozenset(flags)


def _with_point(text: str, decimal: str | None) -> str:
    """Respell a figure such as "1,2" or "12,5 %" for the planner; leave other text alone."""
    figure = _FIGURE.fullmatch(text)
    if not figure or figure[1].isdigit():
        return text
    try:
        parse_number(figure[1], ".")
    except InputError:
        return text  # a version or a date
    return f"{parse_number(figure[1], decimal):.15g}{figure[2]}"


def _check_lengths(table: UserTable, found: Sequence[tuple[Row, Measurement]]) -> None:
    """Refuse rows that lack a length they need, or they would be averaged as repeats."""
    row_at = {measurement.section: row for row, measurement in found}
    for series in group_series(measurement for _, measurement in found):
        bare = [measurement for measurement in series if measurement.bytes is None]
        operation = series[0].operation
        if not bare or operation in names.WORKLOAD_OPERATIONS:
            continue
        rates = [measurement.ops_per_sec for measurement in bare]
        if "bytes" not in table.titles and (
            names.is_bulk(operation) or max(rates) > 2 * min(rates)
        ):
            close = nearest("bytes", (table.titles[column] for column in table.unknown))
            fix = f"if {close!r} is that column, {renaming(close)}" if close else "add it"
            raise InputError(
                f"{table.file}: there is no column bytes, which {operation} in "
                f"{bare[0].section} needs; {fix}."
            )
        if names.is_bulk(operation) or len(bare) < len(series):
            clause = f"it is empty, but {operation} has a length; write one like 4096 or 64K."
            raise table.error(row_at[bare[0].section], "bytes", clause)


def _check_pooling(table: UserTable, found: Sequence[Measurement]) -> None:
    """Refuse to fit as one series rows that a column such as `card` shows to be several."""
    columns = [column for column in table.titles if _TELLS_APART.fullmatch(column)]
    for first, *others in group_series(found) if columns else ():
        for column, other in itertools.product(columns, others):
            one, another = (row.extra.get(column, "") for row in (first, other))
            differ = one and another and one.casefold() != another.casefold()
            if differ and first.operation not in names.WORKLOAD_OPERATIONS:
                raise InputError(
                    f"{table.file}, {other.section}, column {table.titles[column]}: {another!r} "
                    f"would be fitted together with the {one!r} of {first.section}; rename the "
                    "column to device, jobs or system, or make it part of the operation's name."
                )


def _misspelt_columns(table: UserTable) -> Iterator[Remark]:
    absent = [name for name in _FIELDS if name not in table.titles]
    for column in table.unknown:
        if close := nearest(column, absent):
            figures = {"title": repr(table.titles[column]), "renaming": renaming(column)}
            yield warning("unknown_column", source=_source(table), meant=close, **figures)
