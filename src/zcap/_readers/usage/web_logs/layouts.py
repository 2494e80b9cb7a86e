"""Cutting lines into named fields. The names are nginx's, where it has one."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np

from zcap._discovery import records as r
from zcap._readers.usage.web_logs.wrappers import Column, Lines

# Each field's value in each line, or None. "a b" holds two fields that stand together in a line.
Fields = dict[str, Sequence[Any] | Column]

_WORD, _COUNT, _THOUSANDTHS = "[!-~]++", "[0-9]{1,14}+", r"[0-9]{1,10}+\.[0-9]{3}"
_NAME, _PROTOCOL = "[-0-9A-Z_a-z]++", r"TLSv1\.[0-3]|TLSv1|SSLv[23]"
_FIGURES = {
    "msec": _THOUSANDTHS,  # when the request ended
    "start_s": _COUNT,
    "request_time": _THOUSANDTHS,
    "duration_ms": rf"\+?+{_COUNT}",  # HAProxy's option logasap writes a +
    "duration_us": _COUNT,
    "connection": _COUNT,
    "connection_requests": _COUNT,
    "keepalives": _COUNT,  # Apache's count of earlier requests
    "request_count": _COUNT,
    "open": _COUNT,  # the server's count of open connections
    "request_length": _COUNT,
    "bytes_sent": rf"\+?+{_COUNT}",
    "body_bytes_sent": f"{_COUNT}|-",
}
_TLS_WORDS = {
    "ssl_protocol": f"{_PROTOCOL}|-",
    "ssl_cipher": _NAME,
    "ssl_curve": _NAME,
    "ssl_session_reused": "[-.r01]|Initial|Resumed",
    "ssl_client_verify": "[-A-Z01]++",
}
_PATTERNS = {
    **_FIGURES,
    **_TLS_WORDS,
    "time": r".{20} [-+][0-9]{4}",
    "local_start": ".{20}",  # with no zone
    "client": _WORD,  # address and port
    "frontend": "[-.:0-9A-Z_a-z]++~?+",  # ends with ~ under TLS
    "named_protocol": _PROTOCOL,  # where a line need not have one
    "session_end": "[-A-Za-z]{2}",  # of a line that is a whole connection
    "failure": "SSL handshake",
}
_JSON_FIGURES = {*_FIGURES, "duration_ns"}
# Figures that stand together are cut out as one, and so are TLS's words, which halves the time.
_RUNS = [rf"\$(?:{'|'.join(names)})\b" for names in (_FIGURES, _TLS_WORDS)]
_RUN = re.compile("|".join(f"{run}(?:[ /]{run})*" for run in _RUNS) + r"|\$\w\w+")


class Layout:
    """A line of text: a pattern in which $name is a field, and $_ any word."""

    def __init__(self, server: str, kind: str, template: str) -> None:
        self.server, self.kind, self._template = server, kind, template

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        line = _RUN.sub(r"(\g<0>)", self._template).replace("$_", _WORD)
        line = re.sub(r"\$(\w+)", lambda name: f"(?:{_PATTERNS[name[1]]})", line)
        return re.compile(rf"\n(?:{line}$|)", re.ASCII | re.MULTILINE)

    def fits(self, text: str) -> bool:
        return len(self._pattern.split(f"\n{text}")[-1]) < len(text)

    def cut(self, lines: Lines) -> tuple[Column, Fields]:
        """Return which lines fit, and their fields."""
        parts, step = self._pattern.split(lines.joined()), self._pattern.groups + 1
        firsts = parts[1::step]
        every = all(firsts)
        fitting = np.ones(len(firsts), bool) if every else np.fromiter(map(bool, firsts), bool)
        fields: Fields = {}
        for at, run in enumerate(_RUN.findall(self._template), 1):
            names = re.findall(r"\w+", run)
            values = parts[at::step] if every else list(compress(parts[at::step], firsts))
            fields |= _figures(names, values) if names[0] in _FIGURES else {" ".join(names): values}
        return fitting, fields


def _figures(names: list[str], runs: list[str]) -> Fields:
    text = " ".join(runs).replace(".", "").replace("-", "0")
    columns = np.fromstring(text, np.int64, sep=" ").reshape(len(runs), len(names)).T
    return {
        name: column / (1000 if _FIGURES[name] == _THOUSANDTHS else 1)
        for name, column in zip(names, columns, strict=True)
    }


class JsonLayout(Layout):
    """A JSON object on each line. `keys` gives the field that each key holds."""

    def __init__(self, server: str, kind: str, marker: str, keys: dict[str, str]) -> None:
        super().__init__(server, kind, "")
        self._marker, self._keys = marker, keys

    def fits(self, text: str) -> bool:
        return text.startswith("{") and self._marker in text

    def cut(self, lines: Lines) -> tuple[Column, Fields]:
        marker = self._marker
        fitting = np.array([marker in text and text[0] == "{" for text in lines.texts])
        texts = lines.where(fitting).texts
        entries = _parsed(f"[{','.join(texts)}]") or []  # far quicker than line by line
        if len(entries) != len(texts) or set(map(type, entries)) != {dict}:
            entries = list(map(_parsed, texts))
            fitting[fitting] = [entry is not None for entry in entries]
            entries = [entry for entry in entries if entry is not None]
        present = set().union(*entries)
        fields: Fields = {}
        for key, name in self._keys.items():
            if key in present:
                values = map(dict.get, entries, repeat(key))
                fields[name] = list(values if name in _JSON_FIGURES else map(str, values))
        return fitting, fields


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


_VERIFY = "$ssl_client_verify(?::.*|)"  # a failure has its reason
_NGINX = (
    "$msec $connection $connection_requests $ssl_protocol $ssl_cipher $ssl_curve "
    f"$ssl_session_reused {_VERIFY} $request_length $bytes_sent"
)
_APACHE = (
    f"$start_s $keepalives $ssl_protocol $ssl_cipher $ssl_session_reused {_VERIFY} "
    "$request_length $bytes_sent"
)
_TLS = "$ssl_protocol $ssl_cipher $ssl_session_reused"
_BYTES = "$request_length $bytes_sent"
# HAProxy's own formats, as far as they are alike, and what examples/discover/haproxy.cfg appends.
_HAPROXY = r"$client \[$local_start\.[0-9]++\] $frontend $_ "
_TIMERS = r"[-0-9/]*/$duration_ms"
_HTTP = rf"{_HAPROXY}{_TIMERS} $_ $bytes_sent $_ $_ $_ $open/"
_APPENDED = (
    rf"zcap $start_s $request_count $connection_requests {_TLS} $ssl_client_verify {_BYTES} "
    r"$duration_ms"
)
_QUOTED = r'"[^"\n]*+(?:(?<=\\)"[^"\n]*+)*+"'
_NAMED_TLS = r"""$named_protocol[ "',;/]++(?:\w++[=:] ?+"?+)?+$ssl_cipher"""
_COMMON = r"(?:$_ ){3,4}?\[$time\] "
_REQUEST = f"{_QUOTED} [0-9]{{3}} $body_bytes_sent"

_NGINX_KEYS = {
    **dict.fromkeys(["@timestamp", "timestamp", "time", "time_local", "time_iso8601"], "time"),
    **{"session_time": "request_time", "bytes_received": "request_length"},  # of stream {}
    **{name: name for name in ("scheme", "remote_addr", "remote_port", *_FIGURES, *_TLS_WORDS)},
}
_TRAEFIK_KEYS = {
    "StartUTC": "utc_start",
    "time": "time",
    "Duration": "duration_ns",
    "ClientAddr": "client",
    "RequestCount": "request_count",
    "RequestScheme": "scheme",
    "TLSVersion": "ssl_protocol",
    "TLSCipher": "ssl_cipher",
    "TLSClientSubject": "client_subject",
    "RequestContentSize": "request_length",
    "DownstreamContentSize": "bytes_sent",
}

# No line fits two of these.
LAYOUTS = (
    Layout("nginx", r.NGINX, f"{_NGINX} $request_time"),
    Layout("nginx", r.NGINX, _NGINX),
    Layout("Apache", r.APACHE, f"{_APACHE} $client $duration_us"),
    Layout("Apache", r.APACHE, f"{_APACHE} $client"),
    Layout("Apache", r.APACHE, _APACHE),
    Layout("HAProxy", r.HAPROXY, f"{_HAPROXY}.* {_APPENDED}"),
    Layout("HAProxy", r.HAPROXY, rf"(?!$_ \[.{{24}}\] $_ $_ )(?:.* )?{_APPENDED}"),
    Layout("HAProxy", r.HAPROXY, rf"$start_s\.[0-9]++ $connection_requests {_TLS} {_BYTES}"),
    Layout("HAProxy", r.HAPROXY, rf"$start_s\.[0-9]++ (?![0-9]++ )$client {_TLS} {_BYTES}"),
    Layout(  # option httpslog
        "HAProxy",
        r.HTTPSLOG,
        rf'{_HTTP}.*" [!-~]+/$ssl_session_reused [^/\n]*+/$ssl_protocol/$ssl_cipher',
    ),
    Layout("HAProxy", r.HTTPSLOG, rf'{_HTTP}.*+(?<=")'),  # option httplog
    Layout(  # option tcplog
        "HAProxy", r.HTTPSLOG, rf"{_HAPROXY}{_TIMERS} $bytes_sent $session_end $_ $_"
    ),
    Layout(
        "HAProxy",
        r.HTTPSLOG,
        r"$client \[$local_start\.[0-9]++\] $frontend/$_ (?:\w++ ){0,5}?$failure.*+",
    ),
    # The combined format. Clients write the referrer and the agent, so TLS is not sought there.
    Layout(
        "web server",
        r.COMBINED,
        f"{_COMMON}{_REQUEST}(?: {_QUOTED} {_QUOTED})?+(?:.*?{_NAMED_TLS})?+.*+",
    ),
    Layout("web server", r.COMBINED, f"{_COMMON}$ssl_protocol[ /]$ssl_cipher {_REQUEST}.*+"),
    Layout(  # Apache's ssl_request_log
        "Apache", r.APACHE, rf"\[$time\] $_ $ssl_protocol $ssl_cipher {_QUOTED} $body_bytes_sent"
    ),
    JsonLayout("nginx", r.NGINX, 'bytes_sent"', _NGINX_KEYS),
    JsonLayout("Traefik", r.TRAEFIK, '"DownstreamContentSize"', _TRAEFIK_KEYS),
)
# HAProxy cuts a line at 1,024 bytes, and a site may append fields of its own.
PART_OF_A_LINE = Layout("HAProxy", r.HTTPSLOG, f"{_HTTP}.*+")
