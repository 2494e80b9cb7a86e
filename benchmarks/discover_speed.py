"""Time `zcap discover` on a million made-up zERT records and on made-up web logs.

Run `python benchmarks/discover_speed.py [KIND...]` on Linux or macOS. Each time is the least CPU
time of three whole processes, start-up included. It exits with 1 if a target is missed.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from analyze_speed import RUNS, measure
from rich.console import Console
from rich.progress import Progress

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
import made_up_logs
import made_up_usage as made

FRAME = """
import sys
with open(sys.argv[1], "rb") as file:
    while rdw := file.read(4):
        record = file.read(int.from_bytes(rdw[:2]) - 4)
"""
SPLIT = """
import sys
with open(sys.argv[1]) as file:
    for line in file:
        words = line.split()
"""
LOADS = """
import json, sys
with open(sys.argv[1]) as file:
    for line in file:
        entry = json.loads(line)
"""
TEXT_LOGS = ("nginx", "nginx-syslog", "haproxy", "httpslog", "httplog", "apache", "combined")
# For each kind: its entries, the bare loop, and the most time over that loop's and megabytes.
KINDS = {
    **dict.fromkeys(["119-12", "119-11"], (1_000_000, FRAME, 5, 500)),
    **dict.fromkeys(TEXT_LOGS, (5_000_000, SPLIT, 5, 300)),
    **dict.fromkeys(["nginx-json", "traefik"], (2_000_000, LOADS, 2, 300)),
}
CIPHERS = ("009D", "C02F", "C030", "1302")
SUITES = (None, ("TLSv1.2", "ECDHE-RSA-AES128-GCM-SHA256"), ("TLSv1.2", "AES256-GCM-SHA384"))


def entries(kind: str, count: int) -> Iterator[bytes]:
    """Yield a day of records from 200 servers, or of requests at three to a connection."""
    chance = random.Random(1)
    for index in range(count):
        moment = made.TEN + timedelta(seconds=86_400 * index // count)
        server, size = index % 200, chance.randrange(100, 100_000)
        alike = {"job": f"JOB{server // 4}", "port": 8000 + server, "cipher": CIPHERS[server % 4]}
        if kind == "119-12":
            start = made.TEN + timedelta(minutes=15 * (96 * index // count))
            late_s = index % 300 / 100
            amounts = {"connections": size // 1000, "volume": size}
            yield made.summary(**alike, **amounts, start=start, late_s=late_s, client=index)
        elif kind == "119-11" and index % 20 < 2:  # a long connection opens, and closes
            opened = made.TEN + timedelta(seconds=86_400 * (index - index % 2) // count)
            yield made.detail(index - index % 2, opened, event=1 + 2 * (index % 2), lasts_s=100)
        elif kind == "119-11":
            yield made.detail(index, moment, **alike, resumed=size % 3 == 0)
        else:
            connection, earlier = divmod(index, 3)
            how = {"resumed": connection % 2 == 0, "suite": SUITES[connection % 3], "sent": size}
            yield made_up_logs.line(kind, moment, connection, earlier + 1, **how).encode()


def run(kind: str, bar: Progress) -> bool:
    """Print one kind's figures beside their targets, and say whether it meets them."""
    count, bare_loop, most_times, most_mb = KINDS[kind]
    task = bar.add_task(kind, total=2 + 3 * RUNS)
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = Path(folder, "whole"), Path(folder, "tenth")
        for path, size in ((whole, count), (tenth, count // 10)):
            with path.open("wb") as file:
                file.writelines(entries(kind, size))
            bar.advance(task)
        megabytes = whole.stat().st_size / 1e6
        discover = ["-m", "zcap", "discover", "--format", "json", "--requests-per-connection", "3"]
        commands = [
            ["-c", bare_loop, whole],
            [*discover, whole],
            [*discover, tenth],
        ]
        results: list[list[tuple[float, float]]] = [[], [], []]
        # Taking turns spreads any other load on the machine over all of them.
        for _ in range(RUNS):
            for command, found in zip(commands, results, strict=True):
                found.append(measure(command))
                bar.advance(task)
    (bare_s, _), (whole_s, memory_mb), (tenth_s, _) = map(min, results)
    print(
        f"{kind}: {count:,} in {megabytes:.0f} MB; bare loop {bare_s:.2f} s, zcap {whole_s:.2f} s"
    )
    checks = [
        ("time over the bare loop's", whole_s / bare_s, most_times),
        ("time over a tenth's", whole_s / tenth_s, 12),
        ("memory in MB", memory_mb, most_mb),
    ]
    for name, figure, limit in checks:
        print(
            f"  {name:<28}{figure:6.1f}  at most {limit:<4}{'ok' if figure <= limit else 'MISSED'}"
        )
    return all(figure <= limit for _, figure, limit in checks)


def main() -> int:
    """Run the kinds that are named, or all."""
    if unknown := set(sys.argv[1:]) - set(KINDS):
        sys.exit(f"{unknown.pop()} is unknown; the kinds are {', '.join(KINDS)}.")
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        met = [run(kind, bar) for kind in sys.argv[1:] or KINDS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
