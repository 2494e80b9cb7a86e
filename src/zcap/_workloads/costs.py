"""What one operation costs on the planned machine, with its derivation and its source."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from zcap._catalog.catalog import CPACF, Catalog, at_place
from zcap._catalog.figures import Row, named_rows
from zcap._catalog.machines import Machine, Ratings, ratings
from zcap._catalog.measurement import SET_ASIDE, Measurement, Series, doubts
from zcap._models.cost import as_flagged, estimate_us, fitted, measured_lengths
from zcap._models.derivation import Derivation, Source
from zcap._models.estimate import ASSUMED, MEASURED, SCALED, US_PER_S, Estimate, Numbers, digits
from zcap._models.scaling import (
    by_lspr,
    card_generation,
    card_scaling,
    cp_scaling,
    has_older_cards,
    host_of,
)
from zcap._operations import elliptic, rsa
from zcap._workloads.demand import CardRequest
from zcap._workloads.options import OptionError, Options, refusal
from zcap._workloads.routing import Routing

_KEY_SIZES = (192, 256, 384, 521, 1024, 2048, 4096)
_RATES = ("rate", "bytes_per_sec")
_LINUX_LIBRARIES = {
    "openssl": "OpenSSL 1.1.1 and 3.0 use the cards only if libica and ibmca are installed and "
    "switched on. Later releases can use them by themselves.",
    "clear": "The program uses the cards only if it calls libica, or openCryptoki on top of it.",
    "coprocessor": "The program needs IBM's CCA host library to use the coprocessors, either "
    "directly or through openCryptoki.",
    "ep11": "The program needs openCryptoki and IBM's EP11 host library to use the EP11 cards.",
}

P = ParamSpec("P")
T = TypeVar("T")


def ecdsa(bits: int, kind: str) -> str:
    """Name a signature operation on the NIST curve of this size."""
    return elliptic(f"p{bits}", kind)


def run_cp_us(row: Row) -> Estimate:
    """Return the CP time for each connection of a published TLS run: CPs x utilization / rate."""
    busy = Estimate.of(float(row["cps"])) * (float(row["cpu_pct"]) / 100)
    return busy / float(row["connections_per_sec"]) * US_PER_S


def calibration_costs() -> "Costs":
    """Return IBM's costs on the machine of its TLS runs. Calibrations use these, and no others."""
    row = named_rows("tls.csv")["accelerator"]
    return Costs(ratings(row["machine"]), row["platform"])


@cache
def host_us() -> float:
    """Return the host's part of a card request: a single job's time, less RMF's exec time."""
    single = calibration_costs().catalog.published(rsa(2048, "me-public"), "accelerator")[0][0]
    exec_ms = float(named_rows("mq-ams-key-size.csv")["me-time"]["value"])
    return US_PER_S / single.ops_per_sec - exec_ms * 1000


@cache
def _saturating_jobs() -> int:
    """Return the jobs with which IBM measured one card's capacity."""
    return calibration_costs().catalog.published(rsa(2048, "crt"), "accelerator")[-1][0].jobs or 1


@lru_cache(maxsize=4096)
def _memory(key: Hashable) -> list[tuple[Any, Derivation]]:
    """Return the place for one result and its derivation, which is empty until it is worked out."""
    return []


def unit_key(options: Options, routing: Routing | None = None) -> tuple[object, ...]:
    """Return all that one unit's cost can depend on, which is everything but the rates."""
    values = [value for name, value in vars(options).items() if name not in _RATES]
    for value in vars(routing).values() if routing else ():
        values.append(tuple(value.items()) if isinstance(value, Mapping) else value)
    return type(options), *values


def remembered(
    work: Callable[Concatenate["Costs", P], T],
) -> Callable[Concatenate["Costs", P], T]:
    """Work a cost out once for each machine and set of arguments."""

    @wraps(work)
    def recall(costs: "Costs", /, *args: P.args, **named: P.kwargs) -> T:
        key = work, args, tuple(named.items())
        return costs.once(key, lambda fresh: work(fresh, *args, **named))

    return recall


@dataclass
class Costs:
    ratings: Ratings
    platform: str
    profile: Sequence[Measurement] = ()
    derivation: Derivation = field(default_factory=Derivation)
    hypervisor: str = "lpar"  # what Linux runs under: lpar, zvm or kvm
    smt: float = 1.0  # a core's throughput with two threads, over one

    @property
    def machine(self) -> Machine:
        return self.ratings.machine

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.machine, self.platform, self.profile)

    def without(self, unfit: Callable[[Measurement], bool]) -> "Costs":
        """Return the same costs and derivation, but with some rows of the profile left out."""
        return replace(self, profile=[row for row in self.profile if not unfit(row)])

    def once(self, key: tuple[object, ...], work: Callable[["Costs"], T]) -> T:
        """Return `work`'s result and record its derivation, from memory if `key` has been seen.

        A profile's figures and a sweep's arrays are not remembered.
        """
        if self.profile:
            return work(self)
        try:
            memory = _memory((key, self.ratings, self.platform, self.hypervisor, self.smt))
        except TypeError:
            return work(self)
        if not memory:
            fresh = replace(self, derivation=Derivation())
            memory.append((work(fresh), fresh.derivation))
        result: T = memory[0][0]
        self.derivation.include(memory[0][1])
        return result

    def step(self, label: str, time_us: Estimate, *sources: Source) -> Estimate:
        return self.derivation.step(label, time_us, "us", *sources)

    def from_machine(self, time_us: Estimate, measured_on: str) -> Estimate:
        """Carry the CP time of software from a full-speed CP of another machine."""
        return by_lspr(time_us, ratings(measured_on), self.ratings, self.derivation)

    def from_row(self, time_us: Estimate, row: Measurement) -> Estimate:
        """Carry the CP time of software from where a row was measured."""
        if there := host_of(row):
            time_us = by_lspr(time_us, there, self.ratings, self.derivation)
        return time_us.at_best(self._rank_of_context(row))

    @remembered
    def cp_us(
        self,
        operation: str,
        lengths: Numbers | None = None,
        *,
        interface: str = "native",
        key_mode: str = "clear",
        place: str = CPACF,
    ) -> Estimate:
        """Return the CP time of one synchronous operation."""
        found = self._find(operation, place, lengths, key_mode=key_mode, interface=interface)
        series = min(found, key=lambda rows: rows[0].jobs or 1)
        row, jobs = series[0], series[0].jobs or 1
        scaling = cp_scaling(series, operation, self.ratings, self.derivation)
        time_us = self.time_us(series, lengths)
        if scaling.changes:
            time_us = scaling.applied(time_us, fitted(series).setup_us or 0.0)
        if row.operation != operation and row not in self.profile:
            self.derivation.assume(
                f"Nobody has measured {operation} on CPACF, so {row.operation} stands in for it.",
                scaling.per_byte.rank == ASSUMED,
            )
        time_us = (time_us * jobs if jobs > 1 else time_us).at_best(self._rank_of_context(row))
        label = f"CP time of {operation}{_at(lengths)}{', yours' * (row in self.profile)}"
        return self.step(label, time_us, self._source(series))

    @remembered
    def card_request(
        self, operation: str, mode: str, lengths: Numbers | None = None, key_mode: str = "clear"
    ) -> CardRequest:
        """Return one request to a card: a single job gives its time, the best rate its share."""
        found = self._find(operation, mode, lengths, key_mode=key_mode)
        single = next((rows for rows in found if rows[0].jobs == 1), None)
        loaded = [rows for rows in found if rows is not single]
        ibms = self.catalog.published(operation, mode, key_mode=key_mode)
        name = f"{operation}{_at(lengths)}"
        if loaded:
            share_us, sources = self._best_share_us(loaded, ibms, lengths)
        else:
            share_us, sources = self._share_from_one_job_us(found[0], ibms, lengths)
        share_us = self._on_this_card(share_us, found[0][0])
        if found[0][0].key_mode == "clear" and key_mode == "secure":
            share_us = share_us.at_best(SCALED)
        share_us = self.step(f"One {mode}'s share for {name}", share_us, *sources)

        # With no single-job row at all, the card is taken to work on one request at a time.
        single = single or next((rows for rows in ibms if rows[0].jobs == 1), None)
        card_us = share_us
        if single:
            time_us = self.time_us(single, lengths)
            card_us = time_us - np.minimum(host_us(), time_us.value / 2)
            label = f"Time on the {mode} for {name} (one job's time, less the host's part)"
            self.step(label, card_us, self._source(single))
        return CardRequest(mode, _timer(operation, mode), 1.0, card_us.value, share_us)

    def keyed_request(
        self, name_of: Callable[[int], str], bits: int, mode: str, key_mode: str = "clear"
    ) -> CardRequest:
        """Return a public-key request, interpolating between key sizes where no row exists."""
        operation = name_of(bits)
        found = self.catalog.find(operation, mode)
        if found and SET_ASIDE not in found[0][0].flags:
            return self.card_request(operation, mode, None, key_mode)
        self._say_what_is_set_aside(operation, mode)
        sizes = [size for size in _KEY_SIZES if self.catalog.published(name_of(size), mode)]
        below = max(size for size in sizes if size < bits)
        above = min(size for size in sizes if size > bits)
        small, large = (self.card_request(name_of(b), mode, None, key_mode) for b in (below, above))
        weight = math.log(bits / below) / math.log(above / below)
        # Ranges are added afterwards: the two ends would count them twice.
        start, end = small.share_us.exact(), Estimate.of(large.share_us.value)
        share_us = start * (end / start) ** weight
        share_us = share_us.widened(large.share_us.low / end.value, large.share_us.high / end.value)
        label = f"One {mode}'s share for {operation} (log-log between {below} and {above} bits)"
        share_us = self.step(label, share_us.uncertain("interpolated", SCALED))
        self.derivation.assume(
            f"Nobody has measured {bits}-bit keys on a card, so their cost is interpolated between "
            f"{below} and {above} bits."
        )
        card_us = small.card_us * (large.card_us / small.card_us) ** weight
        return replace(large, card_us=card_us, share_us=share_us)

    def time_us(self, series: Series, lengths: Numbers | None) -> Estimate:
        """Return the inverse of a series' rate, as measured."""
        for doubt in doubts(series):
            self.derivation.warn("profile_doubt", doubt=doubt)
        model = fitted(series)
        measured = measured_lengths(model)
        if len(measured) < 2:
            rate = Estimate.of(model.ops_per_sec(lengths if measured else None))
            return as_flagged(US_PER_S / rate, series[0])
        label = f"Fitted time of {self._title(series[0])}{_at(lengths)} (see `zcap predict`)"
        return self.step(label, estimate_us(model, lengths), self._source(series))

    def _find(
        self, operation: str, place: str, lengths: Numbers | None, **wanted: str
    ) -> list[Series]:
        found = self.catalog.find(operation, place, lengths, **wanted)
        if not found:
            raise _no_such_length(operation)
        if found[0][0] not in self.profile:
            self._say_what_is_set_aside(operation, place)
        return found

    def _say_what_is_set_aside(self, operation: str, place: str) -> None:
        own = at_place(self.catalog.in_profile(operation), place)
        for doubt in doubts(row for series in own for row in series if SET_ASIDE in row.flags):
            self.derivation.warn("profile_doubt", doubt=doubt)

    def _title(self, row: Measurement) -> str:
        keys = row.key_mode and f"{row.key_mode} key"
        jobs = f"{row.jobs} job{'s' * (row.jobs > 1)}" if row.jobs else None
        called = "z/OS" if self.platform == "linux" and row.platform == "zos" else row.interface
        return ", ".join(filter(None, [row.operation, row.device, called, keys, jobs]))

    def _source(self, series: Series) -> Source:
        return Source(series[0].source, series[0].section, self._title(series[0]))

    def _best_share_us(
        self, loaded: list[Series], ibms: list[Series], lengths: Numbers | None
    ) -> tuple[Estimate, list[Source]]:
        def per_card(rows: Series) -> float:
            return float(np.mean(np.log([row.ops_per_sec / (row.cards or 1) for row in rows])))

        best = max(loaded, key=per_card)
        row, cards = best[0], best[0].cards or 1
        share_us = self.time_us(best, lengths)
        if cards > 1:
            share_us = share_us * cards
        # A rate is a card's capacity only if enough jobs drove it, or more jobs did no better.
        jobs_each = (row.jobs or 1) / cards
        levelled = any((rows[0].jobs or 0) > (row.jobs or math.inf) for rows in loaded)
        if "floor" not in row.flags and (jobs_each >= _saturating_jobs() or levelled):
            return share_us, [self._source(best)]
        self.derivation.warn("floor.cards", row=row, rows=best, jobs=_saturating_jobs())
        floor_us, sources = share_us, [self._source(best)]
        if len(ibms) > 1:
            ibms_us = replace(self, derivation=Derivation()).time_us(ibms[-1], lengths)
            share_us = Estimate.of(np.minimum(ibms_us.value, floor_us.value)).covering(
                floor_us.high
            )
            sources.append(self._source(ibms[-1]))
        else:
            share_us = floor_us.widened(min(jobs_each / _saturating_jobs(), 0.5), 1)
        return share_us.at_best(ASSUMED), sources

    def _share_from_one_job_us(
        self, single: Series, ibms: list[Series], lengths: Numbers | None
    ) -> tuple[Estimate, list[Source]]:
        row, time_us = single[0], self.time_us(single, lengths)
        if len(ibms) > 1:
            one, many = ibms[0], ibms[-1]
            self.derivation.warn("floor.one_job", row=row)
            gain = self.time_us(one, lengths) / self.time_us(many, lengths)
            return (time_us / gain).at_best(SCALED), [self._source(single), self._source(many)]
        self.derivation.assume(
            f"{row.operation} was measured with one job only, and that rate is taken as a card's "
            "capacity. Jobs in parallel would do more.",
            code="one_job_rate",
        )
        return time_us.uncertain("one-job", ASSUMED), [self._source(single)]

    def _on_this_card(self, share_us: Estimate, row: Measurement) -> Estimate:
        factor = card_scaling(row, self.machine)
        if factor.rank and has_older_cards(self.machine, row):
            self.derivation.assume(
                f"The {self.machine.card} cards of a {self.machine.name} are taken to be as fast "
                f"as the newer CEX{card_generation(row.device)}S. You may need twice as many.",
                code="older_card",
            )
        rank = np.maximum(factor.rank, self._rank_of_context(row))
        return share_us.widened(factor.low, factor.high).at_best(rank)

    def _rank_of_context(self, row: Measurement) -> int:
        if not (host_of(row) or row.machine == self.machine.name) or row.device is None:
            self.derivation.warn("profile_context", row=row)
            return ASSUMED
        return MEASURED if row.platform in (None, self.platform) else SCALED


def say_what_linux_needs(costs: Costs, library: str, when: Numbers = True) -> None:
    """Name the library without which a Linux program leaves its cards idle."""
    if costs.platform == "linux":
        costs.derivation.assume(_LINUX_LIBRARIES[library], when, "linux_library")


def _no_such_length(operation: str) -> OptionError:
    advice = "use that length, or measure a second one."
    return refusal(
        "bytes", "$bytes is not the one length at which the profile has {}; " + advice, operation
    )


def _timer(operation: str, mode: str) -> str:
    """Name RMF's timer for an operation. It counts a key in the next length that it prints."""
    parts = operation.split("-")
    if mode != "accelerator":
        return "total"
    bits = int(parts[1]) if len(parts) > 1 and parts[1].isdigit() else 2048
    length = next((size for size in (1024, 2048) if bits <= size), 4096)
    return f"{'crt' if parts[-1] in ('crt', 'sign') else 'me'}-{length}"


def _at(lengths: Numbers | None) -> str:
    return "" if lengths is None or np.ndim(lengths) else f" at {digits(lengths)} bytes"
