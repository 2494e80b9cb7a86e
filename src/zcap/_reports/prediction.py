"""The answer of `zcap predict`, laid out for reading."""

from zcap._catalog.measurement import HOST_KEYS
from zcap._catalog.published import citation
from zcap._catalog.select import context_of
from zcap._models.cost import describe, measured_lengths, worst_error
from zcap._models.prediction import Answer, Prediction
from zcap._reports.catalog import context_text
from zcap._reports.document import Block, Bullets, Document, Heading, Table
from zcap._units import format_bytes


def prediction_document(prediction: Prediction) -> Document:
    """Give the figures first, then where they come from, then warnings and the other series."""
    choice = prediction.choice
    model, row = choice.model, choice.model.rows[0]
    subject = f"{choice.operation}{' decipher' if prediction.decipher else ''}"
    source = (
        f"your profile ({row.source})"
        if choice.from_profile
        else f"{citation(row.source)}, {'section ' * row.section[0].isdigit()}{row.section}"
        + (f" ({row.extra['note']})" if "note" in row.extra else "")
    )
    facts = [f"Source: {source}."]
    if len(measured_lengths(model)) > 1:
        of = " of enciphering" if prediction.decipher else ""
        of = f" of {choice.stand_in}" if choice.stand_in else of
        facts.append(f"Model{of}: {describe(model)}; worst miss {worst_error(model):.1%}.")
    else:
        facts.append("The range is at least the spread that is assumed for any measurement.")
    blocks: list[Block] = [
        Heading(": ".join(filter(None, [subject, context_text(context_of(model._subject))]))),
        Table.from_records(map(_cells, prediction.answers)).without_empty_columns(),
        Heading("Basis"),
        Bullets([*facts, *prediction.notes]),
    ]
    if prediction.warnings:
        blocks += [Heading("Warnings"), Bullets([item.message for item in prediction.warnings])]
    if choice.others:
        contexts = [context_of(series[0]) for series in (model.rows, *choice.others)]
        names = [
            name
            for name in Table.from_records(contexts).columns
            if len({context.get(name) for context in contexts}) > 1
        ]
        titles = [name if name in HOST_KEYS else f"--{name.replace('_', '-')}" for name in names]
        cells = [[context.get(name) for name in names] for context in contexts[1:]]
        blocks += [Heading("Other series that match"), Table(titles, cells)]
    return blocks


def _cells(answer: Answer) -> dict[str, object]:
    return {
        "bytes": None if answer.bytes is None else format_bytes(answer.bytes),
        "ops/s": answer.ops_per_sec,
        "low": answer.ops_per_sec_low,
        "high": answer.ops_per_sec_high,
        "measured": answer.measured_ops_per_sec if answer.bytes is not None else None,
        "us each": answer.time_us,
        "MB/s": answer.mb_per_sec,
        "basis": answer.basis,
    }
