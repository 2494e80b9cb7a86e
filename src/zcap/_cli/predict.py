"""`zcap predict`."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from zcap._cli import filters
from zcap._cli.output import (
    Result,
    chart_sets,
    emit,
    encoding_option,
    file_option,
    format_option,
    output_option,
    plot_option,
)
from zcap._errors import InputError
from zcap._reports.document import Table
from zcap._units import parse_bytes, readings, unambiguous


@click.command()
@click.option(
    "--bytes",
    "lengths",
    multiple=True,
    metavar="LENGTHS",
    help="Such as 16K or 512,4K,1M. The default is each length that was measured.",
)
@filters.with_filters
@click.option("--decipher", is_flag=True, help="Decipher instead of encipher (CPACF only).")
@file_option("--profile", "Your own measurements, from `zcap fit --output`.")
@encoding_option
@format_option
@output_option
@plot_option
def command(
    name: str | None,
    operation: str | None,
    lengths: Sequence[str],
    decipher: bool,
    profile: Path | None,
    encoding: str | None,
    format_name: str | None,
    output: Path | None,
    plot: Path | None,
    **wanted: str | None,
) -> None:
    """Give one operation's rate and time at any length, with a range.

    `zcap catalog` lists the operations. Where several series match, the answer says which one it
    took and lists the others.

    \b
    Examples:
      zcap predict aes-256-gcm --bytes 16K
      zcap predict aes-256-cbc --bytes 512,4K,1M --key-mode protected --decipher
      zcap predict sha-512 --bytes 16M --plot sha.png
      zcap predict rsa-2048-crt --device coprocessor --jobs 8
    """
    from zcap._api.published import choose_model
    from zcap._models.prediction import predict
    from zcap._reports.prediction import prediction_document

    asked = filters.one_operation(name, operation)
    if asked is None:
        raise InputError("Name an operation, as in `zcap predict aes-256-gcm --bytes 16K`.")
    sizes = _parse_lengths(lengths)
    for typed in (part for value in lengths for part in value.split(",")):
        unambiguous("bytes", typed, parse_bytes)
    prediction = predict(choose_model(asked, wanted, profile, encoding), sizes, decipher)
    result = Result(
        document=lambda: prediction_document(prediction),
        data=prediction.to_dict,
        table=lambda: Table.from_records(prediction.records()),
        charts=lambda: chart_sets().of_prediction(prediction),
        notes=[warning.message for warning in prediction.warnings],
    )
    emit(result, format_name, output, plot)


def _parse_lengths(values: Sequence[str]) -> list[int]:
    lengths = []
    for value in values:
        # 16,384 and 1,5M each read as one length and as a list.
        joined = re.fullmatch(r"([0-9]+(?:,[0-9]+)+)\s*([a-z]*)", value.strip(), re.IGNORECASE)
        grouped = joined and "." in readings(joined[1])
        fraction = joined and joined[2] and re.fullmatch(r"[0-9],[0-9]+", joined[1])
        if grouped or fraction or re.search(r",0[0-9]", value):
            raise InputError(
                f"--bytes {value} could be one length or several; write a length without commas, "
                "and repeat --bytes for each."
            )
        try:
            lengths += [parse_bytes(part) for part in value.split(",")]
        except InputError as error:
            raise InputError(f"--bytes: {error}") from None
    return lengths
