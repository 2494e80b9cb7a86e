"""Made-up sites, as the dicts that `zcap.plan` takes."""

CARDS = ("accelerators", "coprocessors", "ep11_cards")
# IBM's z15 run: 13,456 handshakes a second kept one accelerator full and 4 CPs 55.32% busy.
PER_ACCELERATOR = 13_456
PCI_PER_HANDSHAKE = 4 * 0.5532 / 13_456 * 7467 / 4  # an 8561-704 is 7,467 PCI


def site(*workloads, **top):
    """Return a site whose workloads are `tls` unless they say otherwise."""
    named = [{"name": f"w{n}", "workload": "tls", **own} for n, own in enumerate(workloads, 1)]
    return {**top, "workloads": named}


def modes(features):
    return ["+".join(mode[0] for mode in feature.modes) for feature in features]


def text(result):
    return " ".join(repr(result).split())


def random_site(draw):
    """Return a site with growth and failures. `draw` is a seeded random.Random."""
    machines = [_machine(draw, "A")]
    if draw.random() < 0.4:
        machines[0]["failover_to"] = "B"
        machines.append(_machine(draw, "B") | {"cbu": draw.random() < 0.3})
    workloads = [
        {"cpc": draw.choice(machines)["name"], **_workload(draw)} for _ in range(draw.randint(1, 3))
    ]
    limit = draw.choice([1.0, 1.0, 0.9, 0.7])
    return site(*workloads, machines=machines, start="2027-01", failure_target=limit)


def _some(draw, chance, **choices):
    return {key: draw.choice(values) for key, values in choices.items() if draw.random() < chance}


def _machine(draw, name):
    model = draw.choice(["z14", "z15", "z17", "3931-508", "3931-704", "8561-612", "8562-T04"])
    own = {"name": name, "machine": model, **_some(draw, 0.2, spares=[0, 2], current_growth=[0.1])}
    if "-" in model:
        own |= _some(draw, 0.7, current_msu=[50, 200, 300])
    if draw.random() < 0.4:
        own |= {key: draw.choice([0, 1, 2, 4]) for key in CARDS[:2]}
    elif model != "z14":
        layouts = [["accelerator+accelerator"], ["accelerator+coprocessor", "ep11"]]
        own |= _some(draw, 0.2, features=layouts)
    return own


def _workload(draw):
    rate = draw.choice([5, 300, 2000, 9000, 25_000]) * draw.uniform(0.5, 1.5)
    tls = [{}, {"protocol": "1.3"}, {"key_exchange": "ecdhe"}, {"key_mode": "secure"}]
    own = draw.choice(
        [
            {"workload": "mq-ams", "rate": rate / 4},
            {"workload": "operation", "operation": "pin-translate", "rate": rate},
            {"workload": "dataset", "bytes_per_sec": rate * 1e5},
            *({"rate": rate, **each} for each in tls),
        ]
    )
    if "workload" not in own:
        own |= _some(draw, 0.25, client_auth=[True], resumption=[0.5, 0.9], platform=["linux"])
    own |= _some(draw, 0.5, growth=[-0.1, 0.1, 0.3])
    return own | _some(draw, 0.15, hours=["22:00-06:00", "08:00-18:00"], starts=["2027-09"])
