import pytest
from collect.emulation import Z16_SYSINFO, write_files

from zcap.collect._machine import read_machine

GUESTS = """
VM00 Name:            INNER
VM00 Control Program: KVM/Linux

VM01 Name:            OUTER
VM01 Control Program: z/VM    7.3.0
"""


@pytest.fixture
def machine(tmp_path):
    def read(sysinfo=Z16_SYSINFO, **files):
        paths = {"cpuinfo": "proc/cpuinfo", "smt": "sys/devices/system/cpu/smt/active"}
        write_files(tmp_path, {"proc/sysinfo": sysinfo} | {paths[k]: files[k] for k in files})
        return read_machine(tmp_path)

    return read


def test_a_machine_with_only_ifls(machine):
    found = machine()
    assert (found.name, found.type, found.model, found.msu) == ("z16", "3931", "400", 0)
    assert (found.cp_capability, found.ifl_capability) == (2800, 380)
    assert (found.hypervisor, found.smt, found.emulator) == ("LPAR", 2, None)


def test_capacity_in_use_not_the_permanent_one(machine):
    capacity = "721              00002144\nModel Perm. Capacity: 615              00001084"
    found = machine(Z16_SYSINFO.replace("400              00000000", capacity))
    assert (found.model, found.msu) == ("721", 2144)


def test_nested_guests_report_the_partitions_threads(machine):
    found = machine(Z16_SYSINFO + GUESTS, smt=0)
    assert (found.hypervisor, found.smt) == ("KVM/Linux on z/VM 7.3.0", 2)


def test_second_threads_that_linux_has_turned_off(machine):
    assert machine(smt=0).smt == 1


def test_a_type_gives_its_generation_and_an_unknown_one_keeps_its_number(machine):
    # The machine_type column tells a small machine from a large.
    names = {"2964": "z13", "3907": "z14", "8561": "z15", "8562": "z15", "9176": "z17"}
    for number, name in (names | {"9999": "9999"}).items():
        assert machine(Z16_SYSINFO.replace("3931", number)).name == name


@pytest.mark.parametrize(
    ("sysinfo", "files", "expected"),
    [
        ("", {}, "qemu-user"),
        (Z16_SYSINFO.replace("IBM", "QEMU"), {}, "QEMU"),
        (Z16_SYSINFO.replace("IBM", "HRC"), {}, "HRC"),
        (Z16_SYSINFO.replace("3931", "1090"), {}, "zPDT"),
        (Z16_SYSINFO, {"cpuinfo": "vendor_id : GenuineIntel"}, "another processor"),
    ],
)
def test_emulators(machine, sysinfo, files, expected):
    assert expected in machine(sysinfo, **files).emulator


def test_a_capability_in_floating_point_form(machine):
    found = machine(Z16_SYSINFO.replace("380", str(0x43BE4000)))  # IEEE 754 for 380.5
    assert (found.cp_capability, found.ifl_capability) == (2800, 380.5)
