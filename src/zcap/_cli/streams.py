"""Standard output and error, which may be closed, full, or a pipe that nobody reads."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import TextIO

from zcap._errors import InputError, without_controls


def prepare_streams() -> None:
    """Make both streams take any text. One that the caller closed is None until now."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")  # so that writing fails
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a user's text in a Windows code page


@contextlib.contextmanager
def printing() -> Iterator[None]:
    """Print within this block. If the reader closes the pipe, the block ends with no error."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.filename is not None:
            raise
        _discard(sys.stdout)
        if error.errno != errno.EPIPE and (os.name, error.errno) != ("nt", errno.EINVAL):
            reason = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise InputError(f"Cannot use stdout: {reason}.") from None


class PlainText(io.StringIO):
    """Passes text on to a stream, without the control codes that an input file may have held."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(without_controls(text))


def note(message: str) -> None:
    """Say something that is not part of the result."""
    try:
        print(without_controls(message), file=sys.stderr)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Drop what is left, which Python would try to flush again on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
