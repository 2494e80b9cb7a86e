"""Every kind of file that zcap knows: how it is recognised, and which command reads it."""

import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pkgutil import resolve_name
from typing import Any

from zcap._errors import InputError
from zcap._readers import framing
from zcap._readers.source import Source

# What a file may be read as, and where the user gives such a file.
USES = {
    "activity": "to `zcap analyze`, or with --baseline",
    "measurements": "to `zcap fit`, or with --profile",
    "site": "to `zcap plan`",
    "discovery": "to `zcap discover`",
}
HOW_TO_REPORT = "run the RMF Postprocessor with REPORTS(CRYPTO), as examples/rmf-report.jcl does"
HOW_TO_LOG = "set the server's log up as docs/records.md shows"
SEND_WITH_RDW = "in binary after `quote site rdw`"
_AS_TEXT = "copy its text into a text file"
_UNPACK = "unpack it, or pack it with gzip"
_XMIT = "INMR01".encode("cp037")

Test = Callable[[Source], object]


@dataclass(frozen=True)
class Format:
    """A kind of file. One that nothing reads has `advice` in place of `readers`."""

    name: str  # as it follows "It is"
    matches: Test  # looks only at `head`, `start` and `name`
    # For each use, "module:function" under zcap._readers, imported only when it is needed.
    readers: Mapping[str, str] = field(default_factory=dict)
    advice: str = ""

    def __str__(self) -> str:
        places = ", or ".join(USES[use] for use in self.readers)
        return f"{self.name}; {self.advice or f'give it {places}'}"

    def read(self, use: str, source: Source, *more: Any) -> Any:
        """Call the reader for one use."""
        return resolve_name(f"zcap._readers.{self.readers[use]}")(source, *more)


class WrongFileError(InputError):
    """A file of a kind that this command does not read."""

    def __init__(self, source: Source, kind: Format) -> None:
        super().__init__(f"{source.name} is {kind}.")
        self.kind = kind


def has(pattern: str, within: int = 2**16) -> Test:
    """Look for a pattern in the first characters of a text. ^ and $ match at each line."""
    return lambda source: re.search(pattern, source.start[:within], re.MULTILINE)


def starts(*signatures: bytes) -> Test:
    """Look at a file's first bytes."""
    return lambda source: source.head.startswith(signatures)


def titled(*titles: str) -> Test:
    """Look for a line of delimited text with all of these titles, which are patterns."""
    edge = "[,;\t|]"
    cells = "".join(rf"(?=(?:.*{edge})?[> \"']*{title}[ \"']*(?:{edge}|$))" for title in titles)
    return has(rf"(?i)^(?=.{{1,1000}}$){cells}")


def _in_workbook(source: Source, parts: tuple[str, ...], *patterns: str) -> bool:
    try:
        with zipfile.ZipFile(BytesIO(source.head)) as book:
            xml = b"".join(book.open(part).read(2**16) for part in parts if part in book.namelist())
    except Exception:  # no workbook, or a damaged one, which its reader will say
        return False
    return all(re.search(pattern.encode(), xml, re.IGNORECASE) for pattern in patterns)


def _table(*titles: str) -> Test:
    """Look for titles in delimited text, or among the first texts of a workbook."""
    in_text, cells = titled(*titles), [f">{title}</t>" for title in titles]
    parts = "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"
    return lambda source: in_text(source) or _in_workbook(source, parts, *cells)


_MEASUREMENTS = {"measurements": "measurement_files:read_text"}
_LINUX_MACHINE = "usage.linux_machine:read_linux_machine"
_MEASURE = "instead run `openssl speed -elapsed"
_OWN_RESULT = "give the files that it was made from"
_OWN_PLAN = "put your changes in the site file or in the options"

# These hide what is in them, or show enough of it to be misread, so no reader is tried on them.
_WRAPPED = (
    Format("a PDF document", starts(b"%PDF"), advice=_AS_TEXT),
    Format("a picture", starts(b"\x89PNG", b"\xff\xd8\xff"), advice=_AS_TEXT),
    Format("bzip2 data", starts(b"BZh"), advice=_UNPACK),
    Format("xz data", starts(b"\xfd7zXZ"), advice=_UNPACK),
    Format("zstd data", starts(b"\x28\xb5\x2f\xfd"), advice=_UNPACK),
    Format("data packed with compress", starts(b"\x1f\x9d"), advice=_UNPACK),
    Format("gzip data that is cut off or packed twice", starts(b"\x1f\x8b"), advice="unpack it"),
    Format(
        "an old .xls workbook, or an Office file with a password",
        starts(b"\xd0\xcf\x11\xe0"),
        advice="save it as plain .xlsx or .csv",
    ),
    Format("a tar archive", lambda source: source.head[257:262] == b"ustar", advice="unpack it"),
    Format(
        "a TSO XMIT file",
        lambda source: source.head[2:8] == _XMIT,
        advice=f"RECEIVE it on z/OS, then transfer the data set {SEND_WITH_RDW}",
    ),
    Format(
        "SMF records that lost their lengths",
        lambda source: framing.is_smf_without_lengths(source.head),
        advice=f"transfer them again {SEND_WITH_RDW}",
    ),
    Format("the rows of `zcap analyze`", titled("scope", "summary_pct"), advice=_OWN_RESULT),
)
# The first that matches counts, so a narrow test comes before a wide one.
FORMATS = (
    Format(
        "an SMF dump",
        lambda source: framing.is_smf(source.head),
        {"activity": "activity.smf:read_smf", "discovery": "usage:read_dump"},
    ),
    Format(
        "zcryptstats output",
        has(r'\{\s*"zcryptstats"\s*:', within=4096),
        {"activity": "activity.zcryptstats:read_json"},
    ),
    Format(
        "zcryptstats output",
        titled("timestamp", "device", "ops", "rate", "utilization", r"avg\.duration"),
        {"activity": "activity.zcryptstats:read_csv"},
    ),
    Format(
        "the output of `zcap collect monitor`",
        titled("start", "interval[-_ ]s", "card", "rate"),
        {"activity": "activity.linux:read_monitor"},
    ),
    Format(
        "an RMF crypto report",
        has(r"C ?R ?Y ?P ?T ?O +H ?A ?R ?D|-- *CRYPTOGRAPHIC |Crypto +(HW +Ov|Acc +Ac|PKCS11 +Ac)"),
        {"activity": "activity.rmf:read_rmf", "discovery": "usage:read_reports"},
    ),
    Format(
        "the RMF Data Portal's crypto table",
        titled("crypto card type", "crypto card index"),
        {"activity": "activity.portal:read_portal"},
    ),
    Format(
        "zcryptstats output",
        has(r"UTILIZATION\s+AVG\.DURATION"),
        {"activity": "activity.zcryptstats:read_screen"},
    ),
    Format(
        "lszcrypt's list of cards",
        has(r"CARD\.DOM(AIN)?\s+TYPE|^[> \t]*[0-9a-f]{2}\s+CEX\d+[ACP]\s+(Accel|CCA-|EP11-)"),
        {"activity": "activity.linux:read_listings", "discovery": _LINUX_MACHINE},
    ),
    Format(
        "icastats output",
        has(r"function\s*\|[\s#]*hardware\s*\|[\s#]*software"),
        {"activity": "activity.linux:read_listings"},
    ),
    Format(
        "the RMF Data Portal's table without its tabs",
        has("Crypto Card Type +Crypto Card Index"),
        advice="copy it from the browser straight into a file",
    ),
    Format(
        "the table of zcap collect monitor",
        has(r"\A\s*Start +Card +Type +Requests"),
        advice="run it again with --output FILE.csv",
    ),
    Format(
        "an RMF report in XML",
        has(r"(?s)\A\s*<.*ddsml", within=4096),
        advice=f"leave out the XPRPTS DD to get text: {HOW_TO_REPORT}",
    ),
    Format(
        "Monitor III rows without the screen's title",
        has("--CPC---"),
        advice="paste the screen from its first line",
    ),
    Format(
        "RMF rows without their CRYPTOGRAPHIC banner",
        has(r"UTIL%(?s:.{0,500})CEX"),
        advice="paste the page from its heading",
    ),
    Format("a plan that zcap wrote", has(r"\A.*cp_busy"), advice=_OWN_PLAN),
    Format(
        "a plan that zcap wrote",
        lambda source: _in_workbook(source, ("xl/workbook.xml",), '"out_cp_busy"'),
        advice=_OWN_PLAN,
    ),
    Format(
        "a site file",
        has(r"(?i)^[ \t]*\[\[\s*workloads?\s*\]\]"),
        {"site": "site:read_toml"},
    ),
    Format(
        "a description of a machine",
        has(r"(?i)CPC\s+SI\s*=|CPC\s+CAPACITY|ONLINE\s+LPAR\s+BUSY|MVS\s+PARTITION\s+NAME"),
        {"discovery": "usage:read_reports"},
    ),
    Format(
        "Linux's description of its machine",
        has(r"^[^\w\n]*(Manufacturer:\s+IBM|Machine\s+type:\s+\d{4}\s*$|Vendor\s+ID:\s+IBM/S390)"),
        {"discovery": _LINUX_MACHINE},
    ),
    Format(
        "the output of `zcap collect inventory`",
        has(r'"bus"\s*:\s*\{|Card\s+Hex\s+Type\s+Mode'),
        {"discovery": "usage.machines:read_inventory"},
    ),
    Format(
        "the output of `zcap collect inventory`",
        titled("card", "mode", "state", "machine.type"),
        {"discovery": "usage.machines:read_inventory"},
    ),
    Format(
        "a result that zcap wrote",
        has(r'\A\{\s*"format_version": 1,\s*"(inputs|files?|models|cases|operation)"'),
        advice=_OWN_RESULT,
    ),
    Format(
        "a web server's log",
        lambda source: resolve_name("zcap._readers.usage.web_logs:is_log")(source),
        {"discovery": "usage.web_logs:read_log"},
    ),
    Format(
        "JSON, as a profile is",
        has(r'\A\s*(\{\s*("(?!zcryptstats)|\}|\Z)|\[\s*[]{])|"format_version":'),
        {"measurements": "measurement_files:read_json"},
    ),
    Format(
        "`cryptsetup benchmark` output, which times the kernel at one length",
        has(r"Tests are approximate using memory|Algorithm \| +Key \| +Encryption|^PBKDF2-sha\d"),
        advice=f"{_MEASURE} -evp aes-256-xts`, or `zcap collect libica`",
    ),
    Format(
        "the output of Go's benchmarks, whose names do not give an operation and a length",
        has(r"Benchmark\S+\s+\d+\s+[\d.]+ ns/op|^goarch: |sec/op +\u2502|^name +(old )?time/op"),
        advice=f"{_MEASURE} -evp aes-256-gcm`, or write a table of operation, bytes and MB/s",
    ),
    Format(
        "the output of a benchmark that zcap does not read",  # libgcrypt, BoringSSL, wolfSSL, JMH
        has(r"nanosecs/byte|^Did \d+ .* in \d+us|wolfCrypt Benchmark|^Benchmark .*Cnt +Score"),
        advice=f"{_MEASURE} -evp aes-256-gcm`, or write a table of operation, bytes and MB/s",
    ),
    Format(
        "`openssl s_time` output, which counts only the client's CPU",
        has(r"connections/user sec"),
        advice="instead run `zcap collect tls`",
    ),
    Format(
        "the table of `zcap discover`",
        _table("own_peak_rate", "total_connections"),
        advice="run that again with --output site.toml, and plan the site file",
    ),
    Format("a site file", _table("workload", "(rate|bytes.per.sec)"), {"site": "site:read_table"}),
    Format(
        "a table of measurements",
        _table(r"(throughput \()?(ops|[kmg]i?b)(/|.per.)s(ec)?\)?"),
        _MEASUREMENTS,
    ),
    Format(
        "`openssl speed` output",
        has(
            r"openssl speed|^\W{0,9}(Doing .* for \d+s|\+(DTP?|F\d?):|type\W+\d+ bytes)"
            r"|sign/s\W+verify/s|\.\d\dk +\d+\.\d\dk|^rsa +\d+ bits +\d\.\d+s"
        ),
        _MEASUREMENTS,
    ),
    Format(
        "a site file",
        lambda source: source.name.lower().endswith(".toml"),
        {"site": "site:read_toml"},
    ),
    Format(
        "HAProxy's `show info`, which has no ciphers or times",
        has(r"^CumSslConns:"),
        advice=HOW_TO_LOG,
    ),
    Format(
        "MQ's DISPLAY CHSTATUS, which has no rates over time",
        has(r"CH(ANNEL|STATUS)\(.{1,48}\)(?s:.{0,2000}?)\b(BYTSSENT|MSGS|STATUS)\("),
        advice="give `zcap discover` a dump of MQ's channel accounting, SMF 116-10",
    ),
    Format(
        "mqsmfcsv's table of channels, which has no intervals",
        titled("Chl_Name", "SSL_CipherSuite"),
        advice="give `zcap discover` the SMF dump that it was made from",
    ),
)


def formats_of(source: Source) -> Iterator[Format]:
    """Yield each format that a file matches, the likeliest first."""
    return (kind for kind in FORMATS if kind.matches(source))


def readable_as(use: str, source: Source) -> Iterator[Format]:
    """Yield those of a file's formats that have a reader for one use."""
    return (kind for kind in FORMATS if use in kind.readers and kind.matches(source))


def read_as(use: str, source: Source, *more: Any, otherwise: Callable[..., Any]) -> Any:
    """Read a file with the first reader for this use that recognises it.

    `otherwise` reads any other file. If it fails on one that is meant for another command, the
    error names that command.
    """
    for kind in _WRAPPED:
        if kind.matches(source):
            raise WrongFileError(source, kind)
    if first := next(readable_as(use, source), None):
        return first.read(use, source, *more)
    try:
        return otherwise(source, *more)
    except InputError:
        if other := next(formats_of(source), None):
            raise WrongFileError(source, other) from None
        raise
