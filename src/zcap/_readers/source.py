"""One input file: opened once, unpacked, and given as bytes or text within the limits."""

import contextlib
import gzip
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import BinaryIO

from zcap._catalog.activity import SourceFile
from zcap._errors import InputError
from zcap._files import note_input, printable
from zcap._readers import framing
from zcap._readers.decoding import EBCDIC, decoded, encoding_of
from zcap._units import parse_encoding

MAX_BYTES = 16 * 2**30  # of a file that is streamed, unpacked
MAX_WHOLE_BYTES = 64 * 2**20  # of one that is read whole
MAX_LINE = 65_536
# Reports of idle cards pack about 100 to 1, and gzip can do no more than 1,032 to 1.
MAX_PACKING = 500
PIECE_BYTES = 2**20
_ANY_PACKING_BYTES = 32 * 2**20
_GZIP = b"\x1f\x8b\x08"
_NOT_ASCII = bytes(range(128, 256))
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
# What a web page, a word processor or a PDF puts in place of blanks and hyphens.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\xa0\u2007\u2009\u202f", " ") | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
)

Progress = Callable[[int], None]  # takes the number of bytes just read


@contextlib.contextmanager
def open_source(
    path: str | os.PathLike[str], encoding: str | None = None, progress: Progress | None = None
) -> Iterator["Source"]:
    """Open a file, or standard input for "-", and turn any failure to read into InputError."""
    name, full = printable(os.fspath(path)), os.path.expanduser(path)
    encoding = None if encoding is None else parse_encoding(encoding)
    try:
        if name == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input; name a file instead of -.")
            yield Source("standard input", sys.stdin.buffer, encoding, progress)
            return
        if not os.path.exists(full):
            raise InputError(f"{name} does not exist; check the name and the folder.")
        if os.path.isdir(full):
            raise InputError(f"{name} is a folder; name a file in it.")
        _check_size(os.path.getsize(full), name)
        with open(full, "rb") as file:
            yield Source(name, file, encoding, progress)
    except UnicodeError:  # only from a decoder that the user named, such as utf-16 with no mark
        raise InputError(f"{name} is not in {encoding}; name another encoding, or none.") from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot read {name}: {reason}; check its name and access.") from None


class Source:
    """An open file. `head` and `start` are for recognising it, and use none of it up.

    `read` and `text` may be called again. A file that is longer than its head streams only once.
    """

    def __init__(
        self, name: str, file: BinaryIO, encoding: str | None, progress: Progress | None
    ) -> None:
        note_input(file)
        self.name = name
        self.file = SourceFile(name)  # what it turns out to be, and where it is damaged
        self._encoding = encoding
        self._rest = _pieces(_Counted(file, progress), self.file)
        self.head = next(self._rest, b"")  # at least PIECE_BYTES, unless that is all
        # A log that is emptied under its writer starts with as many NULs as it had bytes.
        while self.head.startswith(bytes(8)):
            more = next(self._rest, b"")
            self.head = bytes(8) + (self.head + more).lstrip(b"\0")
            if not more or len(self.head) >= PIECE_BYTES:
                break
        self._whole: bytes | None = None

    @cached_property
    def start(self) -> str:
        """The head as text, or "" if the file is binary."""
        if self.head.startswith(b"PK\x03\x04") or framing.is_smf(self.head):
            return ""
        text = "".join(self._texts([self.head], SourceFile(self.name)))
        sample = text[:65_536]
        return "" if len(_CONTROL.findall(sample)) > 0.04 * len(sample) else text

    def pieces(self) -> Iterator[bytes]:
        """Stream the bytes."""
        return chain([self.head], self._rest) if self._whole is None else iter([self._whole])

    def texts(self) -> Iterator[str]:
        """Stream the text, in pieces that may end anywhere."""
        return filter(None, self._texts(self.pieces(), self.file))

    def line_batches(self) -> Iterator[tuple[int, str]]:
        """Stream runs of whole lines, each with the number of its first line.

        Only the last run can lack its final newline, and then it is a single line.
        """
        number, held = 1, ""
        for text in self.texts():
            text = held + (text if text.isascii() else text.translate(_LOOKALIKES))
            text = re.sub("\0+", "\0", text) if "\0" in text else text  # a hole is no long line
            _check_lengths(text, number, self.name)
            end = text.rfind("\n") + 1
            text, held = text[:end], text[end:]
            if text:
                yield number, text
                number += text.count("\n")
                framing.check_records(number - 1, self.name)
        if held:
            yield number, held

    def lines(self) -> Iterator[tuple[int, str]]:
        """Stream the lines, without their ends, each with its number."""
        for first, text in self.line_batches():
            yield from enumerate(text.removesuffix("\n").split("\n"), first)

    def read(self) -> bytes:
        """Return all of the bytes, of a kind of file that is never large."""
        if self._whole is None:
            whole = bytearray()
            for piece in self.pieces():
                whole += piece
                if len(whole) > MAX_WHOLE_BYTES:
                    raise InputError(
                        f"{self.name} is past the limit of {MAX_WHOLE_BYTES // 2**20} MiB for "
                        "this kind of file; keep only what zcap needs of it."
                    )
            if self.file.damage:
                raise InputError(self.file.damage[0])
            self._whole = bytes(whole)
        return self._whole

    def text(self) -> str:
        """Return all of the text, of a kind of file that is never large."""
        data = self.read()
        if data == self.head:
            return self.start
        return "".join(decoded([data], self._encoding or encoding_of(data)))

    def _texts(self, pieces: Iterable[bytes], file: SourceFile) -> Iterator[str]:
        framed = framing.is_framed_text(self.head)
        sample = framing.without_lengths(self.head) if framed else self.head
        # A head may end within a character.
        sample = sample[:PIECE_BYTES].rstrip(_NOT_ASCII) if sample[PIECE_BYTES - 1 :] else sample
        encoding = self._encoding or encoding_of(sample)
        if framed:
            newline = "\n".encode(encoding)
            return decoded(framing.text_records(pieces, self.head, newline, file), encoding)
        texts, first = decoded(pieces, encoding), "".join(decoded([self.head], encoding))
        from_a_data_set = encoding == EBCDIC or "UTIL%" in first
        if "\n" in first or not from_a_data_set:
            return texts
        if "\u2026" in first:  # EBCDIC's newline after iconv, which Windows-1252 reads as this
            return (text.replace("\u2026", "\n") for text in texts)
        return framing.fixed_records(texts, first, self.name)


class _Counted:
    """A stream that counts what is read, and shows its first bytes without seeking."""

    def __init__(self, file: BinaryIO, progress: Progress | None) -> None:
        self._file, self._progress = file, progress
        self.first = file.read(len(_GZIP))
        self.count = 0

    def read(self, size: int) -> bytes:
        data = self.first[self.count : self.count + size]
        data += self._file.read(size - len(data))
        self.count += len(data)
        if self._progress:
            self._progress(len(data))
        return data


def _pieces(stream: _Counted, file: SourceFile) -> Iterator[bytes]:
    """Yield the content in pieces, of which all but the last have at least PIECE_BYTES."""
    read, step = stream.read, PIECE_BYTES
    if stream.first == _GZIP:
        read, step = gzip.GzipFile(fileobj=stream, mode="rb").read1, 16_384  # type: ignore[call-overload]
    held, total, fault = bytearray(), 0, ""
    try:
        while data := read(step):  # a fault loses what its step unpacked to
            total += len(data)
            _check_size(total, file.name)
            if total > max(_ANY_PACKING_BYTES, MAX_PACKING * stream.count):
                raise InputError(
                    f"{file.name} unpacks to over {MAX_PACKING} times its size, which no "
                    "real report does; if it is one, unpack it first."
                )
            held += data
            if len(held) >= PIECE_BYTES:
                yield bytes(held)
                held.clear()
    except EOFError:
        fault = "is cut off here, so the rest is lost"
    except (zlib.error, gzip.BadGzipFile):
        fault = "is damaged near here, so the rest is lost and what came before may be wrong"
    if fault:
        file.damage.insert(0, f"{file.name}, byte {stream.count}: the gzip data {fault}.")
    if held:
        yield bytes(held)


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is past the limit of {MAX_BYTES / 2**30:g} GiB unpacked; "
            "extract only its crypto data, or split it."
        )


def _check_lengths(text: str, number: int, name: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        end = text.rfind("\n", start, start + MAX_LINE + 1)
        if end < 0:
            line = number + text.count("\n", 0, start)
            raise InputError(
                f"{name}, line {line} is past the limit of {MAX_LINE:,} characters; "
                "if it is a report, transfer it again as text so that it keeps its line ends."
            )
        start = end + 1
