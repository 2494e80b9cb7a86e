"""The report of `zcap fit`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zcap._api.fitting import Fit, FittedSeries, workload_rows
from zcap._catalog.measurement import HOST_KEYS, Measurement, group_series, is_collected
from zcap._catalog.published import citation
from zcap._catalog.reading import LeftOut
from zcap._catalog.select import context_of
from zcap._errors import either
from zcap._models.comparison import Comparison
from zcap._models.cost import describe, measured_lengths
from zcap._reports.catalog import context_text, context_words
from zcap._reports.document import Block, Bullets, Document, Heading, Paragraph, Table, number
from zcap._units import format_bytes


def fit_document(result: Fit) -> Document:
    """Lay out the models, each beside the published figures, then what needs attention."""
    blocks: list[Block] = []
    single_rates: dict[str, list[FittedSeries]] = {}
    for series in result._series:
        if len({row.bytes for row in series.rows}) > 1:
            blocks += _curve(series)
        else:
            context = _context(replace(series.rows[0], jobs=None, cards=None))
            single_rates.setdefault(context, []).append(series)
    for context, group in single_rates.items():
        blocks += [Heading(f"Single rates{f': {context}' if context else ''}"), _rates(group)]
    collected = [row for row in workload_rows(result._reading.rows) if is_collected(row)]
    for rows in group_series(collected):
        blocks += _connections(rows)
    if workloads := [row for row in workload_rows(result._reading.rows) if not is_collected(row)]:
        blocks += [Heading("Your workload figures (stored, not fitted)"), _workloads(workloads)]
    compared = [series.comparison for series in result._series if series.comparison]
    if sources := dict.fromkeys(citation(comparison.row.source) for comparison in compared):
        note = (
            "Rates are operations a second. Ratio is yours over the published one, for one job on "
            f"CPACF, or one card with as many jobs. Published: {'; '.join(sources)}."
        )
        blocks += [Heading("Notes"), Paragraph(note)]
    if result._reading.left_out:
        blocks += [Heading("Left out"), Bullets(left_out_lines(result._reading.left_out))]
    if result._warnings:
        blocks += [Heading("Warnings"), Bullets([notice.message for notice in result._warnings])]
    return blocks


def left_out_lines(rows: Sequence[LeftOut]) -> list[str]:
    """Describe the rows that give no rate, once for each operation and reason."""
    places: dict[tuple[str, str, str], list[str]] = {}
    for row in rows:
        places.setdefault((row.source, row.operation, row.reason), []).append(row.section)
    return [
        f"{source}, {first}{f' and {len(more)} more' if more else ''}"
        f"{f' ({operation})' if operation else ''}: {reason}"
        for (source, operation, reason), (first, *more) in places.items()
    ]


def _context(row: Measurement) -> str:
    host = [
        text if key in ("library", "cipher") else f"{key.replace('_', ' ')} {text}"
        for key in HOST_KEYS
        if (text := row.extra.get(key)) and (key, text) != ("fips", "no")
    ]
    emulated = "EMULATED" * ("emulated" in row.flags)
    return ", ".join(filter(None, [emulated, context_text(context_of(row)), *host]))


def _marks(rows: Sequence[Measurement]) -> str:
    return " ".join(sorted({flag for row in rows for flag in row.flags} - {"emulated"}))


def _beside(comparison: Comparison | None, row: Measurement) -> tuple[float | None, float | None]:
    return (comparison.published(row.bytes), comparison.ratio(row)) if comparison else (None, None)


def _points(series: FittedSeries) -> Iterator[tuple[Measurement, int, bool]]:
    """Yield each length's mean row, its number of repeats, and whether the fit used it."""
    groups: dict[tuple[int, bool], list[Measurement]] = {}
    for used, rows in ((True, series.model.rows), (False, series.set_aside)):
        for row in rows:
            groups.setdefault((row.bytes or 0, used), []).append(row)
    for (_, used), repeats in sorted(groups.items()):
        rate = len(repeats) / sum(1 / row.ops_per_sec for row in repeats)  # times are averaged
        flags = frozenset(flag for row in repeats for flag in row.flags)
        yield (
            replace(repeats[0], ops_per_sec=float(f"{rate:.12g}"), flags=flags),
            len(repeats),
            used,
        )


def _curve(series: FittedSeries) -> Iterator[Block]:
    model, comparison = series.model, series.comparison
    context = _context(series.rows[0])
    yield Heading(f"{model.operation}{f': {context}' if context else ''}")
    yield Paragraph(f"Time = {describe(model)}")
    if certainty := _certainty(series):
        yield Paragraph(certainty)
    rows = []
    for row, repeats, used in _points(series):
        fitted = float(model.ops_per_sec(row.bytes)) if used else None
        miss = None if fitted is None else f"{round(fitted / row.ops_per_sec - 1, 3) + 0:+.1%}"
        notes = [_marks([row]), f"mean of {repeats}" * (repeats > 1), "not used" * (not used)]
        note = ", ".join(filter(None, notes))
        published, ratio = _beside(comparison, row)
        length = format_bytes(row.bytes or 0)
        rows.append([length, row.ops_per_sec, fitted, miss, published, fitted and ratio, note])
    columns = ["Bytes", "Measured", "Fitted", "Miss", "Published", "Ratio", "Note"]
    yield Table(columns, rows).without_empty_columns()
    if comparison:
        row = comparison.row
        theirs = {published.bytes for published in comparison.model.rows}
        between = dict.fromkeys(
            format_bytes(own.bytes or 0)
            for own in series.rows
            if own.bytes not in theirs and comparison.published(own.bytes)
        )
        scaled = f"; interpolated at {either(between, 'and')}" if between else ""
        yield Paragraph(f"Published: {_context(row)}; section {row.section}{scaled}.")


def _certainty(series: FittedSeries) -> str:
    if len(measured_lengths(series.model)) < 2:
        return ""
    data = series.model.to_dict()
    units = {"setup_us": "us", "ns_per_byte": "ns a byte"}
    ranges = [
        f"{number(interval[0], 4)} to {number(interval[1], 4)} {unit}"
        for name, unit in units.items()
        if (interval := data["intervals"][name])
    ]
    if not ranges:
        return "Two lengths fit any line exactly; a third would show how good it is."
    held_out = data["leave_one_out_error"]
    return f"{data['confidence']:.0%} confidence: {', '.join(ranges)}." + (
        "" if held_out is None else f" Worst miss of a length left out of the fit: {held_out:.1%}."
    )


def _rates(group: Sequence[FittedSeries]) -> Table:
    rows = []
    for series in group:
        row, comparison = series.model.rows[0], series.comparison
        rate = float(f"{series.model.ops_per_sec(row.bytes):.12g}")
        published, ratio = _beside(comparison, row)
        ratio = ratio and ratio * rate / row.ops_per_sec  # repeats are averaged
        theirs = context_words(context_of(comparison.row)) if comparison else {}
        against = " ".join(filter(None, map(theirs.get, ("device", "jobs", "cards"))))
        length = None if row.bytes is None else format_bytes(row.bytes)
        skipped = len(series.set_aside)
        note = _marks(series.model.rows) or (f"{skipped} not used" if skipped else "")
        rows.append(
            [row.operation, length, row.jobs, row.cards, rate, published, against, ratio, note]
        )
    columns = ["Operation", "Bytes", "Jobs", "Cards", "Measured", "Published", "On", "Ratio"]
    return Table([*columns, "Note"], rows).without_empty_columns()


def _connections(rows: Sequence[Measurement]) -> Iterator[Block]:
    """Show one suite's rows of `collect tls`, without the columns that describe the run."""
    yield Heading(f"{rows[0].operation}: {_context(rows[0])}")
    cells = (
        {
            "Key": " ".join(filter(None, map(row.extra.get, ("key_type", "key_bits")))),
            "Curve": row.extra.get("curve"),
            "Resumed": row.extra.get("resumption"),
            "CP us each": row.cpu_us,
            "Note": _marks([row]),
        }
        for row in rows
    )
    yield Table.from_records(cells).without_empty_columns()


def _workloads(rows: Sequence[Measurement]) -> Table:
    cells = (
        {
            "Unit": row.operation,
            "Rate": row.ops_per_sec,
            "CP us each": row.cpu_us,
            "Machine": " ".join(filter(None, [row.machine, row.platform])),
            "With": ", ".join(f"{key}={text}" for key, text in row.extra.items()),
        }
        for row in rows
    )
    return Table.from_records(cells).without_empty_columns()
