"""SMF type 70 subtype 2 records, in a dump that may hold any others."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta, timezone

from zcap._catalog import activity as a
from zcap._errors import some
from zcap._readers.smf_records import Batch, DamageError, ebcdic, located, smf_batches
from zcap._readers.source import Source

_OLD_TYPES = {3: "PCICC", 4: "PCICA", 5: "PCIXCC", 6: "CEX2A", 7: "CEX2C", 8: "CEX3A", 9: "CEX3C"}
# For each mode: its triplet, the shortest section, the offset of the scope, and the record
# level from which the validity mask counts.
_SECTIONS = {
    a.COPROCESSOR: (1, 48, 48, 0x61),
    a.ACCELERATOR: (2, 336, 368, 0x5B),
    a.EP11: (4, 80, 96, 0),
}
_ICSF_TRIPLET = 3
# For each timer, in the order of FUNCTIONS: the offset of its time and count, and its mask.
_TIMERS = {
    a.COPROCESSOR: ((16, 0x80),),
    a.ACCELERATOR: ((16, 0x80), (32, 0x40), (336, 0x08), (48, 0x20), (64, 0x10), (352, 0x04)),
    a.EP11: ((32, 0x40), (80, 0x08), (16, 0x80), (64, 0x10), (48, 0x20)),
}
_ENGINES_END, _ENGINE_BYTES, _MOST_ENGINES = 336, 64, 5
# In the order of SERVICES: the offset of the calls, and the lowest data level that has them.
_SERVICES = (
    *((0, 0), (24, 0), (236, 12), (48, 0), (72, 0), (260, 12)),
    *((144, 0), (184, 0), (208, 0), (168, 0), (176, 0)),
    *((96, 0), (120, 0), (380, 18), (404, 18)),
    *((284, 14), (308, 14), (332, 14), (356, 14), (572, 23), (596, 23)),
    *((428, 20), (452, 20), (476, 20), (500, 23), (524, 23), (548, 23)),
)
_LARGEST = 2.0**64
_WANTED = (
    "type 70 subtype 2; set CRYPTO in RMF's ERBRMFxx member, and dump TYPE(70) as "
    "examples/smf-dump.jcl does"
)


def hex_float(data: bytes, at: int = 0) -> float:
    """Read an 8-byte IBM hexadecimal float: a sign, a power of 16 and a 56-bit fraction."""
    value = math.ldexp(int.from_bytes(data[at + 1 : at + 8]), 4 * ((data[at] & 0x7F) - 64) - 56)
    return -value if data[at] & 0x80 else value


def read_smf(
    source: Source,
    activity: a.Activity,
    others: Sequence[Callable[[Batch], None]] = (),
    wanted: str = _WANTED,
) -> None:
    """Read a dump whose records have RDWs, and perhaps BDWs. `others` read it in the same pass."""
    types: Counter[int] = Counter()
    serials: dict[str, str] = {}
    crypto_records = 0

    def rmf_records() -> Iterator[tuple[int, bytes]]:
        for batch in smf_batches(source):
            types.update(batch.count_types())
            for read in others:
                read(batch)
            yield from batch.of_type(70, 1, 2)

    for offset, record in rmf_records():
        system, subtype = ebcdic(record[14:18]), int.from_bytes(record[22:24])
        try:
            if subtype == 1:
                # Only the CPU record says which machine a system runs on.
                for control in sections(record, 1):
                    serials[system] = ebcdic(control[78:94]).lstrip("0")
                    activity.add_serial(system, serials[system])
            elif subtype == 2:
                crypto_records += 1
                activity.found("SMF 70-2")
                _read_record(record, offset, system, serials.get(system), activity)
        except DamageError as error:
            activity.damaged(offset, f"a 70-{subtype} record is left out, as {error}.")
    counts = [f"{count:,} of type {kind}" for kind, count in sorted(types.items())]
    if crypto_records:
        activity.file.holds = f"{crypto_records:,} SMF 70-2 records with no card or ICSF figures"
    elif types:
        activity.file.holds = f"{types.total():,} SMF records ({some(counts, 12)}) but no {wanted}"
    else:
        activity.file.holds = "no whole SMF record; transfer the dump again, in binary"


def sections(record: bytes, triplet: int) -> Iterator[bytes]:
    """Yield the sections of one triplet, if an RMF record has it."""
    return located(record, triplet) if triplet < int.from_bytes(record[24:26]) else iter(())


def _packed(field: bytes) -> int:
    digits = field.hex()
    if not digits[:-1].isdigit() or digits[-1] not in "cf":
        raise DamageError("its date, time or interval is not packed decimal")
    return int(digits[:-1])


def _product(record: bytes) -> bytes:
    product = next(sections(record, 0), b"")
    if len(product) < 52:
        raise DamageError("it has no whole product section")
    return product


def interval_of(record: bytes) -> tuple[datetime, float]:
    """Return the start of an RMF record's interval, with any zone, and its length in seconds."""
    product = _product(record)
    time, date, length = (_packed(product[at : at + 4]) for at in (10, 14, 18))
    length_s = length // 100_000 * 60 + length % 100_000 / 1000
    year, day = divmod(date, 1000)
    hour, minute, second = time // 10_000, time // 100 % 100, time % 100
    if not (length_s and 1 <= day <= 366 and year < 200 and hour < 24 and max(minute, second) < 60):
        raise DamageError("its date, time or interval is impossible")
    start = datetime(1900 + year, 1, 1, hour, minute, second, tzinfo=_zone(product))
    return start + timedelta(day - 1), length_s


def _zone(product: bytes) -> timezone | None:
    """Read SMF70LGO. A zone of 0 is believed only if the record also has its end in GMT."""
    quarter_hours = round(int.from_bytes(product[60:68], signed=True) / 4_096_000_000 / 900)
    if abs(quarter_hours) > 14 * 4 or not (quarter_hours or any(product[80:88])):
        return None
    return timezone(timedelta(minutes=15 * quarter_hours))


def _read_record(
    record: bytes, offset: int, system: str, cpc: str | None, activity: a.Activity
) -> None:
    start, length_s = interval_of(record)
    level = _product(record)[51]
    interval = activity.interval(system, start, length_s, cpc)
    for mode, (triplet, *_) in _SECTIONS.items():
        for section in _damage_reported(record, triplet, offset, activity):
            kind = _card_type(section[1], mode) if len(section) > 1 else None
            row = a.CardRow(offset, section[0], kind, mode, a.CPC)
            try:
                _fill_card(row, section, mode, level, length_s)
                activity.add_card(interval, row)
            except DamageError as error:
                activity.damaged(offset, f"card {section[0]} is left out, as {error}.")
    for section in _damage_reported(record, _ICSF_TRIPLET, offset, activity):
        try:
            activity.add_services(interval, *_services(section, length_s))
        except DamageError as error:
            activity.damaged(offset, f"the ICSF services are left out, as {error}.")


def _damage_reported(record: bytes, triplet: int, offset: int, activity: a.Activity) -> list[bytes]:
    try:
        return list(sections(record, triplet))
    except DamageError as error:
        activity.damaged(offset, f"part of a 70-2 record is left out, as {error}.")
        return []


def _card_type(code: int, mode: int) -> str | None:
    # From CEX4 on, the code rises by one with each generation and the section gives the letter.
    return f"CEX{code - 6}{'ACP'[mode]}" if 10 <= code <= 20 else _OLD_TYPES.get(code)


def _counter(section: bytes, at: int) -> float:
    value = hex_float(section, at)
    if not 0 <= value < _LARGEST:
        raise DamageError("a counter in it is impossible")
    return value


def _fill_card(row: a.CardRow, section: bytes, mode: int, level: int, length_s: float) -> None:
    _, shortest, scope_at, masked_from = _SECTIONS[mode]
    if len(section) < shortest:
        raise DamageError("its section is too short")
    if len(section) >= scope_at + 2 and section[scope_at]:
        if section[scope_at] != 1:
            raise DamageError("its scope is unknown")
        row.scope, row.domain = a.LPAR, section[scope_at + 1]
    mask = section[2] if level >= masked_from else 0xFF
    engines = int.from_bytes(section[4:8]) if mode == a.ACCELERATOR else 1
    unit_s = _counter(section, 8)
    if not 1 <= engines <= _MOST_ENGINES:
        raise DamageError("its number of engines is impossible")
    timers = {}
    for index, (at, valid) in enumerate(_TIMERS[mode]):
        if mask & valid and at + 16 <= len(section):
            blocks = range(engines if at < _ENGINES_END else 1)
            places = [at + _ENGINE_BYTES * block for block in blocks]
            busy_s = unit_s * sum(_counter(section, place) for place in places)
            timers[index] = busy_s, sum(_counter(section, place + 8) for place in places)
    if not timers:
        raise DamageError("RMF marked its counters as not valid")
    busy_s, count = map(math.fsum, zip(*timers.values(), strict=True))
    if count and not unit_s:
        raise DamageError("its timers have no unit")
    row.rate = count / length_s
    row.exec_ms = 1000 * busy_s / count if count else 0
    row.util_pct = 100 * busy_s / (length_s * engines)
    if mode == a.COPROCESSOR:
        return
    for index, (busy_s, count) in timers.items():
        row.function_rate[index] = count / length_s
        row.function_pct[index] = 100 * busy_s / (length_s * engines)


def _services(section: bytes, length_s: float) -> tuple[list[float], list[float]]:
    level = int.from_bytes(section[232:236])
    rates, sizes = [], []
    for name, (at, lowest) in zip(a.SERVICES, _SERVICES, strict=True):
        calls = _counter(section, at) if level >= lowest and at + 8 <= len(section) else math.nan
        sized = not name.startswith(("pin", "rsa", "ecc", "qsa")) and at + 16 <= len(section)
        rates.append(calls / length_s)
        sizes.append(_counter(section, at + 8) / calls if sized and calls > 0 else math.nan)
    return rates, sizes
