"""The key work of one full handshake: which cards take it, and what it costs them."""

from dataclasses import replace
from functools import partial

import numpy as np

from zcap._catalog.catalog import SOFTWARE
from zcap._catalog.figures import Row, named_rows
from zcap._models.derivation import Source
from zcap._models.estimate import ASSUMED, SCALED, Estimate, Numbers
from zcap._operations import rsa
from zcap._workloads.costs import Costs, calibration_costs, ecdsa, run_cp_us, say_what_linux_needs
from zcap._workloads.demand import NOTHING, CardRequest, Demand, UnitCost
from zcap._workloads.routing import (
    ACCELERATOR,
    KEY_WORK,
    Routing,
    mode_under,
    rule_for,
)
from zcap._workloads.tls_options import SpeaksTls
from zcap._workloads.workload import RSA_BITS

PUBLIC_CHECKS = 2  # the other end's signature or secret, and its certificate
MEASURED_BITS = 2048


def ibm_row(name: str) -> Row:
    return named_rows("tls.csv")[name]


def cite(row: Row) -> Source:
    column, name = next(iter(row.items()))
    return Source(row["source"], row["section"], f"TLS {name} {column}")


def row_us(name: str, costs: Costs) -> Estimate:
    """Return the CP time of a connection in one of IBM's runs, on the planned machine."""
    row = ibm_row(name)
    label = f"CP time of IBM's {name} row (CPs x utilization / rate)"
    return costs.step(label, costs.from_machine(run_cp_us(row), row["machine"]), cite(row))


def extra_us(label: str, name: str, costs: Costs) -> Estimate:
    """Return what one of IBM's runs costs above that with an accelerator."""
    whole_us = row_us(name, costs)
    more_us = whole_us.exact() - row_us("accelerator", costs).exact()
    ends = whole_us.low / whole_us.value, whole_us.high / whole_us.value
    return costs.step(label, more_us.widened(*ends))


class KeyRouting:
    """Where one end's private-key and public-key work goes. No mode means the CP."""

    def __init__(self, tls: SpeaksTls, costs: Costs, routing: Routing, is_server: bool) -> None:
        self.tls, self.costs, self.routing = tls, costs, routing
        self.signs, self.checks = is_server or tls.client_auth, not is_server or tls.client_auth
        self.work = KEY_WORK[tls.protocol, tls.key_exchange, tls.key_type]
        self.rule = rule_for(self.work.private, tls.platform, tls.fips, tls.key_mode)
        self.private = mode_under(self.rule, routing) if self.signs else None
        public = rule_for(self.work.public, tls.platform, tls.fips, "clear")
        self.public: str | None = None
        if self.checks and public.modes:
            # A second mode needs spares of its own, so the first takes all unless it is there.
            alone = self.private and not routing.mixes
            self.public = self.private if alone else mode_under(public, routing) or self.private

    @property
    def private_in_software(self) -> bool:
        return self.signs and not self.private and self.tls.key_type == "rsa"

    @property
    def curves_in_software(self) -> bool:
        return self.tls.key_exchange == "ecdhe" and not self.costs.machine.cpacf_curves

    def requests(self) -> list[CardRequest]:
        requests = []
        if self.private:
            private = self._private_request(self.private)
            requests.append(self._in_handshake(private, self.public == self.private))
        if self.public:
            requests.append(self._in_handshake(self._public_request(self.public), True))
        return requests

    def card_for_the_key(self, idle: Numbers) -> list[Demand]:
        """Ask for the card that a secure key needs even where no handshakes are counted."""
        if not (self.tls.key_mode == "secure" and self.signs and np.any(idle)):
            return []
        self.advise(idle)
        self.costs.derivation.assume(
            "A secure key works only inside a card, so a card is needed to connect at all. Its "
            "load is taken as one handshake a second.",
            idle,
        )
        key = UnitCost("key", 1.0, NOTHING, self.requests())
        return [Demand("keys", "key", 1.0 * idle, [key], follows=None)]

    def _private_request(self, mode: str) -> CardRequest:
        bits, catalog = self.tls.key_bits, self.costs.catalog
        if self.work.private == "ecdsa-sign":
            return self.costs.keyed_request(partial(ecdsa, kind="sign"), bits, mode, "secure")
        signs = self.work.private != "rsa-decrypt" and mode != "accelerator"
        # A collector times the same arithmetic as a plain CRT request.
        if signs and catalog.own(rsa(bits, "crt"), mode):
            signs = bool(catalog.own(rsa(bits, "sign"), mode))
        name_of = partial(rsa, kind="sign" if signs else "crt")
        return self.costs.keyed_request(name_of, bits, mode, self.tls.key_mode)

    def _public_request(self, mode: str) -> CardRequest:
        check = self.costs.keyed_request(partial(rsa, kind="me-public"), self.tls.key_bits, mode)
        return replace(check, count=PUBLIC_CHECKS)

    def _in_handshake(self, request: CardRequest, checks: bool) -> CardRequest:
        """Carry over how much less a card did in IBM's handshakes than in a bare loop.

        `checks` is whether the card also does the public-key work.
        """
        tls = self.tls
        plain = "accelerator" if request.mode == "accelerator" else "coprocessor"
        share_us = request.share_us / self._efficiency("client-auth" if checks else plain)
        measured = (tls.key_exchange, tls.key_bits, tls.key_mode) == ("rsa", MEASURED_BITS, "clear")
        if not (measured and self.signs and (not self.public or request.mode == "accelerator")):
            share_us = share_us.at_best(SCALED)
            if checks:
                # Nothing explains that row's low rate, so it may not hold for another card or key.
                share_us = share_us.covering(request.share_us.low / self._efficiency(plain).value)
        return replace(request, share_us=share_us.uncertain("laboratory"))

    def _efficiency(self, name: str) -> Estimate:
        def bare_rate(kind: str, mode: str) -> Estimate:
            loaded = calibration_costs().catalog.published(rsa(MEASURED_BITS, kind), mode)[-1]
            return Estimate.of(loaded[0].ops_per_sec)

        row = ibm_row(name)
        if name == "client-auth":
            checks = PUBLIC_CHECKS / bare_rate("me-public", "accelerator")
            bare = 1 / (1 / bare_rate("crt", "accelerator") + checks)
        else:
            bare = bare_rate("crt", name)
        rate = Estimate.of(float(row["connections_per_sec"])) / float(row["cards"])
        label = f"Card rate in IBM's {name} row over that of its bare operations"
        return self.costs.derivation.step(label, rate / bare, "", cite(row))

    def software_rsa_us(self) -> list[Estimate]:
        """Return the CP time of the RSA work that no card takes."""
        parts = [self._software_us("crt")] if self.private_in_software else []
        if self.checks and not self.public and self.tls.key_type == "rsa":
            parts.append(PUBLIC_CHECKS * self._software_us("me-public"))
        return parts

    def _software_us(self, kind: str) -> Estimate:
        """Return the user's time at the nearest key size, or else the platform's, for this key."""
        bits, costs = self.tls.key_bits, self.costs
        own = [
            (size, name)
            for size in sorted(RSA_BITS, key=lambda size: abs(size - bits))
            for name in (kind, "sign" if kind == "crt" else "verify")
            if costs.catalog.own(rsa(size, name), SOFTWARE)
        ]
        if own:
            known = own[0][0], kind
            time_us = costs.cp_us(rsa(*own[0]), place=SOFTWARE)
        elif self.tls.platform == "linux":
            return costs.cp_us(rsa(bits, kind), place=SOFTWARE)
        else:
            known = MEASURED_BITS, "crt"
            time_us = extra_us("CP time of RSA 2048 in software", "software", costs)
            if self.tls.engine == "ziip":
                time_us = time_us.uncertain("software-rsa-java", ASSUMED)
        if known == (bits, kind):
            return time_us
        wanted_us, known_us = (
            calibration_costs().keyed_request(partial(rsa, kind=name), size, "accelerator").share_us
            for size, name in ((bits, kind), known)
        )
        time_us = (time_us * wanted_us.value / known_us.value).uncertain("software-rsa", ASSUMED)
        name = rsa(bits, kind)
        label = f"CP time of {name} in software (in the ratio of an accelerator's shares)"
        return costs.step(label, time_us)

    def advise(self, handshakes: Numbers = True) -> None:
        """Say where the work does not go where the user may think."""
        tls, rule, derivation = self.tls, self.rule, self.costs.derivation
        if self.private_in_software and rule.modes:
            mode = next(mode for mode in rule.modes if mode != rule.disputed)
            case = "software_rsa"
            if self.routing.modes and len(rule.modes) == 1:
                case = "software_rsa.fips" if tls.fips else "software_rsa.signing"
            derivation.warn(case, handshakes, mode=mode)
        if tls.platform == "linux":
            self._advise_on_linux(handshakes)
            return
        disputed = self.private is not None and self.private == rule.disputed
        derivation.warn("disputed_routing", np.logical_and(handshakes, disputed))
        if tls.fips:
            derivation.assume(
                "In FIPS mode, System SSL takes secure keys on EP11 cards only.",
                tls.key_mode == "secure",
            )
            derivation.assume(
                "Your FIPS level is taken to allow TLS 1.3, which z/OS refuses under FIPS 140-2.",
                tls.protocol == "1.3",
                "fips_level",
            )
            derivation.assume(
                "It is taken to run on z/OS 3.1 or later, which signing on accelerators in FIPS "
                "mode needs.",
                self.work.private != "rsa-decrypt" and self.private == ACCELERATOR,
                "zos_level",
            )

    def _advise_on_linux(self, handshakes: Numbers) -> None:
        tls, assume = self.tls, self.costs.derivation.assume
        if self.private and tls.key_mode == "secure":
            say_what_linux_needs(self.costs, self.private, handshakes)
        elif self.private or self.public:
            library = "openssl" if tls.name == "tls" else "clear"
            say_what_linux_needs(self.costs, library, handshakes)
        assume(
            "In FIPS mode, RSA with a clear key runs in software, because OpenSSL's FIPS provider "
            "never uses a card and ibmca is not FIPS certified.",
            np.logical_and(handshakes, self.private_in_software and not self.rule.modes),
            "fips_in_software",
        )
