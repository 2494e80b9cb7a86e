"""A million-point sweep against a loop over `zcap.plan`, by CPU time."""

import resource
import sys
import time
from typing import Any

import numpy as np

import zcap

LOOP_POINTS = 300
GRIDS: dict[str, dict[str, Any]] = {
    "tls": {
        "rate": range(100, 100_001, 100),
        "resumption": np.linspace(0, 0.99, 100),
        "target_utilization": [0.5, 0.6, 0.7, 0.8, 0.9],
        "key_bits": [2048, 4096],
    },
    "mq-ams": {"rate": np.linspace(1, 50_000, 1_000_000)},
}


def main() -> None:
    for workload, axes in GRIDS.items():
        zcap.sweep(workload, rate=[1])  # leaves imports out of both timings
        start_s = time.process_time()
        frame = zcap.sweep(workload, **axes)
        sweep_us = (time.process_time() - start_s) / len(frame) * 1e6
        points, sample = len(frame), frame[list(axes)].sample(LOOP_POINTS, random_state=1)
        del frame
        start_s = time.process_time()
        for options in sample.to_dict("records"):
            zcap.plan(workload, **options).to_frame()
        loop_us = (time.process_time() - start_s) / LOOP_POINTS * 1e6
        print(
            f"{workload}: {points:,} points at {sweep_us:.1f} us each; the loop takes "
            f"{loop_us:,.0f} us, {loop_us / sweep_us:,.0f} times as long"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory: {peak / (1e6 if sys.platform == 'darwin' else 1e6 / 1024):,.0f} MB")


if __name__ == "__main__":
    main()
