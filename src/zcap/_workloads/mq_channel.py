"""MQ channels under TLS: what it adds to each message, to each key reset and to a restart."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np

from zcap._errors import Message
from zcap._models.estimate import ASSUMED, MEASURED, SCALED, Estimate, Numbers, total
from zcap._units import format_bytes, parse_count
from zcap._workloads import mq_figures
from zcap._workloads.costs import Costs, unit_key
from zcap._workloads.demand import Demand, UnitCost
from zcap._workloads.handshake import Handshake
from zcap._workloads.handshake_keys import KeyRouting
from zcap._workloads.mq_ams import MessageSize
from zcap._workloads.mq_figures import HEADER_BYTES, records_in, value_us
from zcap._workloads.options import Bounded, Option, refuse, size
from zcap._workloads.records import cpacf_byte_us, mq_record_costs_us
from zcap._workloads.routing import Routing
from zcap._workloads.tls_options import SpeaksTls, suite
from zcap._workloads.workload import RATE_MISSING

_LEAST_RESET_BYTES = 32768  # MQ raises a smaller SSLRKEYC to this
_MOST_RESET_BYTES = 999_999_999
_DAY_S = 86400
_NOTABLE_SHARE = 0.1  # of the CP time, from which key resets get a warning
_ENDS = Bounded(parse_count, 1, 2, "1 or 2 ends")


class MqChannel(SpeaksTls):
    name = "mq-channel"
    unit = "message"
    storm_label = "While every channel restarts"
    default_protocol = "1.3"

    message_size: MessageSize = 2048
    key_reset: Annotated[
        Numbers,
        Option(
            size(0, _MOST_RESET_BYTES, "at most 999999999, which is MQ's limit"),
            "SSLRKEYC: the bytes between key resets under TLS 1.2, such as 1M (default: 0, none).",
            "SIZE",
            vector=True,
        ),
    ] = 0
    ends: Annotated[
        int, Option(_ENDS, "A channel's ends on this machine: 1 (the default) or 2.", "N")
    ] = 1
    restarting: bool = False  # not an option: a storm sets it

    def title(self) -> str:
        return "MQ channel messages"

    def caveat(self) -> str:
        return (
            "The plan counts only what TLS adds to MQ, and a request and its reply are two "
            "messages."
        )

    def settled(self, costs: Costs) -> Self:
        machine = costs.machine
        settled = self.with_suite(
            (self.rate is None, "rate", RATE_MISSING),
            (
                not machine.rated,
                "machine",
                f"$machine {machine.name} has no MQ figures; use a later one.",
            ),
            (
                self.engine == "ziip",
                "engine",
                "$engine ziip cannot run MQ's channels, which use System SSL; use cp.",
            ),
        )
        refuse(
            (
                settled.protocol == "1.3" and not self.is_default("key_reset"),
                "key_reset",
                "$key_reset does not apply under TLS 1.3, for which MQ ignores SSLRKEYC; leave it "
                "out, or give $protocol 1.2 or the channel's $cipher.",
            ),
            (
                settled.key_exchange == "dhe",
                "key_exchange",
                "DHE has no MQ figure; give $key_exchange rsa or ecdhe, or a $cipher with those.",
            ),
        )
        return settled

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied = super().implied(changes)
        return implied | {"key_reset": None} if implied["protocol"] == "1.3" else implied

    def in_storm(self, rate: float | None) -> Self | None:
        if self.is_default("connections"):
            return super().in_storm(rate)
        return self.changed(rate=rate or self.rate, restarting=True)

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        costs.derivation.assume(self._described)
        message = costs.once(unit_key(self), self._message)
        demands = [Demand("messages", self.unit, self.rate, [message])]
        if not self.is_default("key_reset"):
            # SSLRKEYC counts the channel's control information too.
            sent_bytes = self.message_size + HEADER_BYTES
            each = sent_bytes / np.maximum(self.key_reset, _LEAST_RESET_BYTES)
            reset = self._handshake("key reset", "cpu_per_key_negotiation", costs, routing)
            demands.append(Demand("key resets", "key reset", self.rate * each, [reset]))
            self._advise(message.cp_us.value, each * reset.cp_us.value, costs)
        if self.is_default("connections"):
            costs.derivation.assume(
                Message("Channel starts are not counted unless you give $connections.")
            )
        else:
            demands.append(self._starts(costs, routing))
        idle = np.logical_and(self.connections == 0, self.key_reset == 0)
        demands += KeyRouting(self, costs, routing, is_server=True).card_for_the_key(idle)
        costs.derivation.assume(
            "MQ's channels are taken to cost as much under Linux as IBM measured on z/OS.",
            self.platform == "linux",
            "linux_assumed",
        )
        return demands

    def _starts(self, costs: Costs, routing: Routing) -> Demand:
        start = self._handshake("channel start", "cpu_per_channel_start", costs, routing)
        rate = self.reconnects_per_sec
        if not self.restarting:
            # So few that they cannot weaken the plan, but the cards for a restart must be there.
            rate = self.connections / _DAY_S
            start = replace(start, cp_us=replace(start.cp_us, rank=SCALED))
            costs.derivation.assume("Outside a restart, each channel starts once a day.")
        return Demand("channel starts", "channel start", rate, [start], follows=None)

    def _here(self, time_us: Estimate) -> Estimate:
        linux = self.platform == "linux"
        return time_us.uncertain("other-platform", ASSUMED) if linux else time_us

    def _message(self, costs: Costs) -> UnitCost:
        bytes_us = self.ends * self.message_size * cpacf_byte_us(self.suite, costs)
        return UnitCost(
            "message", 1.0, self._message_us(self.cipher, costs), cpacf_bytes_us=bytes_us
        )

    def _message_us(self, cipher: str, costs: Costs) -> Estimate:
        record_us, byte_us = mq_record_costs_us(suite(cipher), costs)
        size, longest = self.message_size, mq_figures.record_line(suite(cipher)).longest_bytes
        time_us = (records_in(size + HEADER_BYTES) * record_us + size * byte_us).uncertain(
            "mq-records"
        )
        far, beyond = time_us.uncertain("mq-long-messages"), size > longest
        time_us = time_us.covering(
            *(np.where(beyond, end, time_us.value) for end in (far.low, far.high))
        )
        costs.derivation.assume(
            f"IBM measured messages of up to {format_bytes(longest)}, so the cost of longer ones "
            "is extrapolated.",
            beyond,
            "extrapolated",
        )
        time_us = self._here(time_us.at_best(np.where(beyond, ASSUMED, MEASURED)))
        label = "CP time that TLS adds to a message (ends x (records x time + bytes x time))"
        return costs.step(label, self.ends * time_us)

    def _handshake(self, name: str, metric: str, costs: Costs, routing: Routing) -> UnitCost:
        work = partial(self._handshake_at_these_ends, name, metric, routing)
        return costs.once((name, unit_key(self, routing)), work)

    def _handshake_at_these_ends(
        self, name: str, metric: str, routing: Routing, costs: Costs
    ) -> UnitCost:
        """IBM's figures are of both ends together."""
        rows = mq_figures.channel_rows(metric)
        generation = mq_figures.nearest_generation(rows, costs.machine)
        rows = [row for row in rows if row["machine"] == generation]
        alike = ("protocol", "key_exchange", "key_type", "code")
        wanted = {**self.suite, "key_type": self.key_type}
        same_exchange = mq_figures.most_alike(rows, wanted, *alike[:2])
        rows = mq_figures.most_alike(same_exchange, wanted, *alike[2:])
        both_us = Estimate.of(mq_figures.mean_us(rows)).covering(*map(value_us, same_exchange))
        both_us = costs.from_machine(both_us.uncertain("laboratory", SCALED), generation)
        source = mq_figures.cite_page(rows[0])
        time_us = costs.step(f"CP time of a {name}, at both ends", both_us, source)
        if self.ends == 1:
            time_us = (time_us / 2).uncertain("one-side", ASSUMED)
        if self.fips or self.client_auth or self.key_mode == "secure":
            time_us = time_us.uncertain("unmeasured-option", ASSUMED)
        # A single end is taken as the server's, which asks more of the cards.
        ends = [KeyRouting(self, costs, routing, is_server) for is_server in (True, False)]
        ends = ends[: self.ends]
        ends[0].advise()
        parts = [self._here(time_us)]
        for keys in ends:
            handshake = Handshake(keys)
            parts += [*keys.software_rsa_us(), *handshake.curve_us(), *handshake.post_quantum_us()]
        time_us = costs.step(f"CP time of a {name}", total(parts))
        return UnitCost(name, 1.0, time_us, [each for keys in ends for each in keys.requests()])

    def _advise(self, message_us: Numbers, resets_us: Numbers, costs: Costs) -> None:
        share = resets_us / (message_us + resets_us)
        costs.derivation.warn("key_resets", share >= _NOTABLE_SHARE, share=share)
        costs.derivation.assume(
            f"MQ raises an SSLRKEYC under {format_bytes(_LEAST_RESET_BYTES)} to that.",
            self.key_reset < _LEAST_RESET_BYTES,
        )

    def _described(self) -> str:
        resets = f"every {self.key_reset:,.0f} bytes" if self.key_reset else None
        ends = "both ends of each channel are" if self.ends == 2 else "one end of each channel is"
        return (
            f"The channels speak TLS {self.protocol}, with the cipher {self.cipher} and a "
            f"{self.key_bits}-bit {self.key_type.upper()} key, and "
            f"{f'reset their keys {resets}' if resets else 'never reset their keys'}. A message "
            f"has {self.message_size:,.0f} bytes, and {ends} on this machine."
        )
