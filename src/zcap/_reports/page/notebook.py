"""What a notebook shows for a model, which has no report of its own."""

from zcap._catalog.published import citation
from zcap._catalog.select import context_of
from zcap._models.cost import Model, describe
from zcap._reports.catalog import context_text
from zcap._reports.document import Document, Heading, Paragraph, Table
from zcap._units import format_bytes


def model_document(model: Model) -> Document:
    first, subject = model.rows[0], model._subject
    rows = [
        [
            None if row.bytes is None else format_bytes(row.bytes),
            row.ops_per_sec,
            fitted,
            f"{round(fitted / row.ops_per_sec - 1, 3) + 0:+.1%}",
        ]
        for row, fitted in zip(model.rows, model._predicted().tolist(), strict=True)
    ]
    return [
        Heading(": ".join(filter(None, [model.operation, context_text(context_of(subject))]))),
        Paragraph(f"Time = {describe(model)}"),
        *([Paragraph(f"Scaled from {first.operation} on {first.machine}:")] * model._is_carried),
        Table(["Bytes", "Measured/s", "Fitted/s", "Miss"], rows),
        Paragraph(f"Source: {citation(first.source)}."),
    ]
