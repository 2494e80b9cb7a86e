"""The options of `zcap collect`, and their help."""

import argparse
import re
import textwrap
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from zcap._errors import InputError, suggest
from zcap._units import format_bytes, parse_bytes, parse_count, parse_number
from zcap.collect._libica_operations import OPERATIONS
from zcap.collect._run import CARD_SECONDS, CPACF_SECONDS, MOST_JOBS
from zcap.collect._tls import cases
from zcap.collect._tls.run import TLS_SECONDS

_DESCRIPTION = """\
Measure a Linux on Z system. Carry the CSV file to any computer for `zcap fit`.
`python -m zcap.collect` is the same command, and needs only Python and cffi.

examples:
  zcap collect inventory
  zcap collect tls --output tls.csv
  zcap collect libica --output libica.csv
  zcap collect zcrypt --key-bits 2048 --output cards.csv
  zcap collect monitor --interval 60 --count 1440 --output day.csv
"""
_TLS = f"""\
Measure a TLS server's CPU time for full and resumed connections, and records.
It runs its own server and client on loopback, through the system's OpenSSL.

examples:
  zcap collect tls --output tls.csv
  zcap collect tls --protocols 1.3 --curves x25519mlkem768 --key-bits 3072

curves:
  {", ".join(cases.CURVES)}
"""
_LIBICA = f"""\
Time ciphers, hashes, RSA and elliptic curves through libica, on CPACF or cards.
Each is checked against a known answer first, and software is never timed.

examples:
  zcap collect libica --output libica.csv
  zcap collect libica --operations sha-512,gcm --sizes 1K,64K --jobs 1,8

operations:
{textwrap.indent(textwrap.fill(", ".join(OPERATIONS), 76, break_on_hyphens=False), "  ")}
"""
_ZCRYPT = """\
Load the cards with RSA requests, doubling the jobs until the rate levels off.
This slows every LPAR and guest that shares those cards while it runs.

examples:
  zcap collect zcrypt --output cards.csv
  zcap collect zcrypt --operations rsa-2048-crt,rsa-2048-mix-80 --jobs 1,8,32

operations, where BITS is 1024, 2048, 3072 or 4096:
  rsa-BITS-crt         private key in CRT format
  rsa-BITS-me-public   modular exponentiation with the exponent 65537
  rsa-BITS-me-private  the same with the private exponent
  rsa-BITS-mix-N       N in 100 requests are me-public and the rest are crt
"""
_INVENTORY = """\
List the machine and its cards: modes, domains, state, polling and interrupts.

example:
  zcap collect inventory --format json
"""
_MONITOR = """\
Record each card's request rate and backlog, for this Linux system's requests.
It adds no load. `zcap analyze` reads the CSV file.

example:
  zcap collect monitor --interval 60 --count 1440 --output day.csv
"""
COMMANDS = {
    "tls": ("Time TLS connections and records through OpenSSL.", _TLS),
    "libica": ("Time CPACF and card operations through libica.", _LIBICA),
    "zcrypt": ("Find the cards' RSA latency and capacity.", _ZCRYPT),
    "inventory": ("List the machine and its cards.", _INVENTORY),
    "monitor": ("Record each card's request rate and backlog.", _MONITOR),
}

_DEFAULT_SIZES = "64,256,1K,4K,16K,64K,1M"
_LONGEST = 16 * 1024**2
_DAY_S = 86400


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(
            f"{message.removeprefix('argument ').rstrip('.')}; see `{self.prog} --help`."
        )


def _number(parse: Callable[[str], Any], low: float, high: float) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            value = parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from error
        if not low <= value <= high:
            top = format_bytes(high) if parse is parse_bytes else high
            raise argparse.ArgumentTypeError(f"{text} is out of range; give {low:g} to {top}")
        return value

    return convert


def _seconds(text: str) -> float:
    return parse_number(text.strip().removesuffix("s"))


def _listed(convert: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    def split(text: str) -> list[Any]:
        items = [item.strip() for item in text.split(",") if item.strip()]
        if not items:
            raise argparse.ArgumentTypeError("the list is empty; separate its items with commas")
        for item in items:
            if re.fullmatch(r"0\d\d", item):
                raise argparse.ArgumentTypeError(
                    f"commas separate the items of {text}; write no thousands separator"
                )
        return [convert(item) for item in items]

    return split


def _add_list(
    parser: argparse.ArgumentParser, flag: str, convert: Callable[[str], Any], text: str
) -> None:
    parser.add_argument(flag, type=_listed(convert), action="extend", metavar="LIST", help=text)


_jobs = _number(parse_count, 1, MOST_JOBS)
_key_bits = _number(parse_count, 1, 65536)


def _add_tls(parser: argparse.ArgumentParser) -> None:
    def add(flag: str, convert: Callable[[str], Any], text: str, default: Iterable[object]) -> None:
        _add_list(parser, flag, convert, f"{text} (default: {','.join(map(str, default))})")

    add("--operations", str, "what to measure", cases.OPERATIONS)
    add("--protocols", str, "TLS versions", cases.PROTOCOLS)
    add("--ciphers", str, "suites, by code or by IANA or OpenSSL name", cases.DEFAULT_CIPHERS)
    add("--curves", str, "groups for ECDHE", cases.DEFAULT_CURVES)
    add("--key-bits", _key_bits, "the server's RSA or ECC keys", cases.DEFAULT_KEY_BITS)
    lengths = _number(parse_bytes, 1, cases.RECORD_BYTES)
    add("--sizes", lengths, "lengths of records, up to 16K", map(format_bytes, cases.DEFAULT_SIZES))
    add("--jobs", _jobs, "numbers of parallel servers, each with a client", [1])
    _add_timing(parser, f"{TLS_SECONDS:g}")
    parser.add_argument(
        "--library", metavar="FILE", help="the libssl to load (default: libssl.so.4, .3 or .1.1)"
    )


def _add_measuring(parser: argparse.ArgumentParser, libica: bool) -> None:
    add_list = partial(_add_list, parser)
    add_list("--operations", str, "names, or parts of names such as rsa-2048 or crt (default: all)")
    if libica:
        lengths = f"lengths for ciphers and hashes (default: {_DEFAULT_SIZES})"
        add_list("--sizes", _number(parse_bytes, 1, _LONGEST), lengths)
    add_list("--key-bits", _key_bits, "RSA sizes where no name gives one (default: 1024,2048,4096)")
    add_list(
        "--jobs",
        _jobs,
        "numbers of parallel processes, such as 1,8 (default: "
        f"{'1 on CPACF; on cards, ' * libica}1, 2, 4 and so on until the rate levels off)",
    )
    parser.add_argument(
        "--max-jobs",
        type=_jobs,
        metavar="N",
        help="where that sweep gives up (default: 64, or more with over two cards)",
    )
    _add_timing(parser, f"{f'{CPACF_SECONDS:g} on CPACF, ' * libica}{CARD_SECONDS:g} on cards")
    if libica:
        parser.add_argument(
            "--library", metavar="FILE", help="the libica to load (default: libica.so.4, then .3)"
        )


def _add_timing(parser: argparse.ArgumentParser, default_seconds: str) -> None:
    parser.add_argument(
        "--seconds",
        type=_number(_seconds, 0.001, 3600),
        metavar="S",
        help=f"timed seconds for each row (default: {default_seconds})",
    )
    parser.add_argument(
        "--repeats",
        type=_number(parse_count, 1, 100),
        default=3,
        metavar="N",
        help="parts to split those seconds into; the median counts (default: 3)",
    )
    parser.add_argument(
        "--timeout",
        type=_number(_seconds, 0.1, 3600),
        default=30.0,
        metavar="S",
        help="how long to wait for a job that does not answer (default: 30)",
    )


def formats_of(command: str) -> list[str]:
    """The monitor writes as it goes, which JSON and Markdown do not suit."""
    return ["table", "csv"] if command == "monitor" else ["table", "csv", "json", "markdown"]


def build() -> argparse.ArgumentParser:
    style: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,  # a new option must not break a script that abbreviated an old one
    }
    top = _Parser(prog="zcap collect", description=_DESCRIPTION, **style)
    commands = top.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for name, (summary, description) in COMMANDS.items():
        parser = commands.add_parser(name, help=summary, description=description, **style)
        if name in ("libica", "zcrypt"):
            _add_measuring(parser, libica=name == "libica")
        if name == "tls":
            _add_tls(parser)
        if name == "monitor":
            parser.add_argument(
                "--interval",
                type=_number(_seconds, 0.01, _DAY_S),
                default=10.0,
                metavar="S",
                help="seconds between readings (default: 10)",
            )
            parser.add_argument(
                "--count",
                type=_number(parse_count, 1, 10**9),
                default=6,
                metavar="N",
                help="intervals to record (default: 6)",
            )
        parser.add_argument(
            "--device", metavar="NODE", help="the zcrypt device node (default: /dev/z90crypt)"
        )
        parser.add_argument(
            "--format",
            type=str.lower,
            choices=formats_of(name),
            default="table",
            help="what to print (default: table)",
        )
        parser.add_argument(
            "--output",
            type=Path,
            metavar="FILE",
            help="also write FILE, such as results.csv; its extension picks the format",
        )
        parser.add_argument(
            "--allow-emulated",
            action="store_true",
            help=f"run under an emulator{' or off IBM Z' * (name == 'tls')}, and mark the results "
            "as emulated",
        )
    return top


def parse(arguments: list[str]) -> argparse.Namespace:
    """Read a command line. Asking for help prints it and raises SystemExit."""
    if arguments and not arguments[0].startswith("-") and arguments[0] not in COMMANDS:
        raise InputError(
            f"collect has no command {arguments[0]}; {suggest(arguments[0], COMMANDS)}"
        )
    options, unknown = build().parse_known_args(arguments or ["--help"])
    if unknown or not options.command:
        command = f"collect {options.command}" if options.command else "collect"
        raise InputError(
            f"{command} does not take {' '.join(unknown or arguments)}; separate a list with "
            f"commas, and see `zcap {command} --help` for the options."
        )
    if options.command == "libica":
        options.sizes = sorted(set(options.sizes or _listed(parse_bytes)(_DEFAULT_SIZES)))
    if getattr(options, "jobs", None):
        if getattr(options, "max_jobs", None):
            raise InputError("--jobs lists the jobs and --max-jobs limits a sweep; give only one.")
        options.jobs = sorted(set(options.jobs))
    return options
