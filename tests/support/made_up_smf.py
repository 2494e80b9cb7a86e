"""Made-up SMF records, laid out from the published mapping of type 70 subtype 2."""

import struct
from fractions import Fraction

UNIT_S = Fraction(1, 2**20)


def hex_float(value):
    value, exponent = Fraction(value), 64
    if not value:
        return bytes(8)
    while value >= 1:
        value, exponent = value / 16, exponent + 1
    while value < Fraction(1, 16):
        value, exponent = value * 16, exponent - 1
    return bytes([exponent]) + int(value * 2**56).to_bytes(7)


def _section(length, fields):
    section = bytearray(length)
    for offset, data in fields.items():
        section[offset : offset + len(data)] = data
    return bytes(section)


def _timer(busy_s, count):
    return hex_float(Fraction(busy_s) / UNIT_S) + hex_float(count)


def card(length, number, code, timers, *, mask=0xFF, engines=0, domain=None):
    """`timers` maps offsets to (busy seconds, count). A `domain` makes it an LPAR's section."""
    fields = {0: bytes([number, code, mask]), 4: engines.to_bytes(4), 8: hex_float(UNIT_S)}
    fields |= {offset: _timer(*timer) for offset, timer in timers.items()}
    if domain is not None:
        fields[length - 4] = bytes([1, domain])
    return _section(length, fields)


def services(level, counters):
    return _section(
        620, {232: level.to_bytes(4), **{at: hex_float(n) for at, n in counters.items()}}
    )


def other_record(kind, body=b"", system="PRD1", flag=0x1E):
    header = bytes([flag, kind]) + bytes.fromhex("00386a40 0125062f") + system.encode("cp037")
    return struct.pack(">HH", 18 + len(body), 0) + header + body


def _type_70(subtype, groups, system, time, zone_h=0):
    # 3 March 2025, for 15 minutes.
    zone = (zone_h * 3600 * 4_096_000_000).to_bytes(8, signed=True)
    product = _section(
        104, {10: bytes.fromhex(f"0{time}f 0125062f 1500000f"), 51: b"\x80", 60: zone}
    )
    groups = [[product], *groups]
    offset, triplets = 28 + 8 * len(groups), b""
    for group in groups:
        triplets += struct.pack(">IHH", offset, len(group[0]) if group else 0, len(group))
        offset += sum(map(len, group))
    body = "RMF ".encode("cp037") + struct.pack(">HHH", subtype, len(groups), 0) + triplets
    return other_record(70, body + b"".join(map(b"".join, groups)), system, 0x5E)


def crypto_record(
    cca=(), accelerators=(), icsf=(), ep11=(), system="PRD1", time="100000", zone_h=0
):
    return _type_70(2, [cca, accelerators, icsf, ep11], system, time, zone_h)


def cpu_record(serial, system="PRD1"):
    control = _section(100, {78: serial.rjust(16, "0").encode("cp037")})
    return _type_70(1, [[control]], system, "100000")


def usual_record(system="PRD1", time="100000"):
    """Card 0 at 1,000/s and 50%; card 2 at ME 2048 73.8% and CRT 2048 78.9%; card 3 at 30%."""
    rsa = {32: ("664.2", 9_000_000), 64: ("710.1", 2_700_000)}
    return crypto_record(
        cca=[
            card(52, 0, 13, {16: (450, 900_000)}),
            card(52, 0, 13, {16: (90, 180_000)}, domain=7),
        ],
        accelerators=[card(372, 2, 14, rsa, engines=1)],
        icsf=[services(23, {236: 1800, 244: 1800 * 4096, 284: 2700})],
        ep11=[card(100, 3, 13, {16: (180, 90_000), 64: (90, 450_000)})],
        system=system,
        time=time,
    )


def spanned(record, size):
    """Split a record into segments that hold `size` bytes each."""
    parts = [record[at : at + size] for at in range(4, len(record), size)]
    codes = [0] if len(parts) == 1 else [1, *[3] * (len(parts) - 2), 2]
    return [struct.pack(">HBB", len(p) + 4, c, 0) + p for p, c in zip(parts, codes, strict=True)]


def blocked(segments, per_block=2, extended=False):
    blocks = [b"".join(segments[at : at + per_block]) for at in range(0, len(segments), per_block)]
    words = [(len(b) + 4) | 2**31 if extended else (len(b) + 4) << 16 for b in blocks]
    return b"".join(word.to_bytes(4) + block for word, block in zip(words, blocks, strict=True))


def dump():
    """Return the records of three intervals, with others in between."""
    records = [other_record(2)]
    for time in ("100000", "101500", "103000"):
        records += [other_record(30, bytes(range(200))), usual_record(time=time)]
    return [*records, other_record(3)]
