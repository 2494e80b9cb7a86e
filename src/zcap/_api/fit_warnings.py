"""What a user should know before trusting a fit, or planning from its profile."""

from collections.abc import Iterator, Sequence

from zcap._api.doubts import Fitted, doubts_of_fits, doubts_of_runs
from zcap._catalog.measurement import Measurement, doubts, trusted
from zcap._errors import InputError, Remark, suggest
from zcap._messages import warning
from zcap._models.cost import measured_lengths
from zcap._readers.context import parse_device, parse_machine
from zcap._readers.names import WORKLOAD_OPERATIONS, misspelt_operation

_PLATFORMS = ("zos", "linux")


def fit_warnings(rows: Sequence[Measurement], fits: Sequence[Fitted]) -> list[Remark]:
    """Return the warnings, the ones that cost most to ignore first."""
    return [
        *(doubt.remark for doubt in doubts_of_runs(rows)),
        *(warning("profile_doubt", doubt=doubt) for doubt in doubts(rows)),
        *_of_flags(rows, fits),
        *_of_names(rows),
        *(doubt.remark for doubt in doubts_of_fits(fits)),
        *_of_context(rows),
    ]


def _of_flags(rows: Sequence[Measurement], fits: Sequence[Fitted]) -> Iterator[Remark]:
    if names := [row.operation for row in rows if "emulated" in row.flags]:
        yield warning("emulated", names=names)
    # A fit uses swamped points only where it has no others.
    if names := [model.operation for model, _ in fits if "swamped" in model.rows[0].flags]:
        yield warning("profile_unused.swamped", names=names)
    if floors := [row for row in rows if "floor" in row.flags]:
        yield warning("floor", names=[row.operation for row in floors], rows=floors)
    if names := [model.operation for model, _ in fits if len(measured_lengths(model)) == 1]:
        yield warning("one_length", names=names)


def _of_names(rows: Sequence[Measurement]) -> Iterator[Remark]:
    """Point out names that a plan will not recognise. Any name can be fitted."""
    typed = (row for row in rows if row.interface not in ("openssl", "libica", "zcrypt"))
    for operation in dict.fromkeys(row.operation for row in typed):
        if close := misspelt_operation(operation):
            yield warning("profile_unused.operation", operation=operation, meant=close)
    rates = (row for row in rows if row.operation not in WORKLOAD_OPERATIONS)
    if mixed := [row.device for row in rates if row.device and "+" in row.device]:
        yield warning("profile_unused.mixed", names=mixed)
    checks = {"device": parse_device, "machine": parse_machine, "platform": _parse_platform}
    for column, check in checks.items():
        for name, row in {getattr(row, column): row for row in reversed(rows)}.items():
            try:
                if name not in (None, "other") and "+" not in name:  # + joins mixed card types
                    check(name)
            except InputError as error:
                yield warning("profile_unused.name", row=row, column=column, cause=str(error))


def _parse_platform(name: object) -> str:
    if name not in _PLATFORMS:
        raise InputError(f"{name!r} is unknown; {suggest(str(name), _PLATFORMS)}")
    return str(name)


def _of_context(rows: Sequence[Measurement]) -> Iterator[Remark]:
    operations = (row for row in trusted(rows) if row.operation not in WORKLOAD_OPERATIONS)
    if names := [row.operation for row in operations if row.device is None]:
        yield warning("profile_context.device", names=names)
    if files := [row.source for row in rows if row.machine is None]:
        yield warning("profile_context.machine", files=files)
