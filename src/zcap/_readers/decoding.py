"""The bytes of a text file as text, whatever saved it."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Iterator

import charset_normalizer

EBCDIC = "cp037"
_CODE_PAGES = ["cp1252", "latin_1", EBCDIC]
_WIDE = [f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")]
# Files joined together each bring a mark, and 3270 transfers add DOS's end-of-file mark.
_MARKS = ("\ufeff", codecs.BOM_UTF8.decode("cp1252"), "\x1a")


def encoding_of(sample: bytes) -> str:
    """Choose among the encodings that the docs promise. Latin-1 fits any bytes, so one is found."""
    sample = re.sub(b"\0{8,}", b"", sample) if b"\0" in sample else sample  # padding, or a hole
    sample += b" " * (len(sample) % 2)  # UTF-16 may have been cut within a character
    is_utf_8 = sample.decode(errors="ignore").encode() == sample
    narrow = ["utf_8"] if is_utf_8 else _CODE_PAGES
    match = charset_normalizer.from_bytes(
        sample,
        cp_isolation=narrow + _WIDE if b"\0" in sample else narrow,  # any pairs pass for Chinese
        threshold=math.inf,  # tables of figures look as messy to it as a wrong encoding does
        preemptive_behaviour=False,  # a site's `encoding` key is about other files
    ).best()
    assert match is not None
    return "cp1252" if match.encoding == "latin_1" else match.encoding


def decoded(pieces: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Decode pieces, and end every line with a newline. A byte that means nothing is U+FFFD."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for piece in pieces:
        # A CRLF file that passes through a text-mode transfer gains a second CR.
        text = decoder.decode(piece)
        text = newlines.decode(text.replace("\r\r\n", "\n") if "\r" in text else text)
        for mark in _MARKS:
            text = text.replace(mark, "")
        yield text.replace("\x85", "\n")
    yield newlines.decode("", final=True)
