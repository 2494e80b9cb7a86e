"""What TLS spends on data at one end: a cost for each record, and one for each byte.

The cost is in the software around each record, over ten times that of the bare cipher. IBM has
published it for MQ's channels only.
"""

import operator
from dataclasses import replace
from functools import partial

import numpy as np

from zcap._catalog.catalog import CPACF
from zcap._catalog.figures import Row
from zcap._catalog.machines import Ratings, ratings
from zcap._catalog.measurement import Measurement, Series, group_series
from zcap._errors import InputError
from zcap._models.cost import estimate_us, fitted, long_data_ns_per_byte
from zcap._models.derivation import Source
from zcap._models.estimate import ASSUMED, MEASURED, SCALED, US_PER_S, Estimate, Numbers, digits
from zcap._models.scaling import byte_cost
from zcap._operations import TLS_RECORD
from zcap._units import parse_flag
from zcap._workloads import mq_figures
from zcap._workloads.costs import Costs, calibration_costs
from zcap._workloads.mq_figures import RECORD_BYTES, records_in
from zcap._workloads.own_rows import as_measured, servers
from zcap._workloads.tls_options import parse_cipher, suite

# With no message size given, the range runs from a share of the assumed send to a full record.
ASSUMED_SEND_BYTES = 4096
SMALLEST_SHARE = 0.25


def _bulk_operations(cipher: Row) -> list[str]:
    return [name for name in (cipher["operation"], cipher["mac"]) if name]


def _bare_byte_us(cipher: Row, here: Ratings) -> float:
    costs = [byte_cost(name, here) for name in _bulk_operations(cipher)]
    return sum(cost.ns_per_byte for cost in costs if cost) / 1000


def _on_cpacf(cipher: Row, costs: Costs) -> bool:
    return bool(costs.catalog.published(cipher["operation"], CPACF))


def cpacf_byte_us(cipher: Row, costs: Costs) -> float:
    """Return CPACF's own time for each byte. Only SMT needs it, and it takes a fit to find."""
    matters = costs.smt != 1 and _on_cpacf(cipher, costs)
    return _bare_byte_us(cipher, costs.ratings) if matters else 0.0


def mq_record_costs_us(cipher: Row, costs: Costs) -> tuple[Estimate, Estimate]:
    """Return what one end of an MQ channel spends on each record, and on each byte."""
    return costs.once(("records", cipher["code"]), partial(_mq_record_costs_us, cipher))


def _mq_record_costs_us(cipher: Row, costs: Costs) -> tuple[Estimate, Estimate]:
    line = mq_figures.record_line(cipher)
    rows = mq_figures.channel_rows("cpu_per_transaction")
    generation = mq_figures.nearest_generation(rows, costs.machine)
    record_us, byte_us = (Estimate.of(us).at_best(SCALED) for us in (line.record_us, line.byte_us))
    if generation != line.machine:
        factor, sources = mq_figures.generation_factor(line, cipher["protocol"], generation)
        label = f"MQ's CP time with {cipher['operation']} on {generation} over {line.machine}"
        factor = costs.derivation.step(label, factor, "", *sources)
        record_us, byte_us = record_us * factor, byte_us * factor
    there = ratings(generation)
    same = _bulk_operations(cipher) == _bulk_operations(line.suite)
    if _on_cpacf(cipher, costs) and not (same and there.same_speed(costs.ratings)):
        # CPACF's part of each byte follows neither LSPR nor the measured suite.
        measured_us = _bare_byte_us(line.suite, calibration_costs().ratings)
        software_us = costs.from_machine(byte_us - measured_us, generation)
        byte_us = software_us + _bare_byte_us(cipher, costs.ratings)
    else:
        byte_us = costs.from_machine(byte_us, generation)
    name = " with ".join(_bulk_operations(cipher))
    record_us = costs.from_machine(record_us, generation)
    return (
        costs.step(
            f"CP time for each record, {name} (fitted to MQ's rows)", record_us, line.source
        ),
        costs.step(f"CP time for each byte, {name} (fitted to MQ's rows)", byte_us, line.source),
    )


def _in_fips_mode(row: Measurement) -> bool:
    return parse_flag(row.extra.get("fips") or "no")


def _own_rows(cipher: Row, costs: Costs, fips: bool) -> list[Measurement]:
    """Return the profile's records of this platform and bulk cipher, from its nearest host."""

    def fits(row: Measurement) -> bool:
        try:
            theirs = suite(parse_cipher(row.extra.get("cipher", "1302")))
            _in_fips_mode(row)
        except InputError:
            return False
        on_ziip = row.extra.get("engine") == "ziip"
        return (
            row.platform in (None, costs.platform)
            and on_ziip == (costs.ratings.engine == "ziip")
            and _bulk_operations(theirs) == _bulk_operations(cipher)
        )

    rows = [
        r for r in costs.profile if r.operation == TLS_RECORD and r.cpu_us and r.bytes and fits(r)
    ]

    def closeness(series: Series) -> tuple[int, ...]:
        row = series[0]
        names = row.machine, _in_fips_mode(row), row.extra.get("protocol"), row.extra.get("cipher")
        wanted = costs.machine.generation, fips, cipher["protocol"], cipher["iana_name"]
        return *map(operator.eq, names, wanted), -servers(row)

    lines = [series for series in group_series(rows) if len({row.bytes for row in series}) > 1]
    best: Series = max(reversed(lines), key=closeness, default=())
    return list(best)


class Traffic:
    """The cost of data for any user of TLS: from the profile's records, or else from MQ's."""

    def __init__(self, cipher: Row, costs: Costs, fips: bool = False) -> None:
        self.cipher, self.costs, self.fips = cipher, costs, fips
        rows = _own_rows(cipher, costs, fips)
        self.own = tuple(replace(row, ops_per_sec=US_PER_S / (row.cpu_us or 1)) for row in rows)

    def byte_us(self) -> Estimate:
        """Return the cost of one more byte in a record."""
        if not self.own:
            return mq_record_costs_us(self.cipher, self.costs)[1].uncertain("mq-records")
        byte_us = Estimate.of(long_data_ns_per_byte(fitted(self.own)) / 1000)
        return self.costs.from_row(byte_us, self.own[0])

    def send_us(self, size: Numbers) -> Estimate:
        """Return the CP time of one send, in as few records as hold it."""
        time_us = self._own_us(size) if self.own else self._borrowed_us(size)
        at = "" if np.ndim(size) else f" of {digits(size)} bytes"
        whose = ", yours" * bool(self.own)
        return self.costs.step(f"CP time of a send{at}, {self.cipher['code']}{whose}", time_us)

    def assumed_send_us(self, size: Numbers) -> Estimate:
        """Return the CP time of an assumed send. Its range holds as many bytes at other sizes."""
        time_us = self.send_us(size)
        small, large = (
            self.send_us(other) * (size / other) for other in (size * SMALLEST_SHARE, RECORD_BYTES)
        )
        return time_us.covering(large.low, small.high).at_best(SCALED)

    def _borrowed_us(self, size: Numbers) -> Estimate:
        record_us, byte_us = mq_record_costs_us(self.cipher, self.costs)
        time_us = (records_in(size) * record_us + size * byte_us).uncertain("other-tls-user")
        # MQ's SSL tasks add a task switch, so the range reaches down to the cipher through ICSF.
        records, ibms = records_in(size), Costs(self.costs.ratings, "zos")
        least_us = size * _bare_byte_us(self.cipher, ibms.ratings)
        if _on_cpacf(self.cipher, ibms):
            names = _bulk_operations(self.cipher)
            each_us = sum(
                ibms.cp_us(name, size / records, interface="icsf").value for name in names
            )
            least_us = records * each_us
        return time_us.covering(least_us)

    def _own_us(self, size: Numbers) -> Estimate:
        model, row = fitted(self.own), self.own[0]
        shortest, longest = (end(other.bytes or 0 for other in self.own) for end in (min, max))
        whole, rest = np.divmod(size, RECORD_BYTES)

        def record_us(length: Numbers) -> Estimate:
            # The line holds between the measured lengths, and a shorter record costs no less.
            time_us = estimate_us(model, np.maximum(length, shortest))
            return replace(time_us, rank=np.where(length > longest, ASSUMED, MEASURED))

        time_us = whole * record_us(RECORD_BYTES) + np.sign(rest) * record_us(rest)
        if row.extra.get("protocol", self.cipher["protocol"]) != self.cipher["protocol"]:
            time_us = time_us.at_best(SCALED)
        if _in_fips_mode(row) != self.fips:
            time_us = time_us.uncertain("unmeasured-option", SCALED)
        source = Source(row.source, row.section, row.operation)
        at = "" if np.ndim(size) else f" for {digits(size)} bytes"
        time_us = self.costs.step(f"Your fitted records{at}", time_us, source)
        time_us = self.costs.from_row(time_us, row).uncertain("laboratory")
        return as_measured(time_us, self.own, self.costs.derivation)
