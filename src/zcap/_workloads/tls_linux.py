"""What Linux adds to TLS: the one run that is published, and waiting for the driver's timer."""

from dataclasses import replace

import numpy as np

from zcap._catalog.figures import named_rows
from zcap._catalog.machines import Machine
from zcap._models.derivation import Source
from zcap._models.estimate import US_PER_S, Estimate
from zcap._workloads.costs import Costs, run_cp_us, say_what_linux_needs
from zcap._workloads.demand import CardRequest, UnitCost
from zcap._workloads.options import refuse
from zcap._workloads.routing import Routing
from zcap._workloads.tls_options import MEASURED_BULK, SpeaksTls

_AT_DEFAULT = ("resumption", "client_auth", "fips", "payload", "bytes_per_sec", "role")


def check_as_measured(tls: SpeaksTls, machine: Machine) -> None:
    """Refuse all but the measured workload on a machine that no other's figures scale to."""
    fixed = {"protocol": "1.2", "key_exchange": "rsa", "key_bits": 2048, "key_mode": "clear"}
    changed = [name for name, value in fixed.items() if getattr(tls, name) != value]
    changed += [name for name in _AT_DEFAULT if not tls.is_default(name)]
    changed += ["cipher"] * (tls.suite["operation"] != MEASURED_BULK)
    changed += ["card_mode"] * (tls.card_mode == "coprocessor")
    advice = (
        f"has no data on {machine.name}, where only full RSA handshakes were measured, in software "
        "or on accelerators; leave it out, or use a later $machine."
    )
    refuse(*((True, name, f"${name} {advice}") for name in changed[:1]))


def as_measured(costs: Costs, routing: Routing) -> list[UnitCost]:
    """Return a full handshake of that run, on an accelerator if there is one."""
    mode, name = routing.first("accelerator"), costs.machine.name
    costs.derivation.assume(
        f"Your key and cipher are taken to be those of the {name} article, which states neither."
    )
    costs.derivation.warn("software_rsa", mode is None, mode="accelerator")
    row = named_rows(f"{name}-tls.csv")[mode or "software"]
    source = Source(row["source"], row["section"], f"TLS {row['row']} row")
    label = "CP time of a full handshake (CPs x utilization / rate)"
    cp_us = costs.step(label, run_cp_us(row).uncertain("laboratory"), source)
    if mode is None:
        return [UnitCost("full", 1.0, cp_us)]
    say_what_linux_needs(costs, "clear")
    share_us = (US_PER_S / Estimate.of(float(row["connections_per_sec"]))).uncertain("laboratory")
    share_us = costs.step("One accelerator's share for a handshake", share_us, source)
    # No single-job time is published. By Little's law it is at most this.
    card_us = float(row["connections_to_saturate"]) * Estimate.of(share_us.value) - cp_us.value
    label = "Time on the accelerator, at most (from the connections that saturate it)"
    request = CardRequest(mode, "crt-2048", 1.0, costs.step(label, card_us, source).value, share_us)
    return [UnitCost("full", 1.0, cp_us, [request])]


def without_polling(kinds: list[UnitCost], costs: Costs) -> list[UnitCost]:
    """Hold each card reply until the next timer tick, as Linux does with nothing to wake it."""
    under_zvm = costs.hypervisor == "zvm" and costs.machine.poll_interval_zvm_us
    fact = "poll_interval_zvm_us" if under_zvm else "poll_interval_us"
    tick_us = getattr(costs.machine, fact)
    costs.step("Timer tick", Estimate.of(tick_us), Source("machines.csv", fact))
    on_cards = any(kind.requests for kind in kinds)
    costs.derivation.warn("no_poll_thread", on_cards, tick_ms=tick_us / 1000)

    def delayed(kind: UnitCost) -> UnitCost:
        requests = sum(request.count for request in kind.requests)
        ticks = np.maximum(requests, np.ceil(kind.unloaded_us / tick_us))
        return replace(kind, other_us=ticks * tick_us - kind.unloaded_us) if requests else kind

    return [delayed(kind) for kind in kinds]
