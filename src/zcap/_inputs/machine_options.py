"""The options that apply to a machine as a whole, whatever runs on it."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self

from zcap._catalog.machines import (
    DEFAULT_MACHINE,
    Machine,
    at_capacity,
    identify,
    machine,
    ratings,
)
from zcap._errors import InputError
from zcap._inputs.site_options import YEARLY, parse_text
from zcap._models.estimate import Numbers
from zcap._operations import CARD_MODES
from zcap._units import ENCODING_HELP, parse_encoding, parse_flag, parse_number
from zcap._workloads.options import (
    AMOUNT,
    TARGET,
    UNSETTLED,
    Bounded,
    Choice,
    Option,
    Options,
    count,
    file_name,
    file_names,
    refusal,
    refuse,
)

LEEWAY = 0.01  # what may be added to a machine that already runs past the target
MOST_OF_RATING = 1.05  # more MSU than this share of a model's rating were not used on it
CARD_COUNT_OPTIONS = dict(
    zip(CARD_MODES, ("accelerators", "coprocessors", "ep11_cards"), strict=True)
)
CARD_COUNT = count(0, 10_000)
_MODE = Choice(CARD_MODES, {"cca": "coprocessor"})


def _parse_machine(value: Any) -> str:
    named = identify(value)
    if named.capacity is not None and named.cps is not None:
        return str(ratings(named.machine, named.capacity).models[named.cps - 1])
    return str(value).strip() if named.linux_only else named.machine


def _parse_features(value: Any) -> tuple[str, ...]:
    """Read features such as "accelerator+coprocessor", as a list or with commas between."""
    several = value if isinstance(value, list | tuple) else re.split("[,;]", str(value))
    features = [[_MODE(mode) for mode in str(each).split("+")] for each in several]
    if any(len(modes) > 2 for modes in features):
        raise InputError("a feature holds one adapter or two; write like accelerator+coprocessor.")
    return tuple("+".join(modes) for modes in features)


def _parse_capacity(value: Any) -> str:
    text = str(value).strip()
    if not re.fullmatch(r"[0-9a-z]{3}", text, re.IGNORECASE):
        raise InputError(f"{text!r} is unknown; give a level such as 6xx, or a model such as 712.")
    return text.upper().replace("XX", "xx")


class MachineOptions(Options):
    machine: Annotated[
        str,
        Option(
            _parse_machine,
            "z15 (the default), z14, z16, z17, z14-zr1, z15-t02, z16-a02, z17-9176 or z9. A type "
            "(3932) or a LinuxONE's name does too, and a model (3931-712) also sets --capacity "
            "and --cps.",
            "NAME",
        ),
    ] = DEFAULT_MACHINE
    capacity: Annotated[
        str,
        Option(
            _parse_capacity,
            "CP speed: 7xx (the default) to 4xx, or Zxx to Axx on a small machine. A model (712, "
            "T04) also sets --cps.",
            "SETTING",
        ),
    ] = UNSETTLED
    target_utilization: Annotated[
        Numbers,
        Option(
            TARGET,
            "The most that CPs and cards should be busy (default: 70%).",
            "SHARE",
            vector=True,
        ),
    ] = 0.7
    cp_target: Annotated[
        Numbers | None,
        Option(TARGET, "A separate target for processors, such as 90%.", "SHARE", vector=True),
    ] = None
    spares: Annotated[
        Numbers,
        Option(count(0, 1000), "Spare cards for each mode in use (default: 1).", "N", vector=True),
    ] = 1
    card_rule: Annotated[
        str,
        Option(
            Choice(["auto", "throughput", "rmf"]),
            "auto (the default: by throughput, plus one accelerator if RMF would show 100), "
            "throughput or rmf.",
            "RULE",
        ),
    ] = "auto"
    current_msu: Annotated[
        Numbers,
        Option(
            AMOUNT,
            "What the machine uses today, in MSU (default: 0), or a table of that over time.",
            "MSU",
            vector=True,
        ),
    ] = 0.0
    current_ifls: Annotated[
        Numbers,
        Option(
            AMOUNT,
            "IFLs kept busy today (default: 0), or a table of that over time.",
            "IFLS",
            vector=True,
        ),
    ] = 0.0
    current_growth: Annotated[
        float,
        Option(YEARLY, "Yearly growth of today's load and of the baseline, like 5%.", "SHARE"),
    ] = 0.0
    smt: Annotated[
        float,
        Option(
            Bounded(parse_number, 0.5, 2, "a factor from 0.5 to 2, such as 1.3"),
            "An IFL's or a zIIP's throughput with two threads, over one (default: 1).",
            "FACTOR",
        ),
    ] = 1.0
    hypervisor: Annotated[
        str,
        Option(
            Choice(["lpar", "zvm", "kvm"]), "Under Linux: lpar (the default), zvm or kvm.", "NAME"
        ),
    ] = "lpar"
    msu_price: Annotated[
        float | None, Option(AMOUNT, "Your price for one more MSU of the monthly peak.", "PRICE")
    ] = None
    msu_hour_price: Annotated[
        float | None, Option(AMOUNT, "Your price for one MSU-hour.", "PRICE")
    ] = None
    cps: Annotated[
        int | None, Option(count(1, 10_000), "The CPs, IFLs or zIIPs that the machine has.", "N")
    ] = None
    accelerators: Annotated[
        int | None,
        Option(
            CARD_COUNT,
            "The accelerators that it has. Once a card count is given, other modes have none.",
            "N",
        ),
    ] = None
    coprocessors: Annotated[
        int | None, Option(CARD_COUNT, "The coprocessors that it has.", "N")
    ] = None
    ep11_cards: Annotated[int | None, Option(CARD_COUNT, "The EP11 cards that it has.", "N")] = None
    features: Annotated[
        tuple[str, ...] | None,
        Option(
            _parse_features,
            "The features that it has, in place of card counts: accelerator+coprocessor,ep11.",
            "MODES",
            takes_list=True,
        ),
    ] = None
    profile: Annotated[
        str | None,
        Option(file_name, "Prefer your own measurements, from `zcap fit`, to IBM's.", "FILE"),
    ] = None
    baseline: Annotated[
        tuple[str, ...] | None,
        Option(
            file_names,
            "Today's cards and their load: RMF, SMF, zcryptstats or lszcrypt output.",
            "FILE",
            takes_list=True,
        ),
    ] = None
    cpc: Annotated[
        str | None, Option(str, "The machine to take from a baseline that holds several.", "NAME")
    ] = None
    encoding: Annotated[str | None, Option(parse_encoding, ENCODING_HELP, "NAME")] = None
    failover_to: Annotated[
        str | None,
        Option(parse_text, "The machine that takes this one's work.", "TEXT", is_flag=False),
    ] = None
    cbu: Annotated[
        bool,
        Option(
            parse_flag, "Capacity Backup covers its processors in a takeover.", None, is_flag=False
        ),
    ] = False
    other_domains: Annotated[
        int, Option(count(0, 10_000), "Card domains that other LPARs hold.", "N", is_flag=False)
    ] = 0

    @property
    def facts(self) -> Machine:
        return machine(identify(self.machine, for_cps=False).machine)

    @property
    def processor_target(self) -> Numbers:
        return self.target_utilization if self.cp_target is None else self.cp_target

    def cards_given(self) -> dict[str, int]:
        """Return the cards that it has, by mode, as far as they are given."""
        if self.features is not None:
            return dict.fromkeys(CARD_MODES, 0) | Counter(
                "+".join(self.features).split("+") if self.features else ()
            )
        counts = {mode: getattr(self, name) for mode, name in CARD_COUNT_OPTIONS.items()}
        return {mode: number for mode, number in counts.items() if number is not None}

    def named(self, engine: str) -> Self:
        """Split a model into machine, capacity and CPs. `engine` is the main kind of processor."""
        model = identify(self.machine, for_cps=engine == "cp")
        try:
            level = at_capacity(model.machine, self.capacity) if self.capacity else model
        except InputError as error:
            raise refusal("capacity", "$capacity: {}", str(error)) from None
        # A model counts CPs, and says nothing of other processors.
        cps = (model.cps or level.cps) if engine == "cp" else None
        refuse(
            (
                model.cps
                and (level.capacity != model.capacity or level.cps not in (None, model.cps)),
                "capacity",
                f"$capacity {self.capacity} is not that of $machine {self.machine}; leave it out, "
                f"or use $machine {model.machine}.",
            ),
            (
                cps and self.cps not in (None, cps),
                "cps",
                f"$cps {self.cps} is not the {cps} of the model that is named; leave it out, or "
                f"use $machine {model.machine} with $capacity {level.capacity}.",
            ),
        )
        capacity = level.capacity or machine(model.machine).full_speed
        return self.changed(machine=model.machine, capacity=capacity, cps=self.cps or cps)

    def implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return what has to change along with `changes`, on a machine that is `named`."""
        implied: dict[str, Any] = {}
        if "features" in changes:
            implied |= dict.fromkeys(CARD_COUNT_OPTIONS.values())
        elif self.features is not None and changes.keys() & CARD_COUNT_OPTIONS.values():
            counts = {CARD_COUNT_OPTIONS[mode]: n for mode, n in self.cards_given().items()}
            implied |= counts | {"features": None}
        if changes.keys() & {"machine", "capacity", "cps"}:
            # A level and a count of processors belong to one machine at one speed.
            other = changes.get("machine", self.machine) != self.machine
            slower_or_faster = other or changes.get("capacity", self.capacity) != self.capacity
            implied |= {
                "machine": self.machine,
                "capacity": None if other else self.capacity,
                "cps": None if slower_or_faster else self.cps,
            }
        return implied

    def check(self, engine: str) -> None:
        """Refuse what a machine that is `named` cannot have."""
        table, cards = ratings(self.machine, self.capacity, engine), self.cards_given()
        refuse(
            (
                table.msu is None and not self.is_default("current_msu"),
                "current_msu",
                f"$current_msu does not apply, as {self.machine} has no MSU rating; leave it out.",
            ),
            (
                (self.cps or 0) > table.most,
                "cps",
                f"$cps {self.cps} is more than a {self.machine} {table.capacity} takes; give at "
                f"most {table.most}.",
            ),
            (
                self.cpc is not None and self.baseline is None,
                "cpc",
                "$cpc picks a machine in a $baseline; give one, or leave it out.",
            ),
            (
                table.machine.adapters_per_feature == 1 and "+" in "".join(self.features or ()),
                "features",
                f"$features of a {self.machine} hold one adapter each; list them apart.",
            ),
            *(
                (
                    getattr(self, name) not in (None, cards.get(mode)),
                    name,
                    f"${name} is not the {cards.get(mode)} that $features hold; leave it out.",
                )
                for mode, name in CARD_COUNT_OPTIONS.items()
            ),
        )
