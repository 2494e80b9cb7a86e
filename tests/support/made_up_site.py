"""The made-up records in examples/discover. Run this file to write them again."""

import math
from datetime import datetime, timedelta

import made_up_rmf
import made_up_usage as made
from places import EXAMPLES

NOTICE = "MADE-UP EXAMPLE: no figure in this file was measured.\n\n"
MODEL, MSU = "8561-708", 1687
MONDAY = datetime(2026, 12, 7)
PEAK = MONDAY + timedelta(days=1, hours=10)
HOURS = [MONDAY + timedelta(hours=hour) for hour in range(48)]
HOUR = {"seconds": 3600}


def day(moment):
    """The online work as a part of its peak, which is on Tuesday at 10:00."""
    part = made_up_rmf.daily_level(moment) / made_up_rmf.daily_level(PEAK)
    return part * (1 if moment.day == PEAK.day else 0.9)


def night(moment):
    """The batch work as a part of its peak, which is on Tuesday at 02:00."""
    part = math.exp(-((moment.hour - 2) ** 2) / 3) * (moment.hour <= 5)
    return part * (1 if moment.day == PEAK.day else 0.8)


# Its shape, its connections and bytes a second at the peak, and the rest of its record.
SERVERS = [
    (day, 2400, 12e6, {"job": "CICSA", "port": 443, "cipher": "009D", "held": 300}),
    (day, 600, 5e6, {"job": "ZCONNECT", "port": 9443, "cipher": "C030", "held": 200}),
    (day, 4, 40e6, {"job": "DB2ADIST", "port": 448, "cipher": "1302", "held": 1500}),
    (night, 0.5, 500e6, {"job": "XFER", "port": 1364, "cipher": "C030", "held": 20}),
    (night, 0.2, 3e6, {"job": "SSHD", "port": 22, "protection": made.SSH}),
]


def dump():
    records = []
    for start in HOURS:
        for shape, rate, traffic, more in SERVERS:
            if level := shape(start):
                opened, volume = (round(3600 * level * figure) for figure in (rate, traffic))
                amounts = {"connections": opened, "volume": volume}
                records.append(made.summary(**amounts, **more, **HOUR, start=start))
        sent = round(3600 * day(start))
        channels = [
            made.channel("BRANCH.TO.QM01", 2000 * sent, 8_000_000 * sent, kind=3),
            made.channel("QM01.TO.AUDIT", 300 * sent, 300_000 * sent, cipher=0),
        ]
        busy_cps = 1.4 + 3.2 * day(start) + 2 * night(start)
        lpars = {"PRD1": [("CP", busy_cps / 6)] * 6, "TEST": [("CP", 0.2)] * 2}
        records += [
            made.accounting(channels, start, **HOUR),
            made.cpu(lpars, start, model=MODEL, msu=MSU, minutes=60, zone_h=-5),
        ]
    # A sample of single connections: two in five are resumed.
    for number in range(50):
        moment = PEAK + timedelta(seconds=number)
        records.append(made.detail(number, moment, cipher="009D", resumed=number % 5 < 2))
    return b"".join(records)


def rmf():
    pages = []
    for start in HOURS:
        level = day(start)
        cards = {(n, "CEX7C"): made_up_rmf.many_clients(320 * level, 0.12) for n in (0, 1)}
        signing = {"RSA CRT 2048": made_up_rmf.many_clients(1080 * level, 0.513)}
        cards |= {(n, "CEX7A"): signing for n in (2, 3)}
        pages.append(made_up_rmf.report("PRD1", start, cards, minutes=60))
    return NOTICE + "\n".join(pages)


def log():
    lines = []
    for number in range(60):
        moment = made.TEN + timedelta(seconds=number)
        lines += [
            made.log_line("httpslog", moment, number, request, resumed=number % 3 == 0)
            for request in (1, 2)
        ]
    return "".join(lines)


def files():
    texts = {"rmf.txt": rmf(), "d-m-cpu.txt": NOTICE + made.display(MODEL), "haproxy.log": log()}
    return {"smf.dump": dump()} | {name: text.encode() for name, text in texts.items()}


if __name__ == "__main__":
    for name, data in files().items():
        (EXAMPLES / "discover" / name).write_bytes(data)
