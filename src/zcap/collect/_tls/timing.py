"""Timing a case: servers and clients take short turns at TLS and at the same over plain TCP.

The turns alternate, so that whatever slows the machine slows both alike.
"""

import contextlib
import math
import mmap
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from zcap.collect._cards import Cards
from zcap.collect._counters import Reading, moved
from zcap.collect._load import load_between, read_ticks
from zcap.collect._processes import Children
from zcap.collect._timing import WARM_UP_SHARE, Schedule, sleeps
from zcap.collect._tls.cases import Case, key_type
from zcap.collect._tls.ends import Client, Server, listen
from zcap.collect._tls.openssl import Identity, OpenSsl

Counters = Callable[[], dict[int, Reading]]

_TURN_S = 0.02
_MOST_GROWTH = 16
_SIGNATURES = 8


@dataclass(frozen=True)
class Repeat:
    """One repeat, summed over the servers."""

    exchanges: int  # over TLS, and as many over plain TCP
    tls_cpu_s: float
    plain_cpu_s: float
    card_requests: dict[int, int | None]  # from both ends; None if unknown
    stolen_share: float = 0.0


@dataclass(frozen=True)
class KeyUse:
    """What happened while a process did nothing but sign with the server's key."""

    signatures: int
    sleeps: int
    card_requests: dict[int, int | None]
    refused: bool = False  # the cards take no such RSA key, so requests were for its public half


def try_key(ssl: OpenSsl, identity: Identity, bits: int, cards: Cards) -> KeyUse:
    """Watch the private key alone. During handshakes, the client moves the cards' counters too."""
    key, certificate = ssl.load(identity)
    ssl.sign(key, certificate)  # the first use sets up blinding
    began, before = time.monotonic(), cards.read_counters()
    slept = sleeps()
    for _ in range(_SIGNATURES):
        ssl.sign(key, certificate)
    slept = sleeps() - slept
    counted = moved(before, cards.read_counters(), time.monotonic() - began)
    # After signing in software, OpenSSL checks the result with the public key, perhaps on a card.
    refused = key_type(bits) == "rsa" and any(counted.values()) and not cards.take_private_rsa(bits)
    return KeyUse(_SIGNATURES, slept, counted, refused)


def take_turns_on_one_cpu(job: int) -> None:
    """Keep this process on the job's CPU, where it runs until it has to wait.

    Otherwise a server pays for waking its client at each write, as it would not for a remote one.
    """
    with contextlib.suppress(OSError):  # a container may forbid it
        cpus = sorted(os.sched_getaffinity(0), reverse=True)
        os.sched_setaffinity(0, {cpus[job % len(cpus)]})
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def openssl_elsewhere(library: str | None) -> OpenSsl:
    """Load OpenSSL at other addresses than another fork of this process gets.

    Branch predictors go by address. A client at its server's would rehearse each record and
    handshake for it, as no real client does, and the server would seem cheaper than it is.
    """
    with contextlib.ExitStack() as taken:
        for _ in range(16):  # pieces smaller than libssl, so that they fill any gap that it fits
            taken.enter_context(mmap.mmap(-1, 500 * 1024))
        return OpenSsl(library)


def measure_repeat(
    library: str | None,
    case: Case,
    identity: Identity,
    jobs: int,
    schedule: Schedule,
    counters: Counters,
) -> Repeat:
    """Time `jobs` servers, each with a client of its own, for one window. Or raise Failure."""

    def work(exchange: Callable[[Any], Any]) -> None:
        job, serves = divmod(exchange(None), 2)
        take_turns_on_one_cpu(job)
        ssl, listener = (OpenSsl if serves else openssl_elsewhere)(library), listeners[job]
        end = Server(ssl, case, listener, identity) if serves else Client(ssl, case, listener)
        cpu_s = 0.0
        while True:
            secure, count = exchange(cpu_s if serves else 0.0)
            before = time.process_time()
            end.run(secure, count)
            cpu_s = time.process_time() - before

    def turn(secure: bool, count: int) -> float:
        children.tell((secure, count))
        return float(sum(children.gather(schedule.timeout_s)))

    def turns(seconds: float, count: int) -> tuple[int, float, float, int]:
        """Return the exchanges, their CPU time with and without TLS, and the next turn's count."""
        exchanges, tls_cpu_s, plain_cpu_s = 0, 0.0, 0.0
        end = time.monotonic() + seconds
        while (began := time.monotonic()) < end or not exchanges:
            tls_cpu_s += turn(True, count)
            growth = min(_TURN_S, schedule.window_s) / (time.monotonic() - began)
            plain_cpu_s += turn(False, count)
            exchanges += count * jobs
            count = math.ceil(count * min(growth, _MOST_GROWTH))
        return exchanges, tls_cpu_s, plain_cpu_s, count

    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(listen()) for _ in range(jobs)]
        lifetime_s = schedule.total_s + 4 * schedule.timeout_s
        children = stack.enter_context(Children(work, 2 * jobs, lifetime_s))
        children.gather(schedule.timeout_s)
        children.number()
        children.gather(schedule.timeout_s)
        turns(0, 2)  # loads the algorithms, and gets a session to resume
        *_, count = turns(WARM_UP_SHARE * schedule.window_s, 2)
        began, before, ticks = time.monotonic(), counters(), read_ticks()
        exchanges, tls_cpu_s, plain_cpu_s, _ = turns(schedule.window_s, count)
        counted = moved(before, counters(), time.monotonic() - began)
        load = load_between(ticks, read_ticks())
    return Repeat(exchanges, tls_cpu_s, plain_cpu_s, counted, load.stolen_share)
