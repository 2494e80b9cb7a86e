"""The units of work that `zcap export` prices: each workload with its usual options."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from zcap._workloads.mq_figures import HEADER_BYTES


@dataclass(frozen=True)
class Unit:
    name: str  # users' formulas look it up, so it never changes
    options: Mapping[str, Any]  # of a plan that has this unit, without the rate
    demand: str  # the one of that plan's demands that counts it
    has_length: bool = False  # `message_size`
    header_bytes: int | None = None  # before it is cut into TLS records; None if it never is


_RSA_EXCHANGE = {"protocol": "1.2", "key_exchange": "rsa"}
_ECDHE = {"protocol": "1.2", "key_exchange": "ecdhe"}
_TLS13 = {"protocol": "1.3"}
_SUITES = {"TLS 1.2 RSA exchange": _RSA_EXCHANGE, "TLS 1.2 ECDHE": _ECDHE, "TLS 1.3": _TLS13}
_RSA_KEYS = {f"RSA {bits}": {"key_bits": bits} for bits in (2048, 3072, 4096)}
_HANDSHAKES: dict[str, dict[str, Any]] = {
    **_RSA_KEYS,
    "RSA 2048, secure key": {"key_mode": "secure"},
    "RSA 2048, client certificate": {"client_auth": True},
    "RSA 2048, no card": {"card_mode": "none"},
    "RSA 2048, Linux": {"platform": "linux"},
    "resumed": {"resumption": 1},
}
_ECC = {"key_type": "ecc", "key_bits": 256}
_CIPHERS = {
    "AES-256-GCM, TLS 1.2": "C030",
    "AES-256-GCM, TLS 1.3": "1302",
    "AES-128-GCM, TLS 1.2": "C02F",
    "AES-128-GCM, TLS 1.3": "1301",
    "AES-256-CBC, TLS 1.2": "C028",
    "ChaCha20, TLS 1.3": "1303",
}
_POLICIES: dict[str, dict[str, Any]] = {
    "Integrity": {"policy": "integrity"},
    "Privacy": {"policy": "privacy"},
    "Confidentiality, key reuse 32": {"policy": "confidentiality", "key_reuse": 32},
}


def _tls() -> list[Unit]:
    cases = {
        f"{suite} connection, {name}": options | more
        for suite, options in _SUITES.items()
        for name, more in _HANDSHAKES.items()
    }
    cases |= {
        "TLS 1.2 ECDHE connection, ECC 256": _ECDHE | _ECC,
        "TLS 1.3 connection, ECC 256": _TLS13 | _ECC,
        "TLS 1.3 connection, RSA 2048, post-quantum": _TLS13 | {"curve": "x25519mlkem768"},
    }
    sends = {f"TLS send, {name}": {"cipher": code} for name, code in _CIPHERS.items()}
    sends["TLS send, AES-256-GCM, TLS 1.3, Linux"] = {"cipher": "1302", "platform": "linux"}
    tls = {"workload": "tls"}
    return [
        *(Unit(name, tls | cases[name], "handshakes") for name in sorted(cases)),
        *(Unit(name, tls | options, "traffic", True, 0) for name, options in sends.items()),
    ]


def _mq_channel() -> list[Unit]:
    channel: dict[str, Any] = {"workload": "mq-channel"}
    messages = [
        Unit(
            f"MQ channel message, {name}",
            channel | {"cipher": code},
            "messages",
            True,
            HEADER_BYTES,
        )
        for name, code in _CIPHERS.items()
    ]
    resets = [
        Unit(f"MQ channel key reset, {name}", channel | options | {"key_reset": "1M"}, "key resets")
        for name, options in _SUITES.items()
        if options is not _TLS13
    ]
    return [*messages, *resets]


def _mq_ams() -> list[Unit]:
    cases = {
        f"{policy}, RSA {bits}": options | {"key_bits": bits}
        for policy, options in _POLICIES.items()
        for bits in (2048, 4096)
    }
    cases["Confidentiality, unlimited key reuse"] = {
        "policy": "confidentiality",
        "key_reuse": "unlimited",
    }
    return [
        Unit(f"MQ AMS message, {name}", {"workload": "mq-ams"} | options, "messages", True)
        for name, options in cases.items()
    ]


def _dataset() -> list[Unit]:
    return [
        Unit(f"Data set MB, {keys} keys", {"workload": "dataset", "key_mode": keys}, "encryption")
        for keys in ("secure", "clear")
    ]


UNITS = (*_tls(), *_mq_channel(), *_mq_ams(), *_dataset())
LINUX, BESIDE_ACCELERATORS = ", Linux", ", beside accelerators"  # added to a name


def all_units() -> list[Unit]:
    """Return each unit, then those on Linux, then those whose work accelerators would draw."""
    on_zos = [unit for unit in UNITS if "platform" not in unit.options]

    def variants(units: list[Unit], words: str, **options: Any) -> list[Unit]:
        return [replace(x, name=x.name + words, options={**x.options, **options}) for x in units]

    speak_tls = [unit for unit in on_zos if unit.options["workload"] in ("tls", "mq-channel")]
    signing = [unit for unit in speak_tls if unit.demand == "handshakes"]
    found = [
        *UNITS,
        *variants(speak_tls, LINUX, platform="linux"),
        *variants(signing, BESIDE_ACCELERATORS, accelerators=1, coprocessors=1),
    ]
    return list({unit.name: unit for unit in found}.values())
