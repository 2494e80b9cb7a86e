"""What one call of an operation costs, on the CP or on a card."""

from dataclasses import dataclass, replace

import numpy as np

from zcap._catalog.catalog import CPACF, borrowed, measured_on, operation_names
from zcap._catalog.figures import named_rows
from zcap._catalog.machines import measured_cps
from zcap._catalog.measurement import Measurement, Series
from zcap._catalog.published import decipher_changes, scaling_on_4_cps
from zcap._models.cost import decipher_factor, fitted
from zcap._models.derivation import Source
from zcap._models.estimate import ASSUMED, SCALED, US_PER_S, Estimate, Numbers
from zcap._models.scaling import byte_cost
from zcap._workloads.costs import Costs, calibration_costs, host_us, run_cp_us
from zcap._workloads.demand import CardRequest, UnitCost
from zcap._workloads.options import OptionError, refusal


@dataclass(frozen=True)
class Call:
    name: str
    length: Numbers | None
    key_mode: str
    interface: str | None
    decipher: bool
    costs: Costs

    def on_cp(self, place: str) -> UnitCost:
        costs, assume = self.costs, self.costs.derivation.assume
        wanted = {"key_mode": self.key_mode, "interface": self.interface or "native"}
        time_us = costs.cp_us(self.name, self.length, place=place, **wanted)
        mine = costs.catalog.own(self.name, place, self.length, self.key_mode)
        row = (mine or costs.catalog.published(self.name, place, **wanted))[0][0]
        # Only the calibration machine has figures for deciphering and for several CPs.
        ibms = calibration_costs().catalog.published(self.name, CPACF, **wanted)
        bytes_us = self._cpacf_bytes_us(place, time_us)
        if self.decipher:
            factor = self._decipher_factor(ibms)
            time_us, bytes_us = time_us * factor, bytes_us * factor.value
        if not mine and self.interface == "icsf" and costs.platform == "zos":
            time_us = time_us + self._contention_us(ibms)
        if row.platform not in (None, costs.platform):
            time_us = time_us.uncertain("other-platform", ASSUMED)
            if mine or costs.platform == "zos":
                time_us = self._from_another_platform(time_us, row)
            else:
                assume(
                    f"{self.name} is taken to cost as much under Linux as IBM measured on z/OS. "
                    "`zcap collect libica` measures what your library's call adds.",
                    code="linux_assumed",
                )
        own_rows = () if mine else measured_on(self.name, costs.machine.generation)
        assume(
            f"The cost of each byte on a {costs.machine.generation} comes from one person's "
            "hardware counters, not from IBM's timings.",
            any("derived" in series[0].flags for series in own_rows),
        )
        if costs.ratings.engine == "ziip":
            time_us = time_us.uncertain("other-platform", ASSUMED)
            assume("Only Java runs on zIIPs, and its calls are taken to cost the same as others.")
        time_us = costs.step("CP time of an operation", time_us.uncertain("laboratory"))
        return UnitCost("operation", 1.0, time_us, cpacf_bytes_us=bytes_us)

    def _cpacf_bytes_us(self, place: str, time_us: Estimate) -> Numbers:
        if place != CPACF or self.length is None:
            return 0.0
        # With no published cost for a byte, none of the time is counted on to gain from SMT.
        bare = byte_cost(self.name, self.costs.ratings)
        return (
            np.minimum(self.length * bare.ns_per_byte / 1000, time_us.value)
            if bare
            else time_us.value
        )

    def _no_deciphering(self) -> OptionError:
        return refusal("decipher", "$decipher has no figure for {}; leave it out.", self.name)

    def _decipher_factor(self, ibms: list[Series]) -> Estimate:
        changes = decipher_changes(self.name, ibms[0][0].interface, self.key_mode) if ibms else {}
        if not changes:
            raise self._no_deciphering()
        source = Source(ibms[0][0].source, ibms[0][0].section, "the note under the table")
        factor = decipher_factor(fitted(ibms[0]), self.length, changes)
        return self.costs.derivation.step("Time to decipher over encipher", factor, "", source)

    def _from_another_platform(self, time_us: Estimate, row: Measurement) -> Estimate:
        """Stretch a time over IBM's for the planned platform, whose calls may cost more."""
        ibms = Costs(self.costs.ratings, self.costs.platform)
        self.costs.derivation.warn("profile_context.platform", row=row)
        if not ibms.catalog.published(self.name, CPACF):
            return time_us
        ibms_us = ibms.cp_us(self.name, self.length, interface="icsf", key_mode=self.key_mode)
        return time_us.covering(ibms_us.high)

    def _contention_us(self, ibms: list[Series]) -> Estimate:
        """Return what ICSF adds to each call when several CPs use it at once.

        Four CPs did 2.9 times the work of one on the shortest data and 4 times on the longest,
        which is what a fixed extra time for each call gives.
        """
        shortest, factor = min(scaling_on_4_cps("icsf").items())
        if not ibms or ibms[0][0].bytes is None:
            wanted = {"interface": "icsf", "key_mode": "clear"}
            ibms = calibration_costs().catalog.published("aes-256-gcm", CPACF, **wanted)
        row, call_us = ibms[0][0], Estimate.of(fitted(ibms[0]).time_us(shortest))
        call_us = self.costs.from_machine(call_us, str(row.machine))
        extra_us = (call_us * (Estimate.of(measured_cps()) / factor - 1)).covering(0)
        source = Source(row.source, "3.2.2", "scaling on 4 CPs")
        label = "ICSF's weaker scaling, for each call"
        return self.costs.step(label, extra_us.at_best(SCALED), source)

    def on_card(self, mode: str) -> UnitCost:
        costs = self.costs
        ibms, mine = (
            costs.catalog.published(self.name, mode),
            costs.catalog.own(self.name, mode, self.length),
        )
        if ibms and "cached" in ibms[0][0].flags and not self.decipher and not mine:
            return self._from_cache(mode, ibms[0])
        request = costs.card_request(self.name, mode, self.length, self.key_mode)
        share_us = request.share_us.uncertain("laboratory")
        if self.decipher:
            if not self.name.endswith("-cbc"):
                raise self._no_deciphering()
            costs.derivation.assume(
                "A card is taken to decipher as fast as it enciphers, which alone was measured."
            )
            share_us = share_us.at_best(ASSUMED)
        rows = [row for series in mine for row in series]
        if measured_us := [row.cpu_us for row in rows if row.cpu_us and row.bytes is None]:
            cp_us = Estimate.of(float(np.median(measured_us))).covering(*measured_us)
            cp_us = costs.from_row(cp_us, rows[0]).uncertain("laboratory")
            source = Source(rows[0].source, rows[0].section, "cpu_us")
            cp_us = costs.step("CP time of a card call", cp_us, source)
        else:
            cp_us = self._host_us(ibms, request.card_us)
        return UnitCost("operation", 1.0, cp_us, [replace(request, share_us=share_us)])

    def _from_cache(self, mode: str, series: Series) -> UnitCost:
        """Return a call that ICSF answers from a cache on the CP, which a card refills in bulk."""
        costs, row = self.costs, series[0]
        source = Source(row.source, row.section, row.operation)
        time_us = costs.from_row(costs.time_us(series, self.length), row).at_best(SCALED)
        time_us = costs.step("CP time of a call", time_us.uncertain("laboratory"), source)
        most_per_sec = max(
            (other.bytes or 0) * other.ops_per_sec
            for name in operation_names()
            for found in borrowed(name, costs.machine)
            for other in found
            if "cached" in other.flags
        )
        share_us = Estimate.of(np.asarray(self.length)) / most_per_sec * US_PER_S
        label = "A card's share for refilling the cache, at most (length / the most bytes a second)"
        share_us = costs.step(label, share_us.uncertain("one-job", ASSUMED), source)
        # The refill runs in the background, so the caller does not wait for it.
        refill = CardRequest(mode, "total", 1.0, share_us.value, share_us)
        return UnitCost("operation", 1.0, time_us, [refill], other_us=-share_us.value)

    def _host_us(self, ibms: list[Series], card_us: Numbers) -> Estimate:
        """Return a range for the CP time of a card call, which IBM does not publish."""
        rows = named_rows("tls.csv")
        full_us, resumed_us = (run_cp_us(rows[name]).value for name in ("accelerator", "resumed"))
        calls: Numbers = 1.0
        if ibms and self.length is not None:
            # Long data goes to the card in pieces, each taken to cost the host one call.
            model = fitted(ibms[-1])
            shortest = min(row.bytes or 0 for row in ibms[-1])
            calls = np.maximum(model.time_us(self.length) / model.time_us(shortest), 1)
        # A job cannot spend longer on its CP than it takes in all.
        whole_us = card_us + np.minimum(host_us(), card_us)
        value, high = (np.minimum(calls * us, whole_us) for us in (host_us(), full_us - resumed_us))
        time_us = Estimate(value, value / 2, high, ASSUMED)
        time_us = self.costs.from_machine(time_us, rows["accelerator"]["machine"])
        self.costs.derivation.assume(
            f"The CPU time of a call to a card is not published. It is taken as {host_us():.0f} "
            f"microseconds, and the range reaches the {full_us - resumed_us:.0f} that one adds to "
            "a TLS handshake.",
            code="host_cost",
        )
        label = "CP time of a card call (a single job's time less that on the card, for each piece)"
        blog = named_rows("mq-ams-key-size.csv")["me-time"]
        return self.costs.step(label, time_us, Source(blog["source"], "the card's time for ME"))
