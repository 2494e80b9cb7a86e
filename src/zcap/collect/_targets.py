"""What `collect libica` and `collect zcrypt` will measure, and on which hardware."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from zcap import _operations as names
from zcap._errors import InputError, either, suggest
from zcap._units import format_bytes
from zcap.collect import _libica
from zcap.collect._cards import NO_CARD, Card, Cards
from zcap.collect._keys import RSA_BITS
from zcap.collect._libica_operations import OPERATIONS, RSA_KINDS
from zcap.collect._native import Call, Failure, declare
from zcap.collect._processes import in_child
from zcap.collect._zcrypt import Zcrypt

DEFAULT_KEY_BITS = (1024, 2048, 4096)

_MIX = re.compile(r"rsa-(\d+)-mix-([1-9]\d?)")
_ZCRYPT_OPERATIONS = [
    name
    for bits in RSA_BITS
    for name in (*(names.rsa(bits, kind) for kind in RSA_KINDS), names.rsa_mix(bits, 50))
]


@dataclass(frozen=True)
class Target:
    """One operation at one length, to be measured with one or more numbers of jobs."""

    operation: str
    bytes: int | None
    prepare: Callable[[], Call]  # runs in each job
    cards: tuple[Card, ...] = ()  # that could serve it; none if CPACF does
    unavailable: str | None = None  # why no hardware can

    def outcome(self, failure: Failure) -> tuple[str, str]:
        """Return a failed row's status and reason, telling a known limit from a fault."""
        # The driver gives a CCA card the exponent as a public key's (zcrypt_msgtype6.c), and turns
        # the card's refusal into EINVAL. libica reports any error of the driver as ENODEV.
        refused = re.search("driver returned EINVAL|libica returned ENODEV", failure.reason)
        on_cca = any(card.mode == "coprocessor" for card in self.cards)
        if refused and on_cca and self.operation == names.rsa(4096, "me-private"):
            return "unavailable", (
                "A CCA coprocessor takes this as a public-key request, and may refuse so long an "
                f"exponent: {failure.reason}. Use rsa-4096-crt, or an accelerator alone."
            )
        return failure.status, failure.reason


def choose(
    interface: str, wanted: Sequence[str] | None, key_bits: Sequence[int] | None
) -> list[str]:
    """Expand names, and parts of names such as aes or gcm, into operations."""
    known = list(OPERATIONS) if interface == "libica" else _ZCRYPT_OPERATIONS
    for bits in key_bits or ():
        if bits not in RSA_BITS:
            raise InputError(f"--key-bits {bits} is not an RSA size here; use {either(RSA_BITS)}.")

    def of_sizes(candidates: list[str], sizes: Sequence[int]) -> list[str]:
        starts = tuple(f"rsa-{bits}-" for bits in sizes)
        return [
            name for name in candidates if not name.startswith("rsa") or name.startswith(starts)
        ]

    if not wanted:
        return of_sizes(known, key_bits or DEFAULT_KEY_BITS)
    chosen = []
    for word in (text.lower() for text in wanted):
        share = re.search(r"mix-([1-9]\d?)$", word)
        named = [name.replace("mix-50", share[0]) for name in known] if share else known
        if word in named:
            chosen.append(word)
            continue
        matches = [name for name in named if f"-{word}-" in f"-{name}-"]
        if not matches:
            raise InputError(
                f"--operations: collect {interface} has no {word}; {suggest(word, known)}"
            )
        sized = of_sizes(matches, key_bits or DEFAULT_KEY_BITS)
        chosen += sized or matches  # as for rsa-3072, which names its own size
    return list(dict.fromkeys(chosen))


def check_sizes(operations: Sequence[str], sizes: Sequence[int]) -> None:
    for name in operations:
        shortest, block = OPERATIONS[name].shortest, OPERATIONS[name].block
        for size in sizes:
            if shortest and (size < shortest or size % block):
                rule = f"multiples of {block} bytes" if block > 1 else f"{shortest} bytes or more"
                raise InputError(
                    f"--sizes: {name} cannot take {format_bytes(size)} bytes; give {rule}, "
                    "or leave it out with --operations."
                )


def _serving(cards: Cards, modes: Sequence[str]) -> tuple[tuple[Card, ...], str | None]:
    """Return the cards of these modes that can be used, or a sentence on why there are none."""
    found = cards.find()
    usable = tuple(card for card in found if card.state == "online" and card.mode in modes)
    if cards.device_problem:
        return (), cards.device_problem
    if not found:
        return (), NO_CARD
    if not usable:
        kinds = Counter(f"{card.state} {card.type or 'card of unknown type'}" for card in found)
        listed = either((f"{count} {kind}" for kind, count in kinds.items()), "and")
        return (), (
            f"No {either(modes)} is online (Linux sees {listed}); bring one online with "
            "`chzcrypt -e`, or have a card's mode changed at the Support Element."
        )
    # Other programs' requests to a card that the node shuts out must not pass for this run's.
    admitted = tuple(card for card in usable if cards.admits(card.number))
    if not admitted:
        return (), (
            f"The device node admits no online {either(modes)}; see `zcryptctl list`, "
            "or name another node with --device."
        )
    return admitted, None


def _fips_problem(mechanism: str, version: tuple[int, ...]) -> str | None:
    """Say why FIPS mode spoils an operation that libica's function list still offers."""
    if mechanism == "AES_GCM":
        return "In FIPS mode libica blocks ica_aes_gcm; `zcap collect tls` times GCM in records."
    if mechanism == "EC_DH" and version >= (4, 2, 3):
        return (
            "In FIPS mode libica also checks both keys with OpenSSL in each call, which would "
            "pass for the hardware's time; `zcap collect tls` times whole handshakes."
        )
    return None


def libica_targets(
    operations: Sequence[str],
    sizes: Sequence[int],
    cards: Cards,
    library: str | None,
    node: str,
    timeout_s: float,
) -> tuple[list[Target], str, bool]:
    """Ask libica where it would run each operation.

    Return the targets, the library's name, and whether it is in FIPS mode.
    """
    declare(_libica.DECLARATIONS)  # parsed once, before any process is forked
    load = partial(_libica.Libica, library, node)

    def probe() -> tuple[tuple[int, ...], dict[int, int], bool]:
        ica = load()
        return ica.version(), ica.mechanism_flags(), ica.in_fips_mode()

    try:
        version, flags, fips = in_child(probe, timeout_s)
    except Failure as failure:
        raise InputError(
            f"libica could not start: {failure.reason}; check the installation with `icainfo`."
        ) from failure

    def prepare(name: str, *length: int) -> Call:
        return OPERATIONS[name].bind(load(), *length)

    targets = []
    for name in operations:
        operation = OPERATIONS[name]
        where = flags.get(_libica.CONSTANTS[operation.mechanism], 0)
        usable: tuple[Card, ...] = ()
        problem = _fips_problem(operation.mechanism, version) if fips else None
        if not problem and not where & _libica.CONSTANTS["ICA_FLAG_SHW"]:
            if operation.card_modes:
                usable, problem = _serving(cards, operation.card_modes)
                problem = problem and f"CPACF does not do it here. {problem}"
            if not problem and not (usable and where & _libica.CONSTANTS["ICA_FLAG_DHW"]):
                problem = (
                    "libica has no hardware for it here, or FIPS mode blocks it; see `icainfo`."
                )
        if operation.shortest:
            targets += [Target(name, n, partial(prepare, name, n), (), problem) for n in sizes]
        else:
            targets.append(Target(name, None, partial(prepare, name), usable, problem))
    return targets, f"libica {'.'.join(map(str, version))}", fips


def mix_cycle(me_percent: int) -> list[str]:
    """Return the shortest cycle with that share of ME requests, spread evenly."""
    length = 100 // math.gcd(100, me_percent)
    return [
        "me-public" if (place + 1) * me_percent // 100 > place * me_percent // 100 else "crt"
        for place in range(length)
    ]


def zcrypt_targets(operations: Sequence[str], cards: Cards, node: str) -> list[Target]:
    usable, problem = _serving(cards, ("accelerator", "coprocessor"))
    if problem:
        raise InputError(problem)

    def prepare(name: str) -> Call:
        _, bits, kind = name.split("-", 2)
        mix = _MIX.fullmatch(name)
        return Zcrypt(node).rsa(int(bits), mix_cycle(int(mix[2])) if mix else [kind])

    return [Target(name, None, partial(prepare, name), usable) for name in operations]
