"""The options of any workload that speaks TLS, and which of them go together."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Self

from zcap._catalog.figures import Row, named_rows
from zcap._errors import InputError, suggest
from zcap._models.estimate import Numbers
from zcap._units import parse_flag
from zcap._workloads.options import UNSETTLED, Choice, Option, count, duration
from zcap._workloads.workload import Alternative, WithCertificate

MEASURED_BULK = "aes-256-gcm"  # in every handshake that IBM measured
_HYBRIDS = ("x25519mlkem768", "secp256r1mlkem768")
_LEAST_TLS13_BITS = 2048  # IBM Education Assistant, "System SSL and ITDS TLS 1.3", slide 10


@lru_cache(maxsize=256)
def _spelling(name: str) -> str:
    """MQ's CipherSpecs are IANA's names, some of them without TLS_ and WITH_."""
    return re.sub(r"^(TLS|SSL)_|WITH_", "", name.upper())


@cache
def _suites() -> dict[str, Row]:
    rows, keys = named_rows("ciphers.csv").values(), ("code", "iana_name", "openssl_name")
    return {_spelling(row[key]): row for row in rows for key in keys}


def suite(name: str) -> Row:
    """Return a cipher suite's row of data/ciphers.csv."""
    return _suites()[_spelling(name)]


def _named_suite(changes: Mapping[str, Any]) -> Row:
    return suite(changes["cipher"]) if "cipher" in changes else {}


@cache
def _nearest_suite(protocol: str, exchange: str, key_type: str, like: str | None = None) -> Any:
    """Name the suite of a handshake whose bulk cipher is most like another's, if any is."""
    old = like and suite(like)
    bulk, sha1 = (old["operation"], old["mac"] == "sha-1") if old else (MEASURED_BULK, False)
    # With no such cipher, AES-GCM of the same strength. Triple DES is nearest to 128 bits.
    gcm = "aes-128-gcm" if bulk.startswith(("aes-128", "tdes")) else MEASURED_BULK
    rows = [
        row
        for row in named_rows("ciphers.csv").values()
        if (row["protocol"], row["key_exchange"]) == (protocol, exchange)
        and row["key_type"] in ("", key_type)
    ]
    rows.sort(
        key=lambda r: (r["operation"] != bulk, r["operation"] != gcm, (r["mac"] == "sha-1") != sha1)
    )
    return rows[0]["iana_name"] if rows else None


def parse_cipher(value: Any) -> str:
    text = _spelling(str(value).strip())
    code = text.replace("0X", "").replace(",", "").replace(" ", "").zfill(4)
    if row := _suites().get(text) or _suites().get(code):
        return row["iana_name"]
    if text.startswith("ANY"):
        raise InputError(
            f"{str(value)!r} stands for several suites; give the one that DISPLAY CHSTATUS shows "
            "as SSLCIPH, or leave it out for the default."
        )
    names = [
        row[key] for row in _suites().values() for key in ("code", "iana_name", "openssl_name")
    ]
    advice = suggest(str(value), names, "`zcap catalog --table ciphers` lists the suites.")
    raise InputError(f"{str(value)!r} is not a known cipher suite; {advice}")


class SpeaksTls(WithCertificate):
    default_protocol: ClassVar[str]

    protocol: Annotated[
        str,
        Option(
            Choice(["1.2", "1.3"], {f"tls{v}1.{n}": f"1.{n}" for v in ("", "v") for n in "23"}),
            "1.2 (the default for tls) or 1.3 (the default for mq-channel).",
            "VERSION",
        ),
    ] = UNSETTLED
    key_exchange: Annotated[
        str,
        Option(
            Choice(["rsa", "ecdhe", "dhe"]),
            "rsa (the default), ecdhe (the default under 1.3, with an ecc key or a curve) or dhe.",
            "NAME",
        ),
    ] = UNSETTLED
    cipher: Annotated[
        str,
        Option(
            parse_cipher,
            "IANA, OpenSSL or MQ name, or a code such as C030 (default: AES-256-GCM).",
            "SUITE",
        ),
    ] = UNSETTLED
    curve: Annotated[
        str,
        Option(
            Choice(
                ["p256", "p384", "p521", "x25519", "x448", *_HYBRIDS],
                {"prime256v1": "p256", **{f"secp{n}r1": f"p{n}" for n in (256, 384, 521)}},
            ),
            "ECDHE's curve: p256 (the default), p384, p521, x25519 or x448. Under TLS 1.3, also "
            "the post-quantum x25519mlkem768 or secp256r1mlkem768.",
            "CURVE",
        ),
    ] = "p256"
    client_auth: Annotated[bool, Option(parse_flag, "Clients present a certificate.", None)] = False
    fips: Annotated[bool, Option(parse_flag, "The TLS library runs in FIPS mode.", None)] = False
    connections: Annotated[
        Numbers,
        Option(
            count(0, 10**9),
            "Connections or channels held open. They all come back in a storm.",
            "N",
            vector=True,
            of_unit=False,
        ),
    ] = 0
    reconnect_time: Annotated[
        Numbers,
        Option(
            duration("s", 0.001, 86400, "a time from 1ms to 24h"),
            "How soon those have all come back (default: 60s).",
            "TIME",
            vector=True,
            of_unit=False,
        ),
    ] = 60.0

    @property
    def suite(self) -> Row:
        return suite(self.cipher)

    @property
    def reconnects_per_sec(self) -> Numbers:
        return self.connections / self.reconnect_time

    def with_suite(self, *others: tuple[object, str, str]) -> Self:
        """Fill in what the cipher suite and the other options imply, and refuse what conflicts."""
        implied = suite(self.cipher) if self.cipher else {}
        key_type = implied.get("key_type") or self.key_type or "rsa"
        exchange = implied.get("key_exchange") or self.key_exchange
        protocol = implied.get("protocol") or self.protocol
        too_short = key_type == "rsa" and self._too_short_for_tls13(self.platform)
        only_tls12 = too_short or exchange in ("rsa", "dhe")
        protocol = protocol or ("1.2" if only_tls12 else self.default_protocol)
        elliptic = protocol == "1.3" or key_type == "ecc" or not self.is_default("curve")
        exchange = exchange or ("ecdhe" if elliptic else "rsa")
        settled = self.with_key(key_type).changed(protocol=protocol, key_exchange=exchange)
        lacking = "does not exist in" if exchange == "rsa" else "has no published figure under"
        settled.check_key(
            (256, 384, 521),
            *(
                (
                    getattr(self, name) not in (None, getattr(settled, name)),
                    name,
                    f"$cipher {self.cipher} means ${name} {getattr(settled, name)}, not "
                    f"{getattr(self, name)}; leave one of them out.",
                )
                for name in ("protocol", "key_exchange", "key_type")
            ),
            (
                protocol == "1.3" and exchange != "ecdhe",
                "key_exchange",
                f"$key_exchange {exchange} {lacking} TLS 1.3; use ecdhe, or $protocol 1.2.",
            ),
            (
                key_type == "ecc" and exchange != "ecdhe",
                "key_exchange",
                f"$key_exchange {exchange} needs an RSA certificate; use ecdhe, or $key_type rsa.",
            ),
            (
                self.curve in _HYBRIDS and protocol != "1.3",
                "curve",
                f"$curve {self.curve} exists in TLS 1.3 only; use $protocol 1.3, or another curve.",
            ),
            (
                too_short and protocol == "1.3",
                "key_bits",
                f"$key_bits {self.key_bits} is too short for TLS 1.3 on z/OS, where System SSL "
                f"needs {_LEAST_TLS13_BITS} bits; use that, or $protocol 1.2.",
            ),
            *others,
        )
        return settled.changed(cipher=self.cipher or _nearest_suite(protocol, exchange, key_type))

    def _too_short_for_tls13(self, platform: str) -> bool:
        system_ssl = platform == "zos" and self.engine != "ziip"
        return system_ssl and (self.key_bits or _LEAST_TLS13_BITS) < _LEAST_TLS13_BITS

    def key_type_after(self, changes: Mapping[str, Any]) -> str:
        return _named_suite(changes).get("key_type") or super().key_type_after(changes)

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        implied, wanted = super().implied(changes), {**_named_suite(changes), **changes}
        exchange, protocol = wanted.get("key_exchange"), self.protocol
        if changes.get("curve") in _HYBRIDS:
            protocol = "1.3"
        elif exchange in ("rsa", "dhe"):
            protocol = "1.2"
        protocol, key_type = wanted.get("protocol", protocol), implied["key_type"]
        if exchange is None:
            exchange = "ecdhe" if protocol == "1.3" or key_type == "ecc" else self.key_exchange
        if protocol == "1.2" and self.curve in _HYBRIDS:
            implied["curve"] = named_rows("post-quantum.csv")[self.curve]["curve"]
        too_short = self._too_short_for_tls13(changes.get("platform", self.platform))
        if protocol == "1.3" and key_type == "rsa" and too_short:
            implied["key_bits"] = _LEAST_TLS13_BITS
        cipher = _nearest_suite(protocol, exchange, key_type, self.cipher)
        return implied | {"protocol": protocol, "key_exchange": exchange, "cipher": cipher}

    def exempt(self, name: str, changes: Mapping[str, Any]) -> str | None:
        if name == "curve" and (exchange := self.implied(changes)["key_exchange"]) != "ecdhe":
            return f"{exchange.upper()} key exchange uses no curve."
        return super().exempt(name, changes)

    def may_mix_modes(self) -> bool:
        return self.key_mode == "secure" and self.client_auth

    def alternatives(self) -> list[Alternative]:
        if self.protocol == "1.3":
            return []
        changes = self.implied({"protocol": "1.3"})
        if self.card_mode not in ("none", "ep11"):
            changes["card_mode"] = None  # TLS 1.3 may need the other mode
        return [Alternative("tls-1.3", "Under TLS 1.3", changes)]
