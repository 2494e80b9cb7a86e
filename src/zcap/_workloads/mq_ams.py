"""MQ Advanced Message Security on z/OS. A message is one put and one get."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np

from zcap._catalog.figures import Row, mq_rows, named_rows
from zcap._catalog.machines import generations
from zcap._models.derivation import Source
from zcap._models.estimate import ASSUMED, SCALED, US_PER_S, Estimate, Numbers
from zcap._operations import MQ_AMS_MESSAGE, rsa
from zcap._units import format_bytes
from zcap._workloads.costs import Costs, calibration_costs, ecdsa, host_us, unit_key
from zcap._workloads.demand import CardRequest, Demand, UnitCost
from zcap._workloads.options import Choice, Option, count, size
from zcap._workloads.routing import Routing
from zcap._workloads.workload import ECC_BITS, RATE_MISSING, WithCertificate

MESSAGES_PER_TRANSACTION = 2  # a request and its reply
_KB = 1024
_MEASURED_ON = "z14"  # later reports give only changes
_MEASURED_BITS = 1024
_CHECKS = 2  # public-key operations for each signer or recipient: the message, its certificate

MessageSize = Annotated[
    Numbers,
    Option(
        size(0, 100 * _KB**2, "at most 100M, which is MQ's limit"),
        "Message size, up to 100M (default: 2K).",
        "SIZE",
        vector=True,
    ),
]


class MqAms(WithCertificate):
    name = "mq-ams"
    unit = "message"
    own_row = MQ_AMS_MESSAGE

    policy: Annotated[
        str,
        Option(
            Choice(["privacy", "integrity", "confidentiality"]),
            "privacy (the default), integrity or confidentiality.",
            "NAME",
        ),
    ] = "privacy"
    message_size: MessageSize = 2048
    key_reuse: Annotated[
        Numbers,
        Option(
            count(0, 9_999_999, unlimited=True),
            "How often confidentiality reuses a key: a count, or unlimited (default: 0).",
            "N",
            vector=True,
        ),
    ] = 0
    recipients: Annotated[
        Numbers,
        Option(
            count(1, 1000), "Recipients of each encrypted message (default: 1).", "N", vector=True
        ),
    ] = 1
    side: Annotated[
        str,
        Option(
            Choice(["both", "put", "get"]),
            "The work that this machine does: both (the default), put or get.",
            "SIDE",
        ),
    ] = "both"

    def title(self) -> str:
        return f"MQ AMS {self.policy.capitalize()} messages"

    def caveat(self) -> str:
        return (
            "The plan counts only what AMS adds to MQ, and a request and its reply are two "
            "messages."
        )

    def settled(self, costs: Costs) -> Self:
        policy, settled = self.policy, self.with_key(self.key_type or "rsa")
        settled.check_key(
            ECC_BITS,
            (
                not costs.machine.rated,
                "machine",
                f"$machine {costs.machine.name} has no AMS figures; use {_MEASURED_ON} or later.",
            ),
            (self.platform != "zos", "platform", "$platform linux has no MQ AMS figures; use zos."),
            (self.engine == "ziip", "engine", "$engine ziip cannot run AMS; use cp."),
            (
                self.key_type == "ecc" and policy != "integrity",
                "key_type",
                f"$key_type ecc cannot encrypt, which $policy {policy} does; use $policy "
                "integrity, or an RSA key.",
            ),
            (
                policy != "confidentiality" and not self.is_default("key_reuse"),
                "key_reuse",
                f"$key_reuse does not apply to $policy {policy}, which "
                f"{'makes a new key for every message' if policy == 'privacy' else 'has no key'}; "
                "leave it out, or use $policy confidentiality.",
            ),
            (
                policy == "integrity" and not self.is_default("recipients"),
                "recipients",
                "$recipients does not apply to $policy integrity, which encrypts for nobody; leave "
                "it out.",
            ),
            (
                self.card_mode in ("none", "ep11"),
                "card_mode",
                f"$card_mode {self.card_mode} has no MQ AMS figures; use auto or coprocessor.",
            ),
            (self.rate is None, "rate", RATE_MISSING),
        )
        return settled

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        policy, implied = changes.get("policy", self.policy), super().implied(changes)
        if policy != "confidentiality":
            implied["key_reuse"] = None
        if policy == "integrity":
            implied["recipients"] = None
        return implied

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        costs.derivation.assume(self._described)
        costs.derivation.assume(
            "Confidentiality also calls a coprocessor when a queue is opened. That is too little "
            "work to size, so one is taken to be online already.",
            self.policy == "confidentiality" and routing.first("accelerator") is not None,
            "coprocessor_online",
        )
        costs.derivation.assume(
            "AMS signs on coprocessors only, so the plan has them beside the accelerators.",
            self.card_mode == "accelerator"
            and self.policy != "confidentiality"
            and (self.side != "get" or self.key_type == "ecc"),
        )
        kinds = costs.once(unit_key(self, routing), lambda c: _Message(self, c, routing).kinds())
        return [Demand("messages", self.unit, self.rate, kinds)]

    def _described(self) -> str:
        sides = {"both": "both puts and gets", "put": "only puts", "get": "only gets"}
        reuse = "without limit" if math.isinf(self.key_reuse) else f"{self.key_reuse:,} times"
        sentences = [
            f"This machine {sides[self.side]} messages of {self.message_size:,.0f} bytes, with "
            f"{self.key_mode} {self.key_bits}-bit {self.key_type.upper()} keys.",
            f"Each symmetric key is reused {reuse}." * (self.policy == "confidentiality"),
            f"Each message has {self.recipients} recipients." * bool(self.recipients > 1),
        ]
        return " ".join(filter(None, sentences))


def _cite(row: Row) -> Source:
    return Source(row["source"], f"page {row['page']}", f"{row['policy']} {row['metric']}")


def _added_rows(policy: str) -> list[Row]:
    return mq_rows(policy=policy, metric="ams_added_cpu_per_message")


def _value(row: Row) -> Estimate:
    return Estimate.of(float(row["value"]))


def _by_size(rows: list[Row]) -> tuple[list[float], list[float]]:
    return [float(row["message_bytes"]) for row in rows], [float(row["value"]) for row in rows]


class _Message:
    """The sums for one set of options."""

    def __init__(self, options: MqAms, costs: Costs, routing: Routing) -> None:
        self.options, self.costs, self.derivation = options, costs, costs.derivation
        self.routing = routing
        self.puts, self.gets = options.side != "get", options.side != "put"

    def kinds(self) -> list[UnitCost]:
        options = self.options
        other_us = self._unprotected_us()
        new_share = 1 / (options.key_reuse + 1)
        kinds = []
        if np.any(new_share > 0):
            cp_us = self._cp_us(new_key=options.policy != "integrity")
            kinds.append(UnitCost("new key", new_share, cp_us, self._card_requests(), other_us))
        if not options.is_default("key_reuse"):
            kinds.append(
                UnitCost("reused key", 1 - new_share, self._cp_us(new_key=False), (), other_us)
            )
        return kinds

    def _per_kb_us(self, policy: str) -> Estimate:
        first, *_, last = _added_rows(policy)
        span_kb = (int(last["message_bytes"]) - int(first["message_bytes"])) / _KB
        slope = (_value(last) - _value(first)) / span_kb
        return self.derivation.step(f"z14 CP time per KB, {policy}", slope, "us", _cite(last))

    def _z14_line(self, new_key: bool) -> tuple[Estimate, Estimate, int]:
        """Return the time at the smallest measured size, the time per KB, and that size."""
        policy = self.options.policy
        smallest = _added_rows(policy)[0]
        base_us = _value(smallest)
        if policy == "privacy":
            per_kb_us = self._per_kb_us("integrity") + self._per_kb_us("confidentiality")
        else:
            per_kb_us = self._per_kb_us(policy)
        if policy == "confidentiality":
            privacy, integrity = _added_rows("privacy")[0], _added_rows("integrity")[0]
            label = "z14 CP time of a new key (privacy less integrity)"
            key_us = self.derivation.step(label, _value(privacy) - _value(integrity), "us")
            base_us = base_us - key_us / (int(smallest["key_reuse"]) + 1)
            base_us = (base_us + key_us if new_key else base_us).at_best(SCALED)
        return base_us, per_kb_us, int(smallest["message_bytes"])

    def _cp_us(self, new_key: bool) -> Estimate:
        options, size = self.options, self.options.message_size
        which = (
            "" if options.policy != "confidentiality" else f", {'new' if new_key else 'reused'} key"
        )
        base_us, per_kb_us, smallest = self._z14_line(new_key)
        time_us = base_us
        if not options.is_default("message_size"):
            largest = int(_added_rows("integrity")[-1]["message_bytes"])
            time_us = base_us + per_kb_us * ((size - smallest) / _KB)
            time_us = time_us.at_best(np.where(size > largest, ASSUMED, SCALED))
            self.derivation.assume(
                f"IBM measured AMS on messages of up to {format_bytes(largest)}, so the cost of "
                "longer ones is extrapolated.",
                size > largest,
                "extrapolated",
            )
        label = f"z14 CP time that AMS adds to a message{which}"
        time_us = self.derivation.step(label, time_us, "us", _cite(_added_rows(options.policy)[0]))
        time_us = self._on_this_machine(time_us).uncertain("laboratory")
        if options.side != "both":
            time_us = (time_us / 2).uncertain("one-side", ASSUMED)
        if new_key and self.puts and not options.is_default("recipients"):
            calls = Estimate.of(_CHECKS * (options.recipients - 1))
            calls_us = self.costs.from_machine(calls * host_us(), calibration_costs().machine.name)
            time_us = (time_us + calls_us).uncertain("unmeasured-option", ASSUMED)
        if options.key_mode == "secure":
            time_us = time_us.uncertain("unmeasured-option", ASSUMED)
        if new_key or options.policy == "integrity":
            time_us = time_us.widened(1, self._most_for_key_size())
        return self.derivation.step(f"CP time that AMS adds to a message{which}", time_us, "us")

    def _on_this_machine(self, time_us: Estimate) -> Estimate:
        """Follow IBM's MQ reports from machine to machine, and LSPR past the last of them."""
        options, names = self.options, generations()
        later = names[
            names.index(_MEASURED_ON) + 1 : names.index(self.costs.machine.generation) + 1
        ]
        reached = _MEASURED_ON
        base_us, per_kb_us, smallest = self._z14_line(new_key=False)
        for name in later:
            rows = mq_rows(machine=name, policy=options.policy, metric="cpu_change")
            if not rows:
                break
            sizes, changes_pct = np.array(_by_size(rows))
            # Setup and per-byte cost change by different amounts, so times are interpolated.
            times_us = base_us.value + per_kb_us.value * (sizes - smallest) / _KB
            after_us = np.interp(options.message_size, sizes, times_us * (1 + changes_pct / 100))
            factor = Estimate.of(after_us / np.interp(options.message_size, sizes, times_us))
            label = f"CP time on {name} over {reached}, at this message size"
            time_us = time_us * self.derivation.step(
                label, factor.at_best(SCALED), "", _cite(rows[0])
            )
            reached = name
        return self.costs.from_machine(time_us, reached)

    def _most_for_key_size(self) -> Numbers:
        """Return the top of the range: the blog's cost increases, taken at face value."""
        if self.options.key_type != "rsa":
            return 1.0
        rows = [
            r for r in named_rows("mq-ams-key-size.csv").values() if r["metric"] == "cpu_change"
        ]
        factors: dict[int, dict[str, float]] = {}
        for row in rows:
            known = factors.setdefault(int(row["message_bytes"]), {f"rsa-{_MEASURED_BITS}": 1.0})
            known[row["key"]] = known[row["compared_with"]] * (1 + float(row["value"]) / 100)
        at_size = [
            np.interp(self.options.key_bits, [int(key[4:]) for key in known], list(known.values()))
            for known in factors.values()
        ]
        return np.interp(self.options.message_size, list(factors), at_size)

    def _unprotected_us(self) -> Numbers:
        """Return MQ's own elapsed time for a message, which delays it but is not AMS's cost."""
        (plain,) = mq_rows(machine=_MEASURED_ON, policy="none", metric="cpu_per_transaction")
        (timed,) = mq_rows(machine=_MEASURED_ON, metric="transaction_rate")
        size = timed["message_bytes"]
        (added,) = (row for row in _added_rows(timed["policy"]) if row["message_bytes"] == size)
        crt, me = (
            calibration_costs().card_request(rsa(_MEASURED_BITS, kind), "accelerator").card_us
            for kind in ("crt", "me-public")
        )
        cards_us = Estimate.of(crt + _CHECKS * me) / (int(timed["key_reuse"]) + 1)
        base_us = _value(plain) / MESSAGES_PER_TRANSACTION
        rest_us = US_PER_S / _value(timed) / MESSAGES_PER_TRANSACTION - _value(added) - cards_us
        smallest = int(plain["message_bytes"])
        per_kb_us = (rest_us - base_us) / ((int(size) - smallest) / _KB)
        label = "z14 elapsed time per KB of an unprotected message"
        per_kb_us = self.derivation.step(label, per_kb_us, "us", _cite(timed))
        time_us = base_us + per_kb_us * ((self.options.message_size - smallest) / _KB)
        time_us = self.costs.from_machine(time_us, _MEASURED_ON)
        if self.options.side != "both":
            time_us = time_us / 2
        label = "MQ's own elapsed time for a message (in the latency, not in the CP figure)"
        return self.derivation.step(label, time_us, "us", _cite(plain)).value

    def _card_requests(self) -> list[CardRequest]:
        options = self.options
        signs, encrypts = options.policy != "confidentiality", options.policy != "integrity"
        public = self.routing.first("accelerator") or "coprocessor"
        if options.key_type == "ecc":
            public = "coprocessor"
        private = public if options.key_mode == "clear" else "coprocessor"
        wanted = [
            (signs and self.puts, "sign", "coprocessor", 1),
            (encrypts and self.puts, "me-public", public, _CHECKS * options.recipients),
            (encrypts and self.gets, "crt", private, 1),
            (signs and self.gets, "verify", public, _CHECKS),
        ]
        return [self._request(kind, mode, times) for used, kind, mode, times in wanted if used]

    def _request(self, kind: str, mode: str, times: Numbers) -> CardRequest:
        options = self.options
        name_of = partial(rsa if options.key_type == "rsa" else ecdsa, kind=kind)
        operation = self.costs.keyed_request(name_of, options.key_bits, mode, options.key_mode)
        # The operations of a policy are inferred from one RMF extract.
        rank = SCALED if options.is_default("recipients") or kind != "me-public" else ASSUMED
        share_us = operation.share_us.uncertain("laboratory", rank)
        return replace(operation, count=times, share_us=share_us)
