"""Machines, which are only rows of `data/`: their facts, and their ratings at each size."""

import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from zcap._errors import InputError, either
from zcap._files import data_rows

DEFAULT_MACHINE = "z15"
# The first that a machine's work uses is its main kind. Only CPs make a model, and use MSU.
ENGINES = ("cp", "ifl", "ziip")
PLATFORMS = ("zos", "linux")


@dataclass(frozen=True)
class Machine:
    """One machine type. A fact that the data does not give is None."""

    name: str
    generation: str  # whose processor and cards it has; a large machine is its own
    rates_from: str  # the generation whose operation rates stand in for those that it lacks
    machine_type: str | None
    capacities: tuple[str, ...]  # the fastest first
    rated: bool  # without LSPR ratings nothing scales to it, and its CPs count linearly
    platforms: tuple[str, ...]
    clock_ghz: float | None  # of its generation's large machine
    cpacf_curves: bool
    cards: tuple[str, ...]  # that it can hold, oldest first, such as CEX7S
    feature_name: str  # under which that card is ordered
    adapters_per_feature: int  # at most
    feature_codes: tuple[str | None, str | None]  # with one adapter, and with two
    poll_interval_us: float | None
    poll_interval_zvm_us: float | None
    max_cores: int | None
    max_features: int | None
    max_one_adapter_features: int | None
    max_adapters: int | None
    limits_assumed: bool  # max_features and max_adapters are those of its nearest sibling
    domains_per_adapter: int | None
    max_lpars: int | None

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def full_speed(self) -> str:
        return self.capacities[0]

    @property
    def card(self) -> str | None:
        """Its newest card."""
        return self.cards[-1] if self.cards else None


@dataclass(frozen=True, eq=False)
class Ratings:
    """Capacity of one kind of processor. Item n - 1 of each array is the n-way's."""

    machine: Machine
    capacity: str
    engine: str
    pci: NDArray[np.float64]  # a plain count if the machine is not rated
    msu: NDArray[np.float64] | None
    models: tuple[str | None, ...]  # such as 8561-704

    @property
    def most(self) -> int:
        return len(self.pci)

    @property
    def reference_pci(self) -> float:
        """The rating at the size that IBM measured on, to which CP times refer."""
        return float(self.pci[measured_cps() - 1])

    @property
    def pci_per_cp(self) -> float:
        return self.reference_pci / measured_cps()

    def same_speed(self, other: "Ratings") -> bool:
        return (self.machine, self.capacity) == (other.machine, other.capacity)


@dataclass(frozen=True)
class Named:
    """What a name such as 3931-712 says. What it leaves open is None."""

    machine: str
    capacity: str | None = None
    cps: int | None = None
    also_hardware_model: bool = False  # read as a capacity model, though 3932-A02 names both
    linux_only: bool = False  # a LinuxONE


@cache
def measured_cps() -> int:
    """Return how many CPs the published workloads ran on."""
    return int(data_rows("tls.csv")[0]["cps"])


@cache
def _facts() -> dict[str, dict[str, str]]:
    facts: dict[str, dict[str, str]] = {}
    for row in data_rows("machines.csv"):
        facts.setdefault(row["machine"], {})[row["fact"]] = row["value"]
    return facts


@cache
def _models() -> dict[str, dict[str, list[dict[str, str]]]]:
    """Return the rows of the ratings by machine and capacity level, the smallest first."""
    models: dict[str, dict[str, list[dict[str, str]]]] = {}
    for row in sorted(data_rows("capacity.csv"), key=lambda row: int(row["cps"])):
        models.setdefault(row["machine"], {}).setdefault(row["capacity"], []).append(row)
    return models


def machine_names() -> list[str]:
    """Return every machine that can be planned for."""
    return [name for name, facts in _facts().items() if "nearest" not in facts]


def generations() -> list[str]:
    """Return the large machines that have ratings, oldest first."""
    return [name for name in _facts() if name in _models() and machine(name).generation == name]


def _card_limit(name: str, fact: str) -> int | None:
    """Return a limit on cards: the machine's own, or else its nearest sibling's."""
    facts = _facts()[name]
    if fact in facts:
        return int(facts[fact])
    return _card_limit(facts["limits_from"], fact) if "limits_from" in facts else None


@cache
def machine(name: str) -> Machine:
    """Return the facts of one of `machine_names`."""
    own = _facts()[name]
    generation = own.get("generation", name)
    shared = _facts()[generation] | own
    levels = _models().get(name, {})
    fastest_first = sorted(levels, key=lambda level: -int(levels[level][0]["pci"]))

    per_feature = int(shared.get("adapters_per_feature", 2))
    max_features = _card_limit(name, f"max_{per_feature}port_features")

    def count(fact: str) -> int | None:
        return int(own[fact]) if fact in own else None

    def number(fact: str) -> float | None:
        return float(shared[fact]) if fact in shared else None

    return Machine(
        name=name,
        generation=generation,
        rates_from=shared.get("rates_from", generation),
        machine_type=own.get("machine_type"),
        capacities=tuple(fastest_first) or (machine(DEFAULT_MACHINE).full_speed,),
        rated=bool(levels),
        platforms=tuple(shared.get("platforms", "").split()) or PLATFORMS,
        clock_ghz=number("clock_ghz"),
        cpacf_curves=shared.get("cpacf_curves") != "no",
        cards=tuple(shared.get("cex_supported", "").split()),
        feature_name=shared.get("feature_name", "Crypto Express"),
        adapters_per_feature=per_feature,
        feature_codes=(shared.get("feature_code_1_adapter"), shared.get("feature_code_2_adapters")),
        poll_interval_us=number("poll_interval_us"),
        poll_interval_zvm_us=number("poll_interval_zvm_us"),
        max_cores=count("max_cores"),
        max_features=max_features,
        max_one_adapter_features=_card_limit(name, "max_1port_features"),
        max_adapters=max_features and max_features * per_feature,
        limits_assumed="limits_from" in own,
        domains_per_adapter=count("domains_per_hsm"),
        max_lpars=count("max_lpars"),
    )


@cache
def ratings(name: str, capacity: str | None = None, engine: str = "cp") -> Ratings:
    """Return a machine's n-way table. Any processor but a CP runs at full speed."""
    facts = machine(name)
    capacity = capacity if capacity and engine == "cp" else facts.full_speed
    if not facts.rated:
        most = max(ratings(other).most for other in generations())
        return Ratings(facts, capacity, engine, np.arange(1.0, most + 1), None, (None,) * most)
    rows = _models()[name][capacity]
    pci, msu = (np.array([float(row[column]) for row in rows]) for column in ("pci", "msu"))
    if engine == "cp":
        return Ratings(facts, capacity, engine, pci, msu, tuple(row["model"] for row in rows))
    # A small machine takes more IFLs than CPs. They add up as its generation's CPs do.
    large = ratings(facts.generation).pci[len(pci) - 1 : facts.max_cores]
    pci = np.concatenate([pci, pci[-1] * large[1:] / large[0]])
    return Ratings(facts, capacity, engine, pci, None, (None,) * len(pci))


def _squeezed(text: object) -> str:
    return re.sub(r"[\W_]", "", str(text).lower()).removeprefix("ibm")


@cache
def _names() -> dict[str, Named]:
    """Return each name that gives a machine but not its capacity, squeezed."""
    found: dict[str, Named] = {}
    for name, facts in _facts().items():
        machine_type, generation = facts.get("machine_type", name), facts.get("generation", name)
        found |= dict.fromkeys(map(_squeezed, (name, machine_type)), Named(name))
        for model in facts.get("hardware_models", "").split():
            found |= {_squeezed(start + model): Named(name) for start in (machine_type, generation)}
        brands = facts.get("linuxone_names", "").split(";")
        family = [*brands, *_facts()[generation].get("linuxone_names", "").split(";")]
        models = facts.get("linuxone_models", "").split()
        starts = (machine_type, generation, "LinuxONE", *filter(None, family))
        for text in (*filter(None, brands), *(start + m for start in starts for m in models)):
            spellings = _squeezed(text), _squeezed(f"LinuxONE {text}")
            found |= dict.fromkeys(spellings, Named(name, linux_only=True))
    return found


def identify(text: object, for_cps: bool = True) -> Named:
    """Read a machine's name (z16, LinuxONE 4), its type (3932), or its type and model (3931-712).

    A name of both a hardware and a capacity model, as 3932-A02 is, means the second only `for_cps`.
    """
    wanted = _squeezed(text)
    whole = _names().get(wanted)
    by_type = _names().get(wanted[:-3]) if wanted[:-3].isdigit() else None
    if not (named := whole or by_type):
        raise InputError(
            f"{str(text)!r} is unknown; use {either(machine_names())}, a LinuxONE's name such as "
            "LinuxONE 4, or a model such as 3931-712."
        )
    name, model = named.machine, wanted[-3:]
    if nearest := _facts()[name].get("nearest"):
        raise InputError(
            f"{str(text)!r} is older than any machine that zcap has data for. The nearest is "
            f"{nearest}, which is faster: a plan for it is too small for a {name}."
        )
    if not whole:
        return at_capacity(name, model)
    if by_type and for_cps and model in _spellings(name):
        return replace(at_capacity(name, model), also_hardware_model=True)
    return whole


@cache
def _spellings(name: str) -> dict[str, Named]:
    found: dict[str, Named] = {}
    for level in machine(name).capacities:
        # x00 has no CPs, only IFLs.
        found |= dict.fromkeys((level.lower(), f"{level[0].lower()}00"), Named(name, level))
        for cps, row in enumerate(_models().get(name, {}).get(level, []), start=1):
            found[row["model"][-3:].lower()] = Named(name, level, cps)
    return found


def at_capacity(name: str, text: object) -> Named:
    """Read a capacity level (7xx, Txx) or a model (712, T04) of one machine."""
    wanted, levels = _squeezed(text), machine(name).capacities
    if named := _spellings(name).get(wanted):
        return named
    if not machine(name).rated:
        raise InputError(f"{name} has no data on capacity levels; leave it out.")
    for other in _models():
        if machine(other).generation == machine(name).generation and wanted in _spellings(other):
            raise InputError(
                f"{str(text)!r} belongs to a {other}, not a {name}; name that machine."
            )
    raise InputError(
        f"{str(text)!r} is no capacity level or model of a {name}; its levels are {levels[-1]} to "
        f"{levels[0]}, and its models {ratings(name, levels[-1]).models[0]} to "
        f"{ratings(name).models[-1]}."
    )


@cache
def ratings_of_host(
    name: str | None, capacity: str = "", engine: str = "", machine_type: str = ""
) -> Ratings | None:
    """Return the ratings of a measured host, or None if its machine has none."""
    if name not in _models():
        return None
    # A collector names the generation, so a small machine shows only by its type or level.
    family = [other for other in _models() if other == name or machine(other).generation == name]
    typed = [other for other in family if machine(other).machine_type == machine_type]
    for other in typed or family:
        for level in machine(other).capacities:
            if level.lower() == capacity.lower():
                return ratings(other, level, engine if engine in ENGINES else "cp")
    return ratings(typed[0] if typed else name)
