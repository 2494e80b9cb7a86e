"""Taking off what syslog, journald, Docker, Compose and Kubernetes put around a log's lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zcap._readers.source import Source

Column = NDArray[Any]

_ISO = r"\d{4}-\d\d-\d\dT[!-~]++"
_SYSLOG_TIME = rf"(?:\w{{3}} ++\d\d? \d\d:[\d:.]++|{_ISO})"
_COLOUR = r"(?:\x1b\[[\d;]*+m)?+"
# In the order in which they nest. The one group is the host or container that wrote the line.
_PREFIXES = tuple(
    re.compile(rf"\n(?:{prefix})?")
    for prefix in (
        rf"{_COLOUR}([\w.-]++) ++\|{_COLOUR} {_COLOUR}",  # Compose
        r"\[(pod/[!-\\^-~]++)\] ",  # kubectl logs --prefix
        # syslog and journalctl
        rf"(?:<\d++>)?+{_SYSLOG_TIME} ([!-~]++ |)(?:[!-9;-~]++: |(?=last message repeated))",
        rf"<\d++>1 {_ISO} ([!-~]++ )(?:[!-~]++ ){{3}}(?:-|\[.*?\]) ",  # RFC 5424
        rf"{_ISO} ()(?:std(?:out|err) [FP] )?+",  # CRI, and docker logs --timestamps
    )
)
_ANY_TAG = re.compile(r"\n(?:.{1,200}?[]:] ())?")
_ENVELOPE = re.compile(r'^\{(?:"log":|.*"MESSAGE" ?:)', re.MULTILINE)  # Docker's, and journald's
_PART = re.compile(rf'{_ISO} stdout P |\{{"log":".*(?<!\\n)","stream"')  # of a long line
_REPEAT = re.compile(r'[^"]*?message repeated (\d{1,9}) times(?:: \[ ?(.*)\])?$')
_HOLE = "here are NULs, as after logrotate's copytruncate. The lines around them are kept."
_SAMPLE = 8  # lines at each end of a run, in which wrappers are sought


@dataclass
class Lines:
    """A run of lines, and what their wrappers said of each."""

    texts: list[str]
    numbers: Column
    origins: Column  # stand for the hosts or containers that wrote them
    times: Column  # how many lines each stands for

    def where(self, chosen: Column) -> "Lines":
        if chosen.all():
            return self
        texts = list(compress(self.texts, chosen.tolist())) if chosen.any() else []
        return Lines(texts, self.numbers[chosen], self.origins[chosen], self.times[chosen])

    def joined(self) -> str:
        """Put a newline before each line, which a pattern finds far sooner than it finds ^."""
        return "\n".join(["", *self.texts])


def unwrapped(source: Source) -> Iterator[Lines]:
    """Yield a file's lines as the server wrote them. Lines that look odd are left for `tidy`."""
    last: dict[int, str] = {}  # each origin's latest line, which syslog may repeat
    parts: list[str] = []
    for first, text in source.line_batches():
        if "\0" in text:
            source.file.damaged(first + text.count("\n", 0, text.index("\0")), _HOLE)
            text = text.replace("\0", "")
        texts = text.split("\n")
        if text.endswith("\n"):
            texts.pop()
        count = len(texts)
        lines = Lines(texts, first + np.arange(count), np.zeros(count, int), np.ones(count, int))
        has_parts = " stdout P " in text or (text.startswith('{"log":') and _PART.search(text))
        continued = [bool(_PART.match(line)) for line in texts] if has_parts else []
        _unwrap(lines, texts[:_SAMPLE] + texts[-_SAMPLE:])
        if parts or continued:
            _join_parts(lines.texts, continued or [False] * count, parts)
        if "message repeated " in text:
            _count_repeats(lines, last)
        last[int(lines.origins[-1])] = lines.texts[-1]
        yield lines


def tidy(lines: Lines, any_tag: bool) -> None:
    """Even out the blanks of lines that were not understood, and take off more wrappers."""
    lines.texts = [" ".join(text.split()) for text in lines.texts]
    if any_tag:
        _strip(lines, _ANY_TAG)
    _unwrap(lines, lines.texts)


def _unwrap(lines: Lines, sample: list[str]) -> None:
    if _ENVELOPE.search("\n".join(sample)):
        opened = [_opened(text) for text in lines.texts]
        lines.texts = [text for text, _ in opened]
        lines.origins += [hash(host) for _, host in opened]
        sample = [_opened(text)[0] for text in sample]
    shown = "\n" + "\n".join(sample)
    for prefix in _PREFIXES:
        if len(bare := prefix.sub("\n", shown)) < len(shown):
            shown = bare
            _strip(lines, prefix)


def _strip(lines: Lines, prefix: re.Pattern[str]) -> None:
    parts = prefix.split(lines.joined())
    lines.texts, names = parts[2::2], parts[1::2]
    if any(names):
        lines.origins += np.fromiter((hash(name or "") for name in names), np.int64)


def _opened(text: str) -> tuple[str, str]:
    """Return the line in a JSON envelope, and its host."""
    try:
        envelope = json.loads(text)
        line = envelope["log" if "log" in envelope else "MESSAGE"]
        return line.rstrip("\r\n").replace("\n", " "), str(envelope.get("_HOSTNAME", ""))
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return text, ""


def _join_parts(texts: list[str], continued: list[bool], parts: list[str]) -> None:
    """Put a long line, which a container's runtime cut up, in the place of its last part."""
    for at, goes_on in enumerate(continued):
        parts.append(texts[at])
        texts[at] = "" if goes_on else "".join(parts)
        if not goes_on:
            parts.clear()


def _count_repeats(lines: Lines, last: dict[int, str]) -> None:
    """Read rsyslog's "message repeated 9 times: [ line]", and "last message repeated 9 times"."""
    for at, origin in enumerate(lines.origins.tolist()):
        text = lines.texts[at]
        if "message repeated " in text and (repeat := _REPEAT.match(text.rstrip())):
            lines.texts[at], lines.times[at] = repeat[2] or last.get(origin, text), int(repeat[1])
        last[origin] = lines.texts[at]
