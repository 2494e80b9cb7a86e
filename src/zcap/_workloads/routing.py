"""What a TLS handshake does with its keys, and which card modes take that work.

docs/method.md gives the evidence for each row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from zcap._operations import CARD_MODES

ACCELERATOR, COPROCESSOR, EP11 = CARD_MODES


@dataclass(frozen=True)
class Routing:
    """The cards that a workload may use. By default any may be ordered."""

    modes: frozenset[str] = frozenset(CARD_MODES)
    present: bool = False  # the machine has these, whatever this workload needs
    mixes: bool = False  # a second mode may take what it does better
    undisputed: bool = False  # take the cautious reading where IBM's documents disagree
    overflow: bool = False  # work that Linux spreads over two modes all goes to the second

    @classmethod
    def among(cls, modes: Iterable[str]) -> "Routing":
        """Return the routing on cards that are there anyway."""
        return cls(frozenset(modes), present=True, mixes=True)

    def first(self, *preferred: str) -> str | None:
        return next((mode for mode in preferred if mode in self.modes), None)


class KeyWork(NamedTuple):
    private: str  # once, by the holder of the certificate
    public: str  # twice, by the other end: the handshake's signature or secret, and the certificate


# By protocol, key exchange and the certificate's key.
KEY_WORK = {
    ("1.2", "rsa", "rsa"): KeyWork("rsa-decrypt", "rsa-public"),
    ("1.2", "dhe", "rsa"): KeyWork("rsa-sign", "rsa-public"),
    ("1.2", "ecdhe", "rsa"): KeyWork("rsa-sign", "rsa-public"),
    ("1.2", "ecdhe", "ecc"): KeyWork("ecdsa-sign", "ecdsa-verify"),
    ("1.3", "ecdhe", "rsa"): KeyWork("rsa-pss", "rsa-public"),
    ("1.3", "ecdhe", "ecc"): KeyWork("ecdsa-sign", "ecdsa-verify"),
}


class Rule(NamedTuple):
    """Where some work goes. A field that is None matches anything."""

    work: str  # the start of its name
    platform: str | None
    fips: bool | None
    key_mode: str
    modes: tuple[str, ...]  # the first that is there takes it; with none it runs on the CP
    pooled: bool = False  # the driver spreads it over all of them instead
    disputed: str | None = None  # used if it is there, but never ordered for this work


# The first that matches holds. A public key is always a clear one.
RULES = (
    Rule("", "zos", True, "secure", (EP11,)),
    Rule("", None, None, "secure", (COPROCESSOR, EP11)),
    Rule("ecdsa", None, None, "clear", ()),
    Rule("rsa", "linux", True, "clear", ()),  # OpenSSL's FIPS provider never calls a card
    Rule("rsa", "linux", False, "clear", (ACCELERATOR, COPROCESSOR), pooled=True),
    Rule("rsa", "zos", True, "clear", (ACCELERATOR,)),
    Rule("rsa-sign", "zos", False, "clear", (COPROCESSOR,)),
    Rule("rsa-pss", "zos", False, "clear", (ACCELERATOR, COPROCESSOR), disputed=ACCELERATOR),
    Rule("rsa", "zos", False, "clear", (ACCELERATOR, COPROCESSOR)),
)


def rule_for(work: str, platform: str, fips: bool, key_mode: str) -> Rule:
    return next(
        rule
        for rule in RULES
        if work.startswith(rule.work)
        and rule.platform in (None, platform)
        and rule.fips in (None, fips)
        and rule.key_mode == key_mode
    )


def mode_under(rule: Rule, routing: Routing) -> str | None:
    """Return the mode that takes the work, or None if it runs on the CP."""
    trusted = routing.present and not routing.undisputed
    modes = [m for m in rule.modes if m in routing.modes and (trusted or m != rule.disputed)]
    if rule.key_mode == "secure":  # it cannot fall to the CP, so the plan asks for the card
        modes = modes or list(rule.modes)
    return modes[-1 if rule.pooled and routing.overflow else 0] if modes else None
