"""Made-up zERT, MQ and CPU records and log lines, laid out from the published mappings."""

import struct
from datetime import datetime, timedelta

import zcap

TEN = datetime(2025, 3, 4, 10)
TLS, SSH, IPSEC = 0x80, 0x40, 0x20
RSA, DSA, ECC = 2, 3, 5
# For each cipher: zERT's codes for the protocol, the encryption and the key exchange.
CODES = {
    "002F": (0x303, 12, 2),
    "0005": (0x301, 9, 2),
    "009D": (0x303, 19, 2),
    "C02C": (0x303, 19, 19),
    "C02F": (0x303, 18, 20),
    "C030": (0x303, 19, 20),
    "1302": (0x304, 19, 0),
    "FFFFFF": (0, 0, 0),
}


def text(value, length):
    return value.ljust(length).encode("cp037")


def section(length, fields):
    """`fields` maps offsets to bytes, or to (number, size)."""
    data = bytearray(length)
    for at, value in fields.items():
        value = value if isinstance(value, bytes) else int(value[0]).to_bytes(value[1])
        data[at : at + len(value)] = value
    return bytes(data)


def stamp(moment):
    """Hundredths since midnight, and a packed date."""
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    date = f"0{moment.year - 1900:03}{moment.timetuple().tm_yday:03}f"
    return round(100 * (moment - midnight).total_seconds()).to_bytes(4) + bytes.fromhex(date)


def tod(moment):
    return ((moment - datetime(1900, 1, 1)) // timedelta(microseconds=1) << 12).to_bytes(8)


def record(kind, subtype, written, system, groups, subsystem="", word=None):
    offset, triplets = 28 + 8 * len(groups), b""
    for group in groups:
        triplets += struct.pack(">IHH", offset * bool(group), len(b"".join(group[:1])), len(group))
        offset += sum(map(len, group))
    header = struct.pack(">HHBB", offset, 0, 0x5E, kind) + stamp(written) + text(system, 4)
    header += (
        text(subsystem, 4) + subtype.to_bytes(2) + (word or struct.pack(">HH", len(groups), 0))
    )
    return header + triplets + b"".join(map(b"".join, groups))


def _identification(system, stack="TCPIP"):
    return section(64, {0: text(system, 8), 16: text(stack, 8)})


def summary(
    job="CICSA",
    port=443,
    connections=900,
    volume=9_000_000,
    *,
    start=TEN,
    seconds=900,
    late_s=0,
    system="PRD1",
    stack="TCPIP",
    client=1,
    calls=False,
    protection=TLS,
    cipher="C030",
    protocol=None,
    key=(RSA, 2048),
    client_key=1,
    held=0,
    user="SECRETID",
    last_port=None,
    event=1,
    patch=None,
):
    """A 119-12 for one client. `patch` overwrites fields of its common section."""
    common = {
        0: (seconds * 4_096_000_000, 8),
        8: bytes([event, 0x20 if calls else 0x40, protection]),
        11: text(job, 8) + text(user, 8) + b"\6",
        28: bytes([192, 0, 2, 1]),
        44: bytes([10]) + client.to_bytes(3),
        60: struct.pack(">HH", port, last_port or port),
        64: text(f"T-{client:040X}", 42),
        108: struct.pack(">4I2Q", 5000, 0, 100, 7, 70_000, 80_000),
        156: struct.pack(
            ">4I2Q",
            *(5000 + connections, 0, 100, held),
            *(70_000 + volume // 4, 80_000 + volume - volume // 4),
        ),
    }
    version, encryption, exchange = CODES.get(cipher, (0x303, 0, 0))
    tls = {
        0: b"\2",
        2: (protocol or version, 2),
        4: text(cipher, 6) + struct.pack(">3H", encryption, 1, exchange),
        22: struct.pack(">HH", *key),
        32: (client_key, 2),
    }
    groups = [[_identification(system, stack)], [section(204, common | (patch or {}))]]
    groups += [[section(36, tls)] * (protection == TLS), [], [], []]
    return record(119, 12, start + timedelta(seconds=seconds + late_s), system, groups)


def detail(
    number,
    start=TEN,
    *,
    event=4,
    lasts_s=1,
    volume=3000,
    job="CICSA",
    port=443,
    role=2,
    resumed=False,
    cipher="C030",
    key=(RSA, 2048),
    fips=0,
    protection=TLS,
    system="PRD1",
    zone_h=-5,
    flags=0,
):
    """A 119-11. `start` is local; the record holds it in UTC."""
    closed = event in (3, 4)
    end = start + timedelta(seconds=lasts_s * closed)
    utc = timedelta(hours=zone_h)
    ports = (port, 50_000) if role == 1 else (50_000, port)
    common = {
        0: bytes([event, protection, flags, 0, 6]),
        8: text(job, 8) + text("STC00001", 8) + text("SECRETID", 8),
        32: stamp(start - utc),
        40: stamp(end - utc) if closed else bytes.fromhex("000000000000000f"),
        48: bytes([10, 9, 8, 7]),
        80: struct.pack(
            ">HHI2Q", *ports, number, closed * (volume // 3), closed * (volume - volume // 3)
        ),
    }
    version, encryption, exchange = CODES[cipher]
    tls = {
        0: struct.pack(">HBBB", version, 2, 2 if resumed else 1, role),
        56: text(cipher, 6) + struct.pack(">3HB", encryption, 1, exchange, fips),
        116: struct.pack(">HH", *key),
    }
    groups = [[_identification(system)], [section(128, common)], []]
    groups += [[section(168, tls)] * bool(protection & TLS), [], [], []]
    return record(119, 11, end, system, groups)


def channel(
    name="TO.BRANCH", messages=6000, volume=12_000_000, cipher=0xC030, kind=1, stopped=False, **more
):
    fields = {
        0: b"\xe7\x4a\x01\x44" + text("QCST", 4),
        16: text(name, 20) + bytes([0, kind]),
        40: text("10.9.8.7", 48),
        96: tod(TEN) if stopped else bytes(8),
        116: (messages, 4),
        132: struct.pack(">2I", *more.get("buffers", (0, 0))),
        272: (more.get("peer_serial", 0), 8),
        160: struct.pack(">2Q", volume - volume // 10, volume // 10),
        296: (cipher, 4),
    }
    return section(324, fields)


def accounting(channels, start=TEN, seconds=900, system="PRD1", manager="QM01", zone_h=-5):
    """A 116-10."""
    end = start + timedelta(seconds=seconds)
    fields = {6: b"\2", 16: tod(end - timedelta(hours=zone_h)), 36: tod(start)}
    header = section(52, fields | {44: (seconds * 4_096_000_000, 8)})
    return record(116, 10, end, system, [[header], channels], manager, text("930", 4))


def cpu(lpars, start=TEN, *, system="PRD1", model="8561-704", serial="12345", msu=914, **more):
    """A 70-1, of 15 `minutes`. `lpars` maps names to their logical processors, each
    (type, busy share) or, if dedicated, (type, share dispatched, share waiting)."""
    cps = int(model[-2:])
    minutes = more.get("minutes", 15)
    end, whole_us = start + timedelta(minutes=minutes), 60e6 * minutes
    times = f"0{start:%H%M%S}f", stamp(start)[4:].hex(), f"{minutes:02}00000f"
    product = {10: bytes.fromhex("".join(times))}
    if (zone_h := more.get("zone_h")) is not None:
        product[60] = (zone_h * 3600 * 4_096_000_000).to_bytes(8, signed=True)
        product[80] = tod(end - timedelta(hours=zone_h))
    control = {
        0: bytes.fromhex(model[:4]),
        8: text(model[5:], 16),
        36: (more.get("average", 0), 4),
        78: text(serial.rjust(16, "0"), 16),
        148: (msu, 4),
        # The adjustment factor: 16 million over the service units that one CP gives in a second.
        224: (more.get("adjustment", round(57_600 * 64 * cps / msu)), 4),
        228: (64, 4),
    }
    partitions, processors = [], []
    for number, (name, own) in enumerate(lpars.items()):
        counts = struct.pack(">BxHI", number, len(own), len(processors))
        partitions.append(section(80, {0: text(name, 8) + counts}))
        for kind, busy, *waiting in own:
            fields = {0: (whole_us * busy, 8), 10: (0xFFFF if waiting else 100, 2)}
            fields |= {14: (1 + ["CP", "IIP"].index(kind), 2), 48: (whole_us * sum(waiting), 8)}
            processors.append(section(88, fields))
    types = [section(24, {0: text(n, 16), 16: (c, 2)}) for n, c in (("CP", cps), ("IIP", 2))]
    groups = [[section(104, product)], [section(240, control)], [], []]
    groups += [partitions, processors, types * bool(lpars)]
    return record(70, 1, end, system, groups, "RMF")


def display(model="8561-704", serial="12345", cpc="CPC1", lpar="PRD1"):
    return f"""\
IEE174I 10.20.00 DISPLAY M 528
PROCESSOR STATUS
ID  CPU                  SERIAL
00  +                     01{serial[-4:]}{model[:4]}
01  +                     01{serial[-4:]}{model[:4]}

CPC ND = 00{model[:4]}.T01.IBM.02.{serial:0>12}
CPC SI = {model.replace("-", ".")}.IBM.02.{serial:0>16}
CPC ID = 00
CPC NAME = {cpc}
LP NAME = {lpar:<10} LP ID =  1
CSS ID  = 0
MIF ID  = 1
"""


def cpu_report(busy_pcts, start=TEN, system="PRD1", model="8561-704", msu=914, serial="12345"):
    rows = "".join(
        f" {number:X}    CP     100.00    {busy:5.2f}{min(busy + 5, 100):13.2f}        0.00\n"
        for number, busy in enumerate(busy_pcts)
    )
    return f"""\
                                       C P U  A C T I V I T Y

            z/OS V2R5                SYSTEM ID {system}             DATE {start:%m/%d/%Y}            INTERVAL 15.00.000
                                     RPT VERSION V2R5 RMF       TIME {start:%H.%M.%S}              CYCLE 1.000 SECONDS

CPU        {model[:4]}   CPC CAPACITY {msu:5}        SEQUENCE CODE {serial:0>16}
MODEL      {model[5:]}    CHANGE REASON=NONE        HIPERDISPATCH=YES
H/W MODEL  T01
---CPU---    ---------------- TIME % ----------------
NUM  TYPE    ONLINE    LPAR BUSY    MVS BUSY   PARKED
{rows}TOTAL/AVERAGE          {sum(busy_pcts) / len(busy_pcts):5.2f}
 A    IIP    100.00    48.15        41.70        0.00
TOTAL/AVERAGE          48.15
"""  # noqa: E501


def log_line(server, moment, connection, request, *, resumed=False, suite=None, sent=2000, held=1):
    """One request, counted from 1. `moment` is in UTC, but for httpslog."""
    protocol, cipher = suite or ("TLSv1.3", "TLS_AES_256_GCM_SHA384")
    second = int((moment - datetime(1970, 1, 1)).total_seconds())
    client = f"10.9.{connection // 50_000 % 256}.7:{10_000 + connection % 50_000}"
    if server == "nginx":
        how = f"{protocol} {cipher} X25519 {'.r'[resumed]} NONE"
        return f"{second}.250 {connection} {request} {how} 100 {sent}\n"
    if server == "apache":
        how = f"{protocol} {cipher} {('Initial', 'Resumed')[resumed]} NONE"
        return f"{second} {request - 1} {how} 100 {sent}\n"
    if server == "numbered":  # HAProxy, with the settings that we ship
        ms = connection % 1000
        return f"{second}.{ms:03} {request} {protocol} {cipher} {resumed:d} 100 {sent}\n"
    if server == "haproxy":
        return f"{second}.250 {client} {protocol} {cipher} {resumed:d} 100 {sent}\n"
    return (
        f"{client} [{moment:%d/%b/%Y:%H:%M:%S}.250] www~ app/s1 0/0/1/4/5 200 {sent} - - ---- "
        f'{held}/{held}/0/0/0 0/0 "GET /cart HTTP/1.1" 0/0000000000000000/0/0/{resumed:d} '
        f"shop.example/{protocol}/{cipher}\n"
    )


def found(folder, *contents, **options):
    """Discover files made of text, bytes or a list of records or lines."""
    paths = []
    for number, content in enumerate(contents):
        parts = content if isinstance(content, list) else [content]
        paths.append(folder / f"input{number}")
        paths[-1].write_bytes(b"".join(p.encode() if isinstance(p, str) else p for p in parts))
    return zcap.discover(paths, **options)


def workloads(folder, *contents, **options):
    return {w["name"]: w for w in found(folder, *contents, **options).workloads}


def codes(result):
    return [warning.code for warning in result.warnings]
