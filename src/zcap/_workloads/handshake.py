"""The CP time of a TLS handshake, from IBM's five z15 runs and its z16 ratios.

A full handshake with RSA key exchange is the `accelerator` row of data/tls.csv: 4 CPs, 55.32% busy
at 13,456 a second, which is 164 us. Each of those runs includes 2K of data, and TCP's own cost.
"""

from dataclasses import replace

from zcap._catalog.catalog import CPACF, SOFTWARE
from zcap._catalog.figures import assumed_range, named_rows
from zcap._models.derivation import Source
from zcap._models.estimate import ASSUMED, MEASURED, SCALED, US_PER_S, Estimate
from zcap._operations import elliptic
from zcap._workloads.costs import Costs, ecdsa
from zcap._workloads.handshake_keys import (
    MEASURED_BITS,
    PUBLIC_CHECKS,
    KeyRouting,
    cite,
    extra_us,
    ibm_row,
    row_us,
)
from zcap._workloads.records import Traffic

_MEASURED_CURVE = "p256"


def _ratio(name: str) -> tuple[Estimate, Source]:
    row = named_rows("tls-ratios.csv")[name]
    return Estimate.of(abs(float(row["change_pct"])) / 100).at_best(SCALED), cite(row)


def _curve_operation_us(costs: Costs, operation: str) -> Estimate:
    """Return IBM's time on CPACF, as its handshakes had it, or else the time in software."""
    if costs.machine.cpacf_curves or costs.catalog.own(operation, CPACF):
        return costs.cp_us(operation, interface="icsf")
    return replace(costs, platform="linux").cp_us(operation, place=SOFTWARE)


def _exchange_us(costs: Costs, curve: str) -> Estimate:
    keygen, derive = (elliptic(curve, kind) for kind in ("keygen", "derive"))
    return _curve_operation_us(costs, keygen) + _curve_operation_us(costs, derive)


class Handshake:
    """One end's CP time, as lists of the parts that add up to it."""

    def __init__(self, keys: KeyRouting) -> None:
        self.keys, self.tls, self.costs = keys, keys.tls, keys.costs
        self.ibms = keys.costs.without(lambda row: True)
        self.hybrid = named_rows("post-quantum.csv").get(self.tls.curve)
        self.curve = self.hybrid["curve"] if self.hybrid else self.tls.curve

    def full_us(self) -> list[Estimate]:
        """Return all but the RSA that no card takes."""
        tls, keys = self.tls, self.keys
        time_us = {
            ("1.2", "rsa"): self._rsa_us,
            ("1.2", "dhe"): self._dhe_us,
            ("1.2", "ecdhe"): self._ecdhe_us,
            ("1.3", "ecdhe"): self._tls13_us,
        }[tls.protocol, tls.key_exchange]()
        if tls.key_mode == "secure":
            time_us = time_us.uncertain("unmeasured-option", ASSUMED)
        if tls.key_bits != MEASURED_BITS:
            time_us = time_us.at_best(SCALED)
        parts = [time_us, *self._key_exchange_us()]
        if tls.key_type == "ecc" and keys.signs and not keys.private:
            parts += self._signature_us()
        if tls.client_auth:
            label = "CP time that a client certificate adds"
            parts.append(extra_us(label, "client-auth", self.costs))
        if tls.key_type == "ecc" and keys.checks:
            check_us = _curve_operation_us(self.costs, ecdsa(tls.key_bits, "verify"))
            parts.append((PUBLIC_CHECKS * check_us).covering(0).at_best(ASSUMED))
        return parts

    def resumed_us(self) -> list[Estimate]:
        if self.tls.protocol == "1.2":
            rank = MEASURED if self.tls.key_exchange == "rsa" else SCALED
            return [row_us("resumed", self.costs).at_best(rank)]
        less, source = _ratio("resumed-tls13")
        time_us = self.costs.step("Resumed on P-256", self._tls13_us() * (1 - less), source)
        # A resumed TLS 1.3 connection still exchanges new keys.
        return [time_us, *self._key_exchange_us()]

    def _rsa_us(self) -> Estimate:
        on_coprocessor = self.keys.private == "coprocessor"
        return row_us("coprocessor" if on_coprocessor else "accelerator", self.costs)

    def _ecdhe_us(self) -> Estimate:
        more, source = _ratio("ecdhe-vs-rsa")
        rsa_us = row_us("accelerator", self.costs)
        time_us = rsa_us * (1 + more)
        if not self.keys.curves_in_software:
            # The operation tables give twice the increase that was measured in a handshake.
            time_us = time_us.covering((rsa_us + _exchange_us(self.ibms, _MEASURED_CURVE)).high)
        return self.costs.step("CP time with ECDHE on P-256", time_us, source)

    def _tls13_us(self) -> Estimate:
        more, source = _ratio("tls13-vs-tls12")
        return self.costs.step("CP time under TLS 1.3", self._ecdhe_us() * (1 + more), source)

    def _dhe_us(self) -> Estimate:
        less, source = _ratio("ecdhe-vs-dhe")
        ecdhe_us = row_us("accelerator", self.costs) * (1 + _ratio("ecdhe-vs-rsa")[0])
        # A ratio printed as a whole percent is coarse here, and another one implies much more.
        rounded = ecdhe_us.low / (1 - less.value + 0.005)
        saving = _ratio("coprocessor-dhe")[0].value
        implied = extra_us("CP time of RSA 2048 in software", "software", self.costs).high
        time_us = (ecdhe_us / (1 - less)).covering(rounded, implied * (1 - saving) / saving)
        return self.costs.step("CP time with DHE, which is software", time_us, source)

    def _key_exchange_us(self) -> list[Estimate]:
        if not self.keys.curves_in_software:
            return self.curve_us()
        costs, on_zos = self.costs, self.tls.platform == "zos"
        costs.derivation.assume(
            f"The CPACF of a {costs.machine.generation} has no elliptic curves, so they are sized "
            "in software, from libgcrypt's times on a z15."
            + " They cost far less if z/OS sends them to a coprocessor."
            * on_zos,
            code="curves_in_software",
        )
        time_us = _exchange_us(costs, self.curve)
        label = f"The exchange on {self.curve}, in software"
        return [costs.step(label, time_us.covering(0) if on_zos else time_us)]

    def curve_us(self) -> list[Estimate]:
        """Return the change from IBM's exchange on P-256, which the measured ratio includes."""
        curve, costs = self.curve, self.costs
        own = any(costs.catalog.own(elliptic(curve, kind), CPACF) for kind in ("keygen", "derive"))
        if self.tls.key_exchange != "ecdhe" or (curve == _MEASURED_CURVE and not own):
            return []
        change_us = _exchange_us(costs, curve) - _exchange_us(self.ibms, _MEASURED_CURVE)
        if self.keys.curves_in_software:
            change_us = change_us.exact()  # both ranges are of one library, and would count twice
        # However fast the curve, it cannot save more than ECDHE was measured to add.
        most_us = row_us("accelerator", costs).value * _ratio("ecdhe-vs-rsa")[0].value
        if change_us.value < -most_us:
            change_us = Estimate.of(-most_us).at_best(change_us.rank)
        label = f"The exchange on {curve}, less IBM's on P-256"
        return [costs.step(label, change_us.at_best(SCALED))]

    def _signature_us(self) -> list[Estimate]:
        """Return the change from IBM's ECDSA signature on P-256."""
        name, measured = ecdsa(self.tls.key_bits, "sign"), ecdsa(256, "sign")
        if self.keys.curves_in_software:
            return [_curve_operation_us(self.costs, name)]
        if name == measured and not self.costs.catalog.own(name, CPACF):
            return []
        time_us = self.costs.cp_us(name, interface="icsf")
        return [time_us - self.ibms.cp_us(measured, interface="icsf")]

    def post_quantum_us(self) -> list[Estimate]:
        """Return what a hybrid group adds to its curve: an encapsulation, and longer messages."""
        if not (row := self.hybrid):
            return []
        costs, operation = self.costs, row["operation"]
        places = [place for place in (SOFTWARE, CPACF) if costs.catalog.own(operation, place)]
        if places:
            time_us = costs.cp_us(operation, place=places[0]).at_best(SCALED)
        else:
            least, most = assumed_range("ml-kem")
            factor = Estimate((least + most) / 2, least, most, ASSUMED)
            time_us = factor * US_PER_S / float(row["ops_per_sec"])
            time_us = costs.from_machine(time_us, ibm_row("accelerator")["machine"])
            source = Source(row["source"], row["section"])
            time_us = costs.step(f"CP time of {operation}, in software", time_us, source)
            costs.derivation.assume(
                "ML-KEM has no published cost on IBM Z, so its cost is taken from another "
                "architecture.",
                code="post_quantum",
            )
        costs.derivation.assume(
            f"System SSL is taken to offer {self.tls.curve}, though zcap has no source for that.",
            self.tls.platform == "zos" and self.tls.engine == "cp",
        )
        bytes_us = Traffic(self.tls.suite, costs, self.tls.fips).byte_us() * int(row["added_bytes"])
        return [costs.step("CP time that ML-KEM adds, with its bytes", time_us + bytes_us)]
