"""Telling a file that is as zcap wrote it from one that someone has edited."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from zcap._errors import InputError

_OPENING = "# Checksum, by which zcap tells that you have edited this:"

PathName = str | os.PathLike[str]


def stamped(text: str, *companions: str) -> str:
    """End a TOML text with its checksum, and those of the files that are written beside it."""
    return f"{text}\n{' '.join([_OPENING, *map(_checksum, (text, *companions))])}\n"


def refuse_if_edited(path: PathName, companions: Mapping[Path, str] | None = None) -> None:
    """Raise InputError if replacing a stamped file, or those beside it, would lose someone's work.

    `companions` has the text that each of those is to hold.
    """
    text = _read(path)
    body, _, stamp = text.rpartition(_OPENING)
    stamp, _, added = stamp.partition("\n")
    checksums = stamp.split()
    if text.strip() and (added.strip() or [_checksum(body)] != checksums[:1]):
        raise _refusal(path)
    for other, new in (companions or {}).items():
        if (held := _read(other)).strip() and _checksum(held) not in (*checksums, _checksum(new)):
            raise _refusal(other)


def _read(path: PathName) -> str:
    try:
        return Path(path).expanduser().read_text("utf-8-sig", errors="replace")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return ""
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}; choose another file.") from None


def _checksum(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:12]


def _refusal(path: PathName) -> InputError:
    return InputError(
        f"{path} has been edited, or zcap did not write it. Choose another name, or replace it "
        "with --force (in Python, force=True)."
    )
