"""What machine this is, from /proc/sysinfo, and whether it is a real one."""

import os
import platform
import re
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from zcap._errors import InputError
from zcap._files import data_rows

_ZPDT_TYPES = ("1090", "1091")


@dataclass(frozen=True)
class Machine:
    """What is not reported is None."""

    name: str | None  # z15; the bare type if it is not known
    type: str | None  # 8561
    model: str | None  # the capacity identifier, such as 703
    msu: int | None
    cp_capability: float | None  # lower is faster
    ifl_capability: float | None
    speed_pct: int | None  # under 100 while the machine is slowed, as for cooling
    hypervisor: str | None  # innermost first
    smt: int | None  # threads on each core
    cpus: int  # that this process may use
    emulator: str | None  # why this cannot be real hardware


def read_text(path: Path) -> str | None:
    """Read a file of /proc or /sys, any of which may be missing or refuse to be read."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return None


def read_machine(root: Path = Path("/")) -> Machine:
    sysinfo = read_text(root / "proc/sysinfo") or ""
    pairs = (line.partition(":") for line in sysinfo.splitlines())
    facts = {name.strip(): " ".join(value.split()) for name, _, value in pairs}

    def number(name: str, word: int = 0) -> float | None:
        try:
            return float(facts.get(name, "").split()[word])
        except (IndexError, ValueError):
            return None

    def capability(name: str) -> float | None:
        # A value with any of its top nine bits set is a 32-bit float, printed as an integer.
        value = number(name)
        if value and 2**23 <= value < 2**31:
            return round(float(struct.unpack(">f", int(value).to_bytes(4, "big"))[0]), 2)
        return value

    machine_type = facts.get("Type") or None
    hosts = [facts[key] for key in sorted(facts) if re.fullmatch(r"VM\d\d Control Program", key)]
    in_lpar = "LPAR Number" in facts
    smt = int(number("LPAR CPUs PS-MTID") or 0) + 1 if in_lpar else None
    if smt and not hosts and read_text(root / "sys/devices/system/cpu/smt/active") == "0":
        smt = 1  # the partition allows two threads, but Linux has the second one offline
    msu = number("Model Capacity", 1)
    return Machine(
        name=_generation(machine_type),
        type=machine_type,
        model=facts.get("Model Capacity", "").partition(" ")[0] or None,
        msu=None if msu is None else int(msu),
        cp_capability=capability("Capability"),
        ifl_capability=capability("Secondary Capability") or capability("Capability"),
        speed_pct=int(number("Capacity Adj. Ind.") or 0) or None,
        hypervisor=" on ".join(hosts) or ("LPAR" if in_lpar else None),
        smt=smt,
        cpus=len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1,
        emulator=_emulator(facts, read_text(root / "proc/cpuinfo")),
    )


def _generation(machine_type: str | None) -> str | None:
    """Return z15 for both 8561 and 8562, or the type itself if it is not known."""
    for row in data_rows("machines.csv"):
        if (row["fact"], row["value"]) == ("machine_type", machine_type):
            return row["machine"].partition("-")[0]
    return machine_type


def _emulator(facts: dict[str, str], cpuinfo: str | None) -> str | None:
    if "Type" not in facts:
        return "/proc/sysinfo names no machine, as under qemu-user"
    if facts.get("Manufacturer") != "IBM":
        return f"the manufacturer is {facts.get('Manufacturer') or 'not given'}"
    if facts["Type"] in _ZPDT_TYPES:
        return f"machine type {facts['Type']} is zPDT"
    if cpuinfo is not None and "IBM/S390" not in cpuinfo:
        return "/proc/cpuinfo describes another processor"
    return None


def kernel_in_fips_mode() -> bool:
    return read_text(Path("/proc/sys/crypto/fips_enabled")) == "1"


def require_ibm_z(allow_emulated: bool, any_linux: bool = False) -> Machine:
    """Describe this machine, or say why nothing can be measured on it.

    With `any_linux`, another architecture counts as an emulator.
    """
    may_try = any_linux and platform.system() == "Linux"
    is_z = (platform.system(), platform.machine()) == ("Linux", "s390x")
    if not is_z and not (may_try and allow_emulated):
        raise InputError(
            f"collect needs Linux on IBM Z (s390x), and this is {platform.system()} on "
            f"{platform.machine()}; run it there and bring the CSV file here for `zcap fit`"
            + ", or add --allow-emulated to try it here and get rows that no plan takes" * may_try
            + "."
        )
    machine = read_machine()
    if machine.emulator and not allow_emulated:
        raise InputError(
            f"This machine is emulated ({machine.emulator}), so its timings say nothing of IBM Z; "
            "run on real hardware, or add --allow-emulated to get rows that are marked as emulated."
        )
    return machine
