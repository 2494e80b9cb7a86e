"""Reports of card activity, each recognised by its content."""

from collections.abc import Sequence

from zcap._catalog.activity import Activity
from zcap._errors import InputError
from zcap._readers.activity.rmf import read_rmf
from zcap._readers.formats import (
    HOW_TO_REPORT,
    SEND_WITH_RDW,
    WrongFileError,
    formats_of,
    read_as,
    readable_as,
)
from zcap._readers.source import Progress, Source, open_source

_ACCEPTED = (
    f"give an RMF crypto report, an SMF 70-2 dump or zcryptstats output; on z/OS, {HOW_TO_REPORT}"
)


def read_activity(
    paths: Sequence[str], encoding: str | None = None, progress: Progress | None = None
) -> Activity:
    """Read every file. It is an error if none of them has crypto data."""
    if not paths:
        raise InputError(f"No file is named; {_ACCEPTED}.")
    activity = Activity()
    for path in dict.fromkeys(paths):
        with open_source(path, encoding, progress) as source:
            activity.files.append(source.file)
            try:
                read_as("activity", source, activity, otherwise=_read_any_text)
            except WrongFileError as error:
                source.file.holds = str(error.kind)
            _note_other_kinds(source)
            if not source.file.rows and not source.file.holds:
                source.file.holds = describe(source, _ACCEPTED)
    if not any(file.rows for file in activity.files):
        first, count = activity.files[0], len(activity.files)
        opening = f"None of the {count} files has crypto data. " if count > 1 else ""
        raise InputError(" ".join([opening + first.no_data(), *first.damage[:1]]))
    return activity


def _note_other_kinds(source: Source) -> None:
    """A terminal's log may hold the output of several programs, and only the first kind is read."""
    kinds = list(readable_as("activity", source)) if source.file.rows else []
    for other in kinds[1:]:
        same_reader = other.readers["activity"] == kinds[0].readers["activity"]
        if not same_reader and other.name != kinds[0].name:
            source.file.damage.append(
                f"{source.name} also holds {other.name}, which is left out; give it separately."
            )


def _read_any_text(source: Source, activity: Activity) -> None:
    """A crypto report may come after any amount of other text."""
    if source.start:
        read_rmf(source, activity)


def describe(source: Source, accepted: str) -> str:
    """Say what a file that gave nothing holds, and what to give in its place."""
    if other := next(formats_of(source), None):
        return str(other)
    if not source.head.strip():
        return f"nothing; {accepted}"
    if source.head.startswith(b"PK\x03\x04"):
        return "a zip archive or an Office file; unpack it, or save it as text or CSV"
    if not source.start:
        return (
            "binary data that is no SMF dump; transfer a dump unpacked (not tersed) and "
            f"{SEND_WITH_RDW}, and a report as text"
        )
    # It is not quoted, as a log may start with a client's address or a user's id.
    return f"text in no format that zcap reads; {accepted}"
