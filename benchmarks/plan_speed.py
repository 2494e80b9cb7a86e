"""Whole `zcap plan` processes against simpler ones, by CPU time. All the sites are made up.

Give the folder of another version's source to compare one `zcap.plan` call with it too.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

RUNS = 5
WORKLOADS_OVER_TIME = 50
ZCAP = [sys.executable, "-m", "zcap"]
CALLS = """
import time, zcap
figures = lambda plan: (plan.cp, plan.cards, plan.feasible, plan.max_rate, plan.latency_ms)
for read in (lambda plan: plan, figures, repr, lambda plan: plan.to_dict()):
    read(zcap.plan("tls", rate=1))
    start_s = time.process_time()
    for rate in range(15_000, 15_200):
        read(zcap.plan("tls", rate=rate))
    print((time.process_time() - start_s) / 200)
"""
SERIES = """
import sys, numpy as np, pandas as pd
years, count, path = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
times = pd.date_range("2017-01-01", periods=35_040 * years, freq="15min")
noise = np.random.default_rng(1).uniform(0.8, 1.2, (count, len(times)))
day = np.asarray(times.hour + times.minute / 60) * np.pi / 12
rates = {f"w{n} (/s)": 150 * (1.2 + np.sin(day + n)) * noise[n] for n in range(count)}
pd.DataFrame(rates | {"MSU": 800 + 200 * np.sin(day)}, times.rename("time")).round(1).to_csv(path)
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def cost_of(command: list[str], runs: int = RUNS) -> Cost:
    """Return the least CPU time of some runs, after one that compiles the bytecode."""
    costs = []
    for _ in range(runs + 1):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{command} ended with status {process.returncode}")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6))
    return min(costs[1:])


def report(name: str, cost: Cost, other: str, base: Cost) -> None:
    ratio = cost.cpu_s / base.cpu_s
    print(f"{name}: {cost.cpu_s:.2f} s and {cost.peak_mb:.0f} MB, {ratio:.2f} times {other}")


def many_workloads(folder: Path, count: int) -> Path:
    """Write a site of two machines that stand by for each other."""
    draw, path = random.Random(1), folder / "many.toml"
    kinds = (
        'workload = "tls"\nresumption = {share}\nbytes_per_sec = {size}000',
        'workload = "tls"\nprotocol = "1.3"\nresumption = {share}',
        'workload = "mq-channel"\nmessage_size = {size}',
        'workload = "mq-ams"\nmessage_size = {size}',
    )
    text = 'machine = "z16"\ncurrent_msu = 500\n'
    text += "".join(f'[[machines]]\nname = "{a}"\nfailover_to = "{b}"\n' for a, b in ("AB", "BA"))
    for number in range(count):
        own = draw.choice(kinds).format(
            share=draw.randrange(90) / 100, size=draw.randrange(1, 9999)
        )
        text += f'[[workloads]]\nname = "w{number}"\ncpc = "{"AB"[number % 2]}"\n{own}\n'
        text += f"rate = {draw.randrange(1, 99)}\ngrowth = {draw.randrange(20) / 100}\n"
    path.write_text(text, encoding="utf-8")
    return path


def over_time(folder: Path, years: int) -> tuple[Path, Path]:
    """Write 15-minute series, and a site in which each workload grows at its own pace."""
    table, site = folder / f"load-{years}.csv", folder / f"site-{years}.toml"
    arguments = map(str, (years, WORKLOADS_OVER_TIME, table))
    subprocess.run([sys.executable, "-c", SERIES, *arguments], check=True)
    text = f'machine = "3931-712"\ncurrent_msu = "{table.name}#MSU"\nworkload = "tls"\nyears = 3\n'
    for number in range(WORKLOADS_OVER_TIME):
        text += f'[[workloads]]\nname = "w{number}"\nrate = "{table.name}#w{number} (/s)"\n'
        text += f'growth = "{number}%"\nresumption = "{number}%"\n'
    site.write_text(text, encoding="utf-8")
    return table, site


def call_times_s(source: str | None) -> list[float]:
    environment = os.environ | ({"PYTHONPATH": source} if source else {})
    command = [sys.executable, "-c", CALLS]
    return list(map(float, subprocess.check_output(command, env=environment).split()))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"PYTHONPYCACHEPREFIX": name, "PYTHONDONTWRITEBYTECODE": ""}
        one = cost_of([*ZCAP, "plan", "--workload", "tls", "--rate", "15000"], 15)
        report(
            "One workload",
            one,
            "import pandas",
            cost_of([sys.executable, "-c", "import pandas"], 15),
        )
        site = sys.argv[2] if len(sys.argv) > 2 else str(many_workloads(folder, 500))
        report("500 workloads", cost_of([*ZCAP, "plan", site], 2), "one workload", one)
        report(
            "The same as JSON",
            cost_of([*ZCAP, "plan", site, "--format", "json"], 1),
            "one workload",
            one,
        )
        table, site_file = over_time(folder, 1)
        year = cost_of([*ZCAP, "plan", str(site_file)], 3)
        reading = [sys.executable, "-c", f"import pandas; pandas.read_csv({str(table)!r})"]
        report("A year of 15-minute data", year, "pandas.read_csv", cost_of(reading))
        report(
            "Ten years",
            cost_of([*ZCAP, "plan", str(over_time(folder, 10)[1])], 1),
            "one year",
            year,
        )
        if len(sys.argv) > 1:
            shapes = "zcap.plan", "with today's figures", "with its text", "with its JSON"
            for shape, own_s, other_s in zip(
                shapes, call_times_s(None), call_times_s(sys.argv[1]), strict=True
            ):
                print(
                    f"{shape}: {1000 * own_s:.1f} ms, {own_s / other_s:.2f} times the other version"
                )


if __name__ == "__main__":
    main()
