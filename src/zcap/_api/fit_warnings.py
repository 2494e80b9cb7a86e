"""What a user should know before trusting a fit, or planning from its profile."""

from collections.abc import Iterator, Sequence

from zcap._api.doubts import Fitted, doubts_of_fits, doubts_of_runs, some
from zcap._catalog.measurement import Measurement, trusted
from zcap._errors import InputError, Remark, suggest
from zcap._models.cost import measured_lengths
from zcap._readers.context import is_public_key, parse_device, parse_machine
from zcap._readers.names import WORKLOAD_OPERATIONS, misspelt_operation

_PLATFORMS = ("zos", "linux")


def fit_warnings(rows: Sequence[Measurement], fits: Sequence[Fitted]) -> list[Remark]:
    """Return the warnings, the ones that cost most to ignore first."""
    stored = dict.fromkeys(row.extra["doubt"] for row in rows if row.extra.get("doubt"))
    return [
        *(doubt.remark for doubt in doubts_of_runs(rows)),
        *(Remark("profile_doubt", doubt) for doubt in stored),
        *_of_flags(rows),
        *_of_names(rows),
        *(doubt.remark for doubt in doubts_of_fits(fits)),
        *_of_lengths(fits),
        *_of_context(rows),
    ]


def _of_flags(rows: Sequence[Measurement]) -> Iterator[Remark]:
    def flagged(flag: str) -> str:
        return some(row.operation for row in rows if flag in row.flags)

    if names := flagged("emulated"):
        yield Remark(
            "emulated",
            f"Measured under emulation: {names}. That says nothing of IBM Z, and zcap plan "
            "refuses it; measure on real hardware.",
        )
    if names := flagged("swamped"):
        yield Remark(
            "swamped",
            f"The collector's own cost swamped points of {names}. Plans ignore those points, and "
            "a fit uses them only if it has no others; measure longer lengths.",
        )
    if names := flagged("floor"):
        notes = (row.extra.get("note") for row in rows if "floor" in row.flags)
        why = next(filter(None, notes), "measure with more jobs, or on a quieter system")
        yield Remark(
            "floor", f"The rate of {names} is a floor, so the hardware may do more: {why}."
        )


def _of_names(rows: Sequence[Measurement]) -> Iterator[Remark]:
    """Point out names that a plan will not recognise. Any name can be fitted."""
    typed = (row for row in rows if row.interface not in ("openssl", "libica", "zcrypt"))
    for operation in dict.fromkeys(row.operation for row in typed):
        if close := misspelt_operation(operation):
            yield Remark(
                "unknown_name",
                f"No plan uses an operation called {operation}; did you mean {close}?",
            )
    rates = (row for row in rows if row.operation not in WORKLOAD_OPERATIONS)
    if mixed := some(row.device for row in rates if row.device and "+" in row.device):
        yield Remark(
            "mixed_cards",
            f"No plan uses rows that ran on several types of card at once ({mixed}); measure each "
            "type alone, with `zcap collect --device`.",
        )
    checks = {"device": parse_device, "machine": parse_machine, "platform": _parse_platform}
    for column, check in checks.items():
        for name, row in {getattr(row, column): row for row in reversed(rows)}.items():
            try:
                if name not in (None, "other") and "+" not in name:  # + joins mixed card types
                    check(name)
            except InputError as error:
                place = f"{row.source}, {row.section}"
                yield Remark("unknown_name", f"{place}: a plan cannot use this {column}: {error}")


def _parse_platform(name: object) -> str:
    if name not in _PLATFORMS:
        raise InputError(f"{name!r} is unknown; {suggest(str(name), _PLATFORMS)}")
    return str(name)


def _of_lengths(fits: Sequence[Fitted]) -> Iterator[Remark]:
    if names := some(model.operation for model, _ in fits if len(measured_lengths(model)) == 1):
        yield Remark(
            "one_length",
            f"One length cannot tell setup from cost per byte: measure a second for {names}.",
        )


def _of_context(rows: Sequence[Measurement]) -> Iterator[Remark]:
    operations = [row for row in trusted(rows) if row.operation not in WORKLOAD_OPERATIONS]
    unplaced = [row.operation for row in operations if row.device is None]
    if names := some(name for name in unplaced if is_public_key(name)):
        yield Remark(
            "no_device",
            f"No device is given for {names}, so a plan cannot size cards from them; add a "
            "device column, or --device cex8a (or cex8c, cpacf, software).",
        )
    if names := some(name for name in unplaced if not is_public_key(name)):
        yield Remark(
            "no_device",
            f"No device is given for {names}, so a plan takes that work as CPACF's; add a "
            "device column, or --device, to say what did it.",
        )
    if files := some(row.source for row in rows if row.machine is None):
        yield Remark(
            "no_machine",
            f"No machine is given in {files}, so a plan cannot scale the figures to another; "
            "add a machine column, or --machine.",
        )
