"""From what the records say of a flow to the options that size it, or to why none can."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from zcap._discovery import records as r
from zcap._discovery.result import Setting, Settings

_KEY_SIZES = {"rsa": (1024, 2048, 3072, 4096), "ecc": (256, 384, 521)}
_USUAL_BITS = {"rsa": 2048, "ecc": 256}
_CURVES = {"prime256v1": "p256", "secp256r1": "p256", "secp384r1": "p384", "secp521r1": "p521"}
# OpenSSL 3.0 has no names for the hybrid groups, so nginx logs their numbers.
_CURVES |= {"0x11eb": "secp256r1mlkem768", "0x11ec": "x25519mlkem768"}
_USUAL_CURVE = "p256"
_LOGIN_PORTS = (20, 21, 22, 989, 990)  # FTP and SSH
_DYNAMIC_PORT = 49_152  # the first of them
USER_JOB = "(a user's job)"

Refusal = Callable[..., str | None]  # takes a plan's options, and says why it cannot be made


def as_shown(flows: Sequence[r.Flow], connections: Sequence[float]) -> list[r.Flow]:
    """Return the flows as a site has them: with no user's id, and alike if one row holds them."""
    # TSO, batch, UNIX, FTP and SSH sessions are named after their users. A job that serves a port
    # of its own is a started task, as is MQ's channel initiator.
    tasks = {f.name for f in flows if f.name.endswith("CHIN") or _has_own_port(f)}
    return [
        replace(
            flow,
            name=USER_JOB if flow.named_for_user and flow.name not in tasks else flow.name,
            resumed=None,
            stack=None,
            named_for_user=False,
        )
        for flow in _with_keys(flows, connections)
    ]


def _has_own_port(flow: r.Flow) -> bool:
    first, last = flow.ports or (0, 0)
    return flow.role == r.SERVER and first == last < _DYNAMIC_PORT and first not in _LOGIN_PORTS


def _with_keys(flows: Sequence[r.Flow], connections: Sequence[float]) -> list[r.Flow]:
    """Give a flow that shows no key or curve, as a resumed one may not, that of its server."""
    busiest = [flows[n] for n in sorted(range(len(flows)), key=lambda n: -connections[n])]
    servers: dict[object, list[r.Flow]] = {}
    for flow in busiest:
        if flow.key_type or flow.curve:
            servers.setdefault(_server(flow), []).append(flow)
            servers.setdefault((flow.system, flow.name), []).append(flow)

    def completed(flow: r.Flow) -> r.Flow:
        others = servers.get((flow.system, flow.initiator) if flow.initiator else _server(flow), [])
        others = sorted(others, key=lambda other: other.cipher != flow.cipher)
        needed = r.suite(flow.cipher).get("key_type")
        keyed = next((o for o in others if o.key_type and needed in ("", o.key_type)), None)
        if keyed and not flow.key_type:
            flow = replace(flow, key_type=keyed.key_type, key_bits=keyed.key_bits)
            flow = replace(flow, client_auth=flow.client_auth or keyed.client_auth)
        if flow.resumed and not flow.curve and others and others[0].cipher == flow.cipher:
            flow = replace(flow, curve=others[0].curve)
        return flow

    return [completed(flow) if flow.security == r.TLS else flow for flow in flows]


def _server(flow: r.Flow) -> object:
    return flow.system, flow.name, flow.ports, flow.role


def protocol_name(flow: r.Flow) -> str:
    protocol = flow.protocol or r.suite(flow.cipher).get("protocol", "")
    return f"TLS {protocol}" if protocol[:1].isdigit() else protocol


def tls_settings(flow: r.Flow, refusal: Refusal) -> Settings | str:
    """Return the options that say what kind of TLS a flow is, or the reason it has none.

    An origin that is empty stands for the flow's own records.
    """
    if flow.security == r.PLAIN and flow.initiator:
        why = "The channel has no TLS today, so TLS 1.3 with an RSA 2048 key is assumed."
        usual = {"protocol": "1.3", "cipher": "1302", "key_type": "rsa", "key_bits": 2048}
        return {key: Setting(value, assumed=why) for key, value in usual.items()}
    if flow.security != r.TLS:
        return flow.security
    logged = flow.source in r.LOGS
    no_record = "The log does not show" if logged else "No record shows"
    cipher, guess = flow.cipher, ""
    if logged and not cipher:
        cipher = "1302" if flow.protocol in (None, "1.3") else "C030"
        guess = f"{no_record} the cipher, so {r.suite(cipher)['iana_name']} is assumed."
    if not (suite := r.suite(cipher)):
        return f"unknown cipher {cipher or ''}".strip()
    if flow.key_type and flow.key_type not in _KEY_SIZES:
        return f"{flow.key_type.upper()} key"
    older = flow.protocol not in (None, "1.2", "1.3")
    settings = {
        "protocol": Setting(
            suite["protocol"],
            assumed=guess * (not flow.protocol),
            remark=f"recorded as {protocol_name(flow)}, and sized as 1.2" * older,
        ),
        "cipher": Setting(suite["code"], assumed=guess, remark=suite["iana_name"]),
    }
    if logged:
        settings = {"platform": Setting("linux", "a web server's log"), **settings}
    if flow.role == r.CLIENT and not flow.initiator:
        settings["role"] = Setting(r.CLIENT, remark="the other end has the private key")
    known = (suite["key_type"] if flow.cipher else None) or flow.key_type
    key_type = known or "rsa"
    usual_key = f"{key_type.upper()} {_USUAL_BITS[key_type]}"
    unseen_key = f"{no_record} the certificate's key, so {usual_key} is assumed."
    settings["key_type"] = Setting(key_type, assumed=unseen_key * (not known))
    if flow.client_auth is None:
        why = f"{no_record} whether clients present certificates, so none are assumed."
        settings["client_auth"] = Setting(False, assumed=why)
    for name in ("client_auth", "fips"):
        if getattr(flow, name):
            settings[name] = Setting(True)

    def refused(**more: object) -> str | None:
        return refusal(**{key: setting.value for key, setting in settings.items()}, **more)

    if reason := refused():
        return reason
    if flow.key_bits and flow.key_type == key_type:
        larger = [size for size in _KEY_SIZES[key_type] if size >= flow.key_bits]
        if not (bits := next((size for size in larger if not refused(key_bits=size)), None)):
            return f"{key_type.upper()} key of {flow.key_bits} bits"
        rounded = f"recorded as {flow.key_bits}, which has no figure" * (bits != flow.key_bits)
        settings["key_bits"] = Setting(bits, remark=rounded)
    else:
        settings["key_bits"] = Setting(_USUAL_BITS[key_type], assumed=unseen_key)
    if suite["key_exchange"] == "ecdhe":
        curve = _CURVES.get(flow.curve or "", flow.curve or "").lower()
        if curve and not refused(curve=curve):
            settings["curve"] = Setting(curve)
        else:
            lack = f"zcap has no figure for {flow.curve}" if curve else f"{no_record} the curve"
            settings["curve"] = Setting(_USUAL_CURVE, assumed=f"{lack}, so P-256 is assumed.")
    return settings
