"""TLS connections: their handshakes, and apart from those their traffic."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np

from zcap._catalog.catalog import on_cp
from zcap._errors import Message, either
from zcap._models.estimate import ASSUMED, Estimate, Numbers, total
from zcap._operations import TLS_CONNECTION
from zcap._units import format_bytes, parse_flag
from zcap._workloads import tls_linux
from zcap._workloads.costs import Costs, unit_key
from zcap._workloads.demand import NOTHING, Demand, UnitCost
from zcap._workloads.handshake import Handshake
from zcap._workloads.handshake_keys import KeyRouting, ibm_row
from zcap._workloads.mq_figures import RECORD_BYTES
from zcap._workloads.options import (
    DATA_RATE_OR_ZERO,
    RATE_OR_ZERO,
    SHARE,
    UNSETTLED,
    Choice,
    Option,
    size,
)
from zcap._workloads.records import ASSUMED_SEND_BYTES, SMALLEST_SHARE, Traffic, cpacf_byte_us
from zcap._workloads.routing import Routing
from zcap._workloads.tls_options import MEASURED_BULK, SpeaksTls, suite
from zcap._workloads.workload import RATE_HELP, Mix

_INCLUDED_BYTES = int(ibm_row("accelerator")["payload_bytes"])  # in each of IBM's connections


class Tls(SpeaksTls):
    name = "tls"
    unit = "connection"
    own_row = TLS_CONNECTION
    mix = Mix("resumption", "resumed")
    storm_label = "In a reconnect storm (empty cache)"
    default_protocol = "1.2"

    rate: Annotated[
        Numbers, Option(RATE_OR_ZERO, RATE_HELP, "RATE", vector=True, of_unit=False)
    ] = UNSETTLED
    resumption: Annotated[
        Numbers,
        Option(
            SHARE, "Share of connections that resume a session (default: 0%).", "SHARE", vector=True
        ),
    ] = 0.0
    payload: Annotated[
        Numbers,
        Option(
            size(0, 2**40, "at most 1024G"),
            "Bytes exchanged on each new connection (default: 2K).",
            "SIZE",
            vector=True,
        ),
    ] = _INCLUDED_BYTES
    bytes_per_sec: Annotated[
        Numbers,
        Option(
            DATA_RATE_OR_ZERO,
            "Traffic on connections that stay open, in and out together: 200MB/s.",
            "RATE",
            vector=True,
            of_unit=False,
        ),
    ] = 0.0
    message_size: Annotated[
        Numbers,
        Option(
            size(1, 2**40, "a length from 1 to 1024G"),
            "Mean bytes in one send (assumed: 4K, or up to 16K where the payload is that large).",
            "SIZE",
            vector=True,
        ),
    ] = UNSETTLED
    role: Annotated[
        str,
        Option(Choice(["server", "client"]), "This end: server (the default) or client.", "END"),
    ] = "server"
    poll_thread: Annotated[
        bool,
        Option(
            parse_flag,
            "Linux's polling thread, or AP interrupts, pick up cards' replies (default: on).",
            None,
            of_unit=False,
        ),
    ] = True

    def title(self) -> str:
        return "TLS connections"

    def caveat(self) -> str:
        if not self.rate:
            return Message("Only traffic is counted, so give $rate if connections are also opened.")
        return (
            f"The plan is for TLS {self.protocol} with {self.key_exchange.upper()} key exchange "
            f"and a {self.key_mode} {self.key_bits}-bit {self.key_type.upper()} key."
        )

    def settled(self, costs: Costs) -> Self:
        machine, rate = costs.machine, 0.0 if self.rate is None else self.rate
        settled = self.changed(rate=rate).with_suite(
            (
                not self.poll_thread and self.platform != "linux",
                "poll_thread",
                "$no_poll_thread is a Linux setting; add $platform linux, or drop it.",
            ),
            (
                not np.any(rate) and not np.any(self.bytes_per_sec),
                "rate",
                f"$rate is {'missing' if self.rate is None else '0'}; give the new connections a "
                "second, like 15000 or 15k, or the traffic on open ones as $bytes_per_sec.",
            ),
        )
        if not machine.rated:
            tls_linux.check_as_measured(settled, machine)
        return settled

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied = super().implied(changes)
        return implied | {"poll_thread": None} if changes.get("platform") == "zos" else implied

    def in_storm(self, rate: float | None) -> Self:
        """Repeat the handshakes, none of them resumed. Data and application work stay as usual."""
        if rate is None:
            if self.is_default("connections") and self.is_default("resumption"):
                return self
            rate = float(self.rate + self.reconnects_per_sec)
        if not rate:
            return self
        flows, message_size = self._flows().values(), self.message_size
        data_per_sec = sum(per_sec for per_sec, _ in flows)
        if np.any(self.rate * self._further_bytes):
            # The payloads become traffic on open connections, in as many sends as before.
            sends_per_sec = sum(per_sec / send_bytes for per_sec, send_bytes in flows)
            message_size = data_per_sec / sends_per_sec
        return self.changed(
            rate=rate,
            message_size=message_size,
            resumption=0.0,
            payload=min(self.payload, _INCLUDED_BYTES),
            bytes_per_sec=data_per_sec,
            app_cpu_us=self.app_cpu_us * self.rate / rate,
        )

    def unit_options(self, costs: Costs) -> list[str]:
        data_is_measured = Traffic(self.suite, costs, self.fips).own
        apart = ["payload", "message_size"] if data_is_measured else []
        apart += ["message_size"] * self.is_default("payload")
        return [name for name in super().unit_options(costs) if name not in apart]

    @property
    def _further_bytes(self) -> Numbers:
        """The payload past what IBM's connections hold, which counts as traffic."""
        return np.maximum(self.payload - _INCLUDED_BYTES, 0)

    def _flows(self) -> dict[str, tuple[Numbers, Numbers]]:
        """Return the bytes a second and the bytes in a send, by the option that each follows."""
        payload_send_bytes = np.clip(self.payload, ASSUMED_SEND_BYTES, RECORD_BYTES)
        flows = {
            "rate": (self.rate * self._further_bytes, payload_send_bytes),
            "bytes_per_sec": (self.bytes_per_sec, ASSUMED_SEND_BYTES),
        }
        return {
            option: (per_sec, assumed if self.message_size is None else self.message_size)
            for option, (per_sec, assumed) in flows.items()
            if np.any(per_sec)
        }

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        costs.derivation.assume(self._described)
        keys = KeyRouting(self, costs, routing, self.role == "server")
        idle = np.logical_or(self.rate == 0, self.resumption == 1)
        demands = [*self._traffic(costs), *keys.card_for_the_key(idle)]
        if not np.any(self.rate):
            return demands
        if costs.machine.rated:
            kinds = costs.once(unit_key(self, routing), partial(self._connections, routing))
        else:
            kinds = tls_linux.as_measured(costs, routing)
        if not self.poll_thread:
            kinds = tls_linux.without_polling(kinds, costs)
        # A connection lasts until its payload has passed.
        data_us = sum(d.rate / self.rate * d.cp_us.value for d in demands if d.follows == "rate")
        if np.any(data_us):
            kinds = [replace(kind, other_us=kind.other_us + data_us) for kind in kinds]
        return [Demand("handshakes", self.unit, self.rate, kinds), *demands]

    def _borrowed(self, time_us: Estimate) -> Estimate:
        """Weaken System SSL's cost where other software runs."""
        other = self.platform == "linux" or self.engine == "ziip"
        return time_us.uncertain("other-platform", ASSUMED) if other else time_us

    def _connections(self, routing: Routing, costs: Costs) -> list[UnitCost]:
        # Public-key time on a CP is mostly the library's, so another platform's says nothing.
        costs = costs.without(
            lambda r: on_cp(r) and r.bytes is None and r.platform not in (None, self.platform)
        )
        keys = KeyRouting(self, costs, routing, self.role == "server")
        handshake = Handshake(keys)
        data_us, apart_us = self._first_data_us(costs)
        apart_us += handshake.post_quantum_us()

        bytes_us = np.minimum(self.payload, _INCLUDED_BYTES) * cpacf_byte_us(self.suite, costs)

        def kind(
            name: str, label: str, share: Numbers, parts: list[Estimate], *rsa_us: Estimate
        ) -> UnitCost:
            time_us = self._borrowed(total(parts + data_us))
            time_us = total([time_us, *rsa_us]).uncertain("laboratory")
            if self.fips:
                time_us = time_us.uncertain("unmeasured-option", ASSUMED)
            if self.role == "client":
                time_us = time_us.uncertain("one-side", ASSUMED)
            time_us = costs.step(f"CP time of a {label}", total([time_us, *apart_us]))
            return UnitCost(name, share, time_us, apart_us=total(apart_us), cpacf_bytes_us=bytes_us)

        kinds = []
        if np.any(self.resumption < 1):
            parts, rsa_us = handshake.full_us(), keys.software_rsa_us()
            full = kind("full", "full handshake", 1 - self.resumption, parts, *rsa_us)
            software = keys.private_in_software or keys.curves_in_software
            software = software or self.key_exchange == "dhe"
            kinds.append(replace(full, requests=keys.requests(), software=software))
        if not self.is_default("resumption"):
            resumed = kind("resumed", "resumed connection", self.resumption, handshake.resumed_us())
            kinds.append(
                replace(resumed, software=keys.curves_in_software and self.protocol == "1.3")
            )
        keys.advise(self.resumption < 1)
        self._advise(costs)
        return kinds

    def _first_data_us(self, costs: Costs) -> tuple[list[Estimate], list[Estimate]]:
        """Return the change from the data in IBM's connections, and the user's own cost of it."""
        traffic = Traffic(self.suite, costs, self.fips)
        measured = suite(ibm_row("accelerator")["cipher"])
        same = self.suite["operation"] == MEASURED_BULK and self.is_default("payload")
        if same and not traffic.own:
            return [], []
        first_bytes = send_bytes = np.minimum(self.payload, _INCLUDED_BYTES)
        if self.message_size is not None and not self.is_default("payload"):
            send_bytes = np.minimum(first_bytes, self.message_size)
        send_bytes = np.maximum(send_bytes, 1)
        time_us = first_bytes / send_bytes * traffic.send_us(send_bytes)
        included_us = Traffic(measured, costs.without(lambda row: True)).send_us(_INCLUDED_BYTES)
        if traffic.own:
            return [0 - included_us.exact()], [time_us]
        label = "Cipher and payload, less the measured 2K"
        return [costs.step(label, time_us.change_from(included_us))], []

    def _traffic(self, costs: Costs) -> list[Demand]:
        flows = self._flows()
        unused = self.message_size is not None and not flows and self.is_default("payload")
        costs.derivation.warn("unused_key.message_size", unused)
        demands = []
        for option, (per_sec, send_bytes) in flows.items():
            key = "send", unit_key(self), send_bytes
            send = costs.once(key, partial(self._send, send_bytes))
            demands.append(Demand("traffic", "send", per_sec / send_bytes, [send], follows=option))
        return demands

    def _send(self, send_bytes: Numbers, costs: Costs) -> UnitCost:
        traffic, assume = Traffic(self.suite, costs, self.fips), costs.derivation.assume

        def size_assumed() -> str:
            least, size = (format_bytes(round(float(send_bytes) * n)) for n in (SMALLEST_SHARE, 1))
            return Message(
                f"Data is taken to be sent {size} bytes at a time, and the range reaches down to "
                f"sends of {least}. Give $message_size if you know it."
            )

        if self.message_size is None:
            time_us = traffic.assumed_send_us(send_bytes)
            assume(size_assumed, code="send_size")
        else:
            time_us = traffic.send_us(send_bytes)
        whose = "what you measured" if traffic.own else "what IBM measured on MQ channels"
        assume(f"Each record and byte costs {whose}. TCP/IP's own time for them is not counted.")
        if not traffic.own:
            time_us = self._borrowed(time_us)
            self._say_borrowed(costs, "traffic")
        bytes_us = np.minimum(send_bytes * cpacf_byte_us(self.suite, costs), time_us.value)
        apart_us = time_us if traffic.own else NOTHING
        return UnitCost("send", 1.0, time_us, apart_us=apart_us, cpacf_bytes_us=bytes_us)

    def _say_borrowed(self, costs: Costs, work: str) -> None:
        """Say that System SSL's cost stands in. The two kinds of work are measured apart."""
        costs.derivation.warn(f"linux_assumed.{work}", self.platform == "linux")
        costs.derivation.assume(
            f"Only Java's own TLS runs on zIIPs. The cost of its {work} is not published, so it is "
            "taken to be System SSL's.",
            self.engine == "ziip",
            "ziip_assumed" if work == "handshakes" else "traffic_assumed",
        )

    def _advise(self, costs: Costs) -> None:
        self._say_borrowed(costs, "handshakes")
        cheaper = self.key_exchange == "dhe" and costs.machine.cpacf_curves
        costs.derivation.warn("dhe_software", cheaper)
        if self.platform != "zos" or self.engine != "cp":
            return
        assume = costs.derivation.assume
        assume(
            "The Language Environment option HEAPPOOLS64 is on, as in IBM's TLS 1.3 runs. Without "
            "it, a handshake costs more.",
            self.protocol == "1.3",
        )
        assume(
            "It is taken to run on z/OS 3.1 with the ICSF fix APAR OA64635. On z/OS 2.5, MQ "
            "measured several times as much for ECDHE under TLS 1.2.",
            self.key_exchange == "ecdhe" and costs.machine.cpacf_curves,
            "zos_level",
        )
        assume(
            "Behind a sysplex distributor, tickets are cached across the sysplex. Otherwise few "
            "TLS 1.3 sessions resume.",
            self.protocol == "1.3" and not self.is_default("resumption"),
        )

    def _described(self) -> str:
        end = "client" if self.role == "client" else "server"
        mode = " in FIPS mode" * self.fips
        text = f"The {end} speaks TLS {self.protocol}{mode}, with the cipher {self.cipher}"
        if not (self.rate or self.connections):
            return f"{text}."
        parts = [
            f"a {self.key_bits}-bit {self.key_type.upper()} key",
            f"the curve {self.curve}" * (self.key_exchange == "ecdhe"),
            "client certificates" * self.client_auth,
        ]
        resumed = (
            f"{100 * self.resumption:g}% of sessions are" if self.resumption else "no session is"
        )
        data = f"Each connection carries {self.payload:,.0f} bytes, and {resumed}"
        ending = data if self.payload else resumed[0].upper() + resumed[1:]
        return f"{either([text, *filter(None, parts)], 'and')}. {ending} resumed."
