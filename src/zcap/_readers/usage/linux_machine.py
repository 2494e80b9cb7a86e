"""What a Linux says of its machine: /proc/sysinfo, lscpu and lszcrypt, which one text may mix."""

import re

from zcap._catalog.activity import Activity
from zcap._discovery import records as r
from zcap._operations import CARD_MODES
from zcap._readers.activity.delimited import pasted_lines
from zcap._readers.activity.linux import listed_cards
from zcap._readers.source import Source

_FIELD = re.compile(r"\W*(\w[^:]{0,40}):\s*(\S.*)")
_HYPERVISORS = {"z/vm": "zvm", "kvm": "kvm", "pr/sm": "lpar"}

Fields = dict[str, list[str]]  # the words after each label


def read_linux_machine(source: Source, activity: Activity, records: r.Records) -> None:
    """Read each listing in a text. A second `Manufacturer:` starts another system's."""
    number, listings = len(activity.files) - 1, [Fields()]
    for _, line in pasted_lines(source):
        if field := _FIELD.match(line):
            label = " ".join(field[1].lower().split())
            if label == "manufacturer" and label in listings[-1]:
                listings.append({})
            listings[-1][label] = field[2].split()
    cards = _cards(source, activity)
    for fields in listings:
        sighting = _sysinfo(fields, number) or _lscpu(fields, number)
        if sighting:
            activity.found(sighting.source)
            records.add_sighting(sighting)
    if r.LSZCRYPT in source.file.kinds:
        records.add_sighting(r.Sighting(r.LSZCRYPT, number, cards=cards))
    source.file.holds = "a Linux listing with no IBM Z machine type or card in it"


def _word(fields: Fields, label: str, place: int = 0) -> str:
    return fields.get(label, [""])[place]


def _count(fields: Fields, label: str) -> int:
    return int(word) if re.fullmatch("[0-9]{1,4}", word := _word(fields, label)) else 0


def _hypervisor(words: str) -> str | None:
    return next((name for mark, name in _HYPERVISORS.items() if mark in words.lower()), None)


def _sysinfo(fields: Fields, file: int) -> r.Sighting | None:
    if not re.fullmatch("[0-9]{4}", machine_type := _word(fields, "type")):
        return None
    # `Model:` has the capacity model, and then the hardware's, which for LinuxONE has an L.
    hardware = _word(fields, "model", -1)
    model = (
        hardware if "L" in hardware else _word(fields, "model capacity") or _word(fields, "model")
    )
    # VM00 is this Linux. Any further level is a hypervisor's own guest.
    guests = [_count(fields, f"vm{level:02} cpus configured") for level in range(8)]
    lpar_cores = _count(fields, "lpar cpus configured")
    in_a_guest = any(label.startswith("vm00") for label in fields)
    return r.Sighting(
        r.SYSINFO,
        file,
        f"{machine_type}-{model}" if re.fullmatch(r"\w{3}", model, re.ASCII) else machine_type,
        serial=_word(fields, "sequence code").lstrip("0") or None,
        lpars=tuple(fields.get("lpar name", [])[:1]),
        cores=min(filter(None, [*guests, lpar_cores]), default=0),
        lpar_cores=lpar_cores,
        guest=_word(fields, "vm00 extended name") or _word(fields, "vm00 name") or None,
        hypervisor=_hypervisor(_word(fields, "vm00 control program")) if in_a_guest else "lpar",
    )


def _lscpu(fields: Fields, file: int) -> r.Sighting | None:
    if not re.fullmatch("[0-9]{4}", machine_type := _word(fields, "machine type")):
        return None
    threads = _count(fields, "cpu(s)")
    online = re.findall(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", _word(fields, "on-line cpu(s) list"))
    threads = sum(abs(int(last or first) - int(first)) + 1 for first, last in online) or threads
    return r.Sighting(
        r.LSCPU,
        file,
        machine_type,
        cores=threads // (_count(fields, "thread(s) per core") or 1),
        hypervisor=_hypervisor(_word(fields, "hypervisor vendor") + _word(fields, "hypervisor")),
    )


def _cards(source: Source, activity: Activity) -> tuple[tuple[int, str], ...]:
    """Read lszcrypt's cards. It has no load, so it is no baseline."""
    cards = []
    for card in listed_cards(source):
        activity.found(r.LSZCRYPT)
        if card.status != "online" or card.mode < 0:
            state = "of an unknown mode" if card.status == "online" else card.status
            activity.damaged(card.line, f"card {card.card} is {state}, so it is left out.")
        else:
            cards.append((card.card, CARD_MODES[card.mode]))
    return tuple(cards)
