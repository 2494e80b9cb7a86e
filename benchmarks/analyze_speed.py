"""Time `zcap analyze` on a made-up year of 15-minute reports for 8 cards, and for 8 accelerators.

Run `python benchmarks/analyze_speed.py` on Linux or macOS. Each time is the least CPU time
of three whole processes, start-up included. It exits with 1 if a target is missed.
"""

import os
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
import made_up_rmf

YEAR = 365 * 96
RUNS = 3
READ_FWF = "import pandas, sys; pandas.read_fwf(sys.argv[1], header=None)"


def write_reports(path: Path, intervals: int, accelerators: int = 3) -> None:
    """Write reports for eight cards: accelerators, and else four coprocessors and an EP11 one."""
    chance = random.Random(1)
    with path.open("w", encoding="ascii") as file:
        for index in range(intervals):
            start = datetime(2025, 1, 1) + timedelta(minutes=15 * index)
            rates = [made_up_rmf.daily_level(start) * chance.uniform(500, 4000) for _ in range(8)]
            cards = {(n, "CEX7C"): made_up_rmf.many_clients(rates[n], 0.6) for n in range(4)}
            cards[4, "CEX7P"] = {"ASYM SLOW": made_up_rmf.many_clients(rates[4], 0.7)}
            first = 8 - accelerators
            cards = {key: load for key, load in cards.items() if key[0] < first}
            cards |= {(n, "CEX7A"): made_up_rmf.accelerator(rates[n]) for n in range(first, 8)}
            file.write(made_up_rmf.report("PRD1", start, cards))


def measure(arguments: list[object]) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of running Python with the arguments."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit_bytes / 1e6


def main() -> int:
    """Print each figure beside its target."""
    with tempfile.TemporaryDirectory() as folder:
        year, tenth = Path(folder, "year.txt"), Path(folder, "tenth.txt")
        write_reports(year, YEAR)
        write_reports(tenth, YEAR // 10)
        write_reports(eight := Path(folder, "accelerators.txt"), YEAR, accelerators=8)
        print(f"A year: {YEAR:,} intervals, {year.stat().st_size / 1e6:.0f} MB")
        commands = {
            "pandas.read_fwf": ["-c", READ_FWF, year],
            "zcap analyze": ["-m", "zcap", "analyze", year],
            "  as JSON": ["-m", "zcap", "analyze", year, "--format", "json"],
            "  a tenth": ["-m", "zcap", "analyze", tenth],
            "8 accelerators, read_fwf": ["-c", READ_FWF, eight],
            "8 accelerators, zcap": ["-m", "zcap", "analyze", eight],
        }
        # Taking turns spreads any other load on the machine over all of them.
        rounds = [{name: measure(line) for name, line in commands.items()} for _ in range(RUNS)]
    runs = {name: min(results[name] for results in rounds) for name in commands}
    for name, (seconds, megabytes) in runs.items():
        print(f"{name:<26}{seconds:6.1f} s{megabytes:7.0f} MB")
    pandas, table, as_json, short, pandas_on_eight, on_eight = runs.values()
    checks = [
        ("time over read_fwf's", table[0] / pandas[0], 1),
        ("the same for 8 accelerators", on_eight[0] / pandas_on_eight[0], 1),
        ("time over read_fwf's, as JSON", as_json[0] / pandas[0], 2),
        ("time over a tenth's", table[0] / short[0], 12),
        ("memory in GB", max(table[1], as_json[1]) / 1000, 1),
    ]
    for name, figure, limit in checks:
        print(f"{name:<30}{figure:6.2f}  at most {limit:<3}{'ok' if figure <= limit else 'MISSED'}")
    return int(any(figure > limit for _, figure, limit in checks))


if __name__ == "__main__":
    sys.exit(main())
