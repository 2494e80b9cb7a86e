"""Made-up lines of access logs, in the servers' own formats and in those that we advise."""

import json

from made_up_usage import log_line


def line(kind, moment, connection, request, *, took_s=0.004, **how):
    """One request of 100 bytes, counted from 1, which began at `moment` in UTC."""
    end, serial, _, protocol, cipher, curve, resumed, _, _, sent = log_line(
        "nginx", moment, connection, request, **how
    ).split()
    second, client = end[:-4], f"10.9.{connection // 50_000 % 256}.7:{10_000 + connection % 50_000}"
    end, tls = f"{float(end) + took_s:.3f}", f"{protocol} {cipher}"
    if kind in ("nginx", "nginx-syslog"):
        prefix = f"{moment:%b %d %H:%M:%S} web1 nginx: " * (kind == "nginx-syslog")
        said = f"{tls} {curve} {resumed} NONE 100 {sent} {took_s:.3f}"
        return f"{prefix}{end} {serial} {request} {said}\n"
    if kind == "apache":
        start = log_line("apache", moment, connection, request, **how).rstrip()
        return f"{start} {client} {took_s * 1e6:.0f}\n"
    if kind == "combined":
        asked = f'"GET /cart/{serial}/{request} HTTP/1.1" 200 {sent} "-" "Mozilla/5.0 (X11; Linux)"'
        return f"{client.split(':')[0]} - - [{moment:%d/%b/%Y:%H:%M:%S} +0000] {asked} {tls}\n"
    if kind == "nginx-json":
        entry = {
            **{"msec": end, "remote_addr": client.split(":")[0], "status": 200},
            **{"connection": serial, "connection_requests": request, "request": "GET / HTTP/1.1"},
            **{"ssl_protocol": protocol, "ssl_cipher": cipher, "ssl_session_reused": resumed},
            **{"request_length": 100, "bytes_sent": sent, "request_time": took_s},
        }
        return json.dumps(entry) + "\n"
    if kind == "traefik":
        entry = {
            **{"ClientAddr": client, "DownstreamContentSize": int(sent), "DownstreamStatus": 200},
            **{"Duration": round(took_s * 1e9), "RequestContentSize": 100, "RequestPath": "/cart"},
            **{"RequestCount": 3 * connection + request, "RequestScheme": "https"},
            "StartUTC": f"{moment.isoformat()}.{(3 * connection + request) % 10**9:09}Z",
            **{"TLSCipher": cipher, "TLSVersion": protocol[4:], "level": "info", "msg": ""},
        }
        return json.dumps(entry, separators=(",", ":")) + "\n"
    took_ms = round(took_s * 1000)
    httpslog = log_line("httpslog", moment, connection, request, **how)
    httpslog = httpslog.replace("/4/5 ", f"/4/{took_ms} ").replace("/cart", f"/cart/{request}")
    httplog = httpslog[: httpslog.rindex('"') + 1]
    appended = f"zcap {second} {3 * connection + request} {request} {tls} {int(resumed == 'r')} 0"
    return {
        "httpslog": httpslog,
        "httplog": f"{httplog}\n",
        "haproxy": f"{httplog} {appended} 100 {sent} {took_ms}\n",
    }[kind]


def totals(result):
    """The connections and requests of all that a discovery sizes."""
    return tuple(
        sum(workload[f"total_{name}"] for workload in result.workloads)
        for name in ("connections", "messages")
    )
