"""The queueing sums against textbook formulas and a SimPy simulation."""

import heapq
import math
import random

import numpy as np
import pytest
import simpy
from pytest import approx

import zcap
from zcap._models.queueing import Flow, chance_of_waiting, wait_per_visit

UNITS = 60_000


@pytest.mark.parametrize("servers", [1, 2, 8, 64])
@pytest.mark.parametrize("load", [0.5, 0.9])
def test_erlang_c(servers, load):
    offered = servers * load
    queued = offered**servers / math.factorial(servers) / (1 - load)
    exact = queued / (queued + sum(offered**n / math.factorial(n) for n in range(servers)))
    assert chance_of_waiting(servers, load) == approx(exact, rel=0.03, abs=1e-4)


def test_one_server_follows_pollaczek_khinchine():
    wait = wait_per_visit(1, 0.8, [Flow(0.008, [(1, 100)])])
    assert wait.mean_us == approx(0.8 * 100 / (2 * (1 - 0.8)), rel=0.03)


def simulate(rate, kinds, servers):
    """Return the mean and p95 in ms. A kind is a share and its (station, microseconds) visits."""
    rng, env, times_us = random.Random(7), simpy.Environment(), []
    # First come, first served, with a third of the events that simpy.Resource takes.
    free_at = {name: [0.0] * count for name, count in servers.items()}

    def unit(visits):
        start = env.now
        for name, time_us in visits:
            end = max(env.now, free_at[name][0]) + time_us
            heapq.heapreplace(free_at[name], end)
            yield env.timeout(end - env.now)
        times_us.append(env.now - start)

    def arrivals():
        shares, routes = zip(*kinds, strict=True)
        for _ in range(UNITS):
            yield env.timeout(rng.expovariate(rate / 1e6))
            env.process(unit(rng.choices(routes, shares)[0]))

    env.process(arrivals())
    env.run()
    settled = times_us[UNITS // 20 :]
    return np.mean(settled) / 1000, np.percentile(settled, 95) / 1000


# Card times are the paper's 1-job times less 10 us. Engines are a card's capacity times that,
# rounded, as a simulator needs whole ones.
FULL = [("cp", 164.4), ("card", 513)]
NEW_KEY = [("cp", 48.1), ("card", 46), ("card", 46), ("card", 513)]
SYSTEMS = {
    "card-bound": ({"workload": "tls", "accelerators": 1}, [(1, FULL)], 7, 7e6 / 513, 13456),
    "cp-bound mix": (
        {"workload": "tls", "accelerators": 1, "resumption": 0.8},
        [(0.2, FULL), (0.8, [("cp", 104)])],
        7,
        4e6 / 116.1,
        4e6 / 116.1,
    ),
    "ME and CRT": (
        {"workload": "mq-ams", "policy": "confidentiality", "accelerators": 2},
        [(1, NEW_KEY)],
        15,
        15e6 / 605,
        2 / (1 / 15232 + 2 / 133_757),
    ),
}


@pytest.mark.parametrize("load", [0.5, 0.9])
@pytest.mark.parametrize("system", SYSTEMS)
def test_latency_is_within_10_percent_of_simulation(system, load):
    options, kinds, engines, simulated_limit, planned_limit = SYSTEMS[system]
    latency = zcap.plan(**options, cps=4, rate=load * planned_limit).latency_ms
    mean_ms, p95_ms = simulate(load * simulated_limit, kinds, {"cp": 4, "card": engines})
    assert (latency.mean, latency.p95) == (approx(mean_ms, rel=0.1), approx(p95_ms, rel=0.1))
