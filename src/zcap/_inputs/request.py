"""One workload's options, checked against the machine that it runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from zcap._catalog.machines import Ratings, identify, machine, ratings
from zcap._catalog.measurement import Measurement
from zcap._errors import Message, either
from zcap._inputs.keys import RATES, owners
from zcap._inputs.machine_options import MachineOptions
from zcap._models.series import Series
from zcap._workloads import WORKLOADS
from zcap._workloads.costs import Costs
from zcap._workloads.options import OptionError, gathering, refusal, refuse
from zcap._workloads.workload import Workload


@dataclass(frozen=True, eq=False)
class Request:
    """A workload with its defaults filled in, and all else that its costs depend on."""

    workload: Workload  # a rate that varies stands in it at its peak
    ratings: Ratings
    profile: Sequence[Measurement] = ()
    hypervisor: str = "lpar"
    smt: float = 1.0
    costings: dict[Any, Any] = field(default_factory=dict)  # those worked out so far

    @property
    def setting(self) -> tuple[object, ...]:
        """All but the workload. Where that is the same, its costs need no second working."""
        ratings = self.ratings
        return ratings.machine.name, ratings.capacity, self.profile, self.hypervisor, self.smt

    def costs(self) -> Costs:
        return Costs(
            self.ratings,
            self.workload.platform,
            self.profile,
            hypervisor=self.hypervisor,
            smt=self.smt,
        )


def at_peak(given: Mapping[str, Any]) -> dict[str, Any]:
    """Put each series' peak in its place."""
    return {n: value.peak if isinstance(value, Series) else value for n, value in given.items()}


def platform_and_engine(given: Mapping[str, Any], machine_name: str) -> tuple[str, str]:
    named = identify(machine_name, for_cps=False)
    usual = "linux" if named.linux_only else machine(named.machine).platforms[0]
    platform = given.get("platform", usual)
    return platform, given.get("engine", "ifl" if platform == "linux" else "cp")


def build_request(given: Mapping[str, Any], profile: Sequence[Measurement] = ()) -> Request:
    """Check parsed options, the machine's among them, and fill in the defaults.

    Raises OptionError with every conflict that can be judged.
    """
    if "workload" not in given:
        raise refusal("workload", f"$workload is missing; give {either(WORKLOADS)}.")
    kind, values = WORKLOADS[given["workload"]], at_peak(given)
    if not any(map(_is_some, map(values.get, RATES))):
        # Unit costs need a rate. A series of zeros then scales it to nothing.
        values |= {name: 1.0 for name in RATES if isinstance(given.get(name), Series)}
    hardware = MachineOptions.of(values)
    facts, (platform, engine) = hardware.facts, platform_and_engine(given, hardware.machine)
    mistakes: list[tuple[str, str]] = []
    for name in given:
        if (takers := owners(name)) and kind.name not in takers:
            belongs = f"${name} belongs to $workload {either(takers)}, not {kind.name}"
            mistakes.append((name, Message(f"{belongs}; leave it out.")))
    with gathering(mistakes):
        refuse(
            (
                platform not in facts.platforms,
                "platform",
                f"$platform {platform} has no data on {facts.name}; use {either(facts.platforms)}.",
            ),
            (
                platform == "zos" and identify(hardware.machine).linux_only,
                "platform",
                f"A LinuxONE cannot run z/OS; use $platform linux, or $machine {facts.name}.",
            ),
            (
                (engine, platform) == ("ifl", "zos"),
                "engine",
                "$engine ifl cannot run z/OS; use cp, or $platform linux.",
            ),
            (
                (engine, platform) == ("ziip", "linux"),
                "engine",
                "$engine ziip cannot run Linux; use ifl or cp, or $platform zos.",
            ),
        )
    with gathering(mistakes):
        hardware = hardware.named(engine)
    level = hardware.capacity if hardware.capacity in facts.capacities else None
    table, hypervisor = ratings(facts.name, level, engine), hardware.hypervisor
    with gathering(mistakes):
        workload = kind.of(values | {"platform": platform, "engine": engine})
        workload = workload.settled(Costs(table, platform, profile, hypervisor=hypervisor))
    if mistakes:
        raise OptionError(mistakes)
    return Request(workload, table, profile, hypervisor, 1.0 if engine == "cp" else hardware.smt)


def _is_some(rate: Any) -> bool:
    return rate is not None and (not isinstance(rate, float) or rate > 0)
