"""`zcap predict`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from zcap._cli import filters
from zcap._cli.output import (
    EncodingOption,
    FormatOption,
    OutputOption,
    PlotOption,
    Result,
    chart_sets,
    emit,
    note,
)
from zcap._errors import InputError
from zcap._reports.document import Table
from zcap._units import parse_bytes, readings, unambiguous


def command(
    context: typer.Context,
    name: filters.OperationArgument = None,
    lengths: Annotated[
        list[str] | None,
        typer.Option(
            "--bytes",
            metavar="LENGTHS",
            help="Such as 16K or 512,4K,1M. The default is each length that was measured.",
        ),
    ] = None,
    operation: filters.Operation = None,
    machine: filters.Machine = None,
    platform: filters.Platform = None,
    device: filters.Device = None,
    interface: filters.Interface = None,
    key_mode: filters.KeyMode = None,
    jobs: filters.Jobs = None,
    cards: filters.Cards = None,
    decipher: Annotated[
        bool, typer.Option("--decipher", help="Decipher instead of encipher (CPACF only).")
    ] = False,
    profile: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own measurements, from `zcap fit --output`."),
    ] = None,
    encoding: EncodingOption = None,
    format_name: FormatOption = None,
    output: OutputOption = None,
    plot: PlotOption = None,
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
    sizes = _parse_lengths(lengths or [])
    wanted = {
        "machine": machine,
        "platform": platform,
        "device": device,
        "interface": interface,
        "key_mode": key_mode,
        "jobs": jobs,
        "cards": cards,
    }
    for typed in (part for value in lengths or [] for part in value.split(",")):
        unambiguous("bytes", typed, parse_bytes)
    prediction = predict(choose_model(asked, wanted, profile, encoding), sizes, decipher)
    result = Result(
        document=lambda: prediction_document(prediction),
        data=prediction.to_dict,
        table=lambda: Table.from_records(prediction.records()),
        charts=lambda: chart_sets().of_prediction(prediction),
        context=context,
    )
    emit(result, format_name, output, plot)
    if (format_name or "").lower() == "csv" or (output and not format_name):
        for warning in prediction.warnings:
            note(warning.message)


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
