"""Displays, CPU reports and records, card lists and inventories. All here are made up."""

import json
import re
from datetime import timedelta

import made_up_rmf
import made_up_usage as made
import pytest
from made_up_usage import TEN, codes, cpu, cpu_report, display, found
from places import ROOT

import zcap

LATER = TEN + timedelta(minutes=15)
CASES = ROOT / "tests" / "fixtures" / "machines"
PARTITIONS, SYSINFO = (
    (CASES / name).read_text("utf-8") for name in ("rmf-partition-data.txt", "proc-sysinfo.txt")
)
LSCPU = """\
Architecture:          s390x
CPU(s):                12
  On-line CPU(s) list: 0-5,8,9
Vendor ID:             IBM/S390
  Machine type:        3931
  Thread(s) per core:  2
Hypervisor:            PR/SM
Hypervisor vendor:     IBM
"""
LSZCRYPT = """\
CARD.DOM TYPE  MODE        STATUS     REQUESTS
----------------------------------------------
00       CEX8A Accelerator online         1200
00.0007  CEX8A Accelerator online         1200
0a       CEX8C CCA-Coproc  online          300
0a.0007  CEX8C CCA-Coproc  online          300
0b       CEX8C CCA-Coproc  deconfig          -
"""


def machine(tmp_path, *contents):
    (only,) = found(tmp_path, *contents).machines
    return only


def test_a_display_gives_the_capacity_model_and_nothing_else(tmp_path):
    indented = "".join(f"{'':40}{line}" for line in display("3932-T04").splitlines(True))
    assert machine(tmp_path, indented) == {
        "name": "CPC1",
        "machine": "3932-T04",
        "current_msu": None,
        "accelerators": None,
        "coprocessors": None,
        "ep11_cards": None,
        "cps": None,
        "hypervisor": None,
        "systems": [],
        "assumed": ["current_msu", "key_mode"],
    }


def test_a_cpu_report_gives_the_lpars_msu_at_its_peak(tmp_path):
    result = found(tmp_path, cpu_report([40, 10]) + cpu_report([90, 70, 40], LATER))
    assert result.machines[0]["current_msu"] == pytest.approx(914 * 2 / 4)  # no zIIP counts
    assert "current_msu" in result.machines[0]["assumed"]


def test_lpars_add_up_within_one_interval_and_a_repeat_does_not(tmp_path):
    first, second = cpu_report([50, 50]), cpu_report([50], system="PRD2")
    later = cpu_report([60], LATER, system="PRD2")
    assert machine(tmp_path, first, second, first)["current_msu"] == 914 * 1.5 / 4
    # An LPAR with no report for some time counts at its peak then.
    assert machine(tmp_path, first, second + later)["current_msu"] == 914 * 1.6 / 4


def test_a_report_with_carriage_control(tmp_path):
    report = "".join(f"0{line}" for line in cpu_report([60, 40]).splitlines(True))
    assert machine(tmp_path, report)["current_msu"] == 914 / 4


def test_a_model_past_99_cps_has_a_letter(tmp_path):
    report = cpu_report([51], model="8561-7A2", msu=14_000)
    assert machine(tmp_path, report)["current_msu"] == pytest.approx(14_000 * 0.51 / 102)


def test_a_damaged_row_gives_no_msu(tmp_path):
    result = found(tmp_path, cpu_report([40, 10]).replace("40.00", "4?.00"))
    assert (result.machines[0]["machine"], result.machines[0]["current_msu"]) == ("8561-704", None)
    assert "damaged" in codes(result)


def test_one_text_may_hold_a_display_and_both_reports(tmp_path):
    cards = made_up_rmf.report("PRD1", TEN, {(0, "CEX7C"): (10, 1)})
    only = machine(tmp_path, display() + cpu_report([100]) + cards)
    assert (only["name"], only["current_msu"], only["coprocessors"]) == ("CPC1", 914 / 4, 1)


def test_cpu_records_give_every_lpars_msu_once(tmp_path):
    lpars = {
        "PRD1": [("CP", 0.7), ("CP", 0.6), ("IIP", 0.9)],
        "PRD2": [("CP", 1, 0.4)],  # dedicated
        "PHYSICAL": [("CP", 0.1)],
    }
    records = [cpu(lpars), cpu(lpars), cpu(lpars, system="PRD2"), cpu({"PRD1": [("CP", 1)]}, LATER)]
    result = found(tmp_path, records)
    (only,) = result.machines
    assert only["machine"] == "8561-704"
    assert only["current_msu"] == pytest.approx(914 * 2 / 4, rel=1e-3)
    assert "current_msu" not in only["assumed"]
    assert "unverified_format" in codes(result)


def test_the_pieces_of_a_split_record_add_up(tmp_path):
    pieces = [cpu({"PRD1": [("CP", 0.7)]}), cpu({"PRD2": [("CP", 0.3)]})]
    assert machine(tmp_path, pieces)["current_msu"] == pytest.approx(914 / 4, rel=1e-3)


def test_with_no_partition_data_the_lpars_average_is_taken(tmp_path):
    result = found(tmp_path, [cpu({}, average=123)])
    assert result.machines[0]["current_msu"] == 123
    assert "current_msu" in result.machines[0]["assumed"]


@pytest.mark.parametrize(
    ("reason", "record"),
    [
        ("ratings of the machine disagree", cpu({"PRD1": [("CP", 0.5)]}, adjustment=999)),
        ("more CPs are busy", cpu({"PRD1": [("CP", 4096)]})),
    ],
    ids=["ratings", "units"],
)
def test_an_implausible_cpu_record_gives_no_msu(tmp_path, reason, record):
    result = found(tmp_path, [record])
    assert result.machines[0]["current_msu"] is None
    assert any(reason in warning.message for warning in result.warnings)


def test_lszcrypt_gives_cards_and_no_baseline(tmp_path):
    result = found(tmp_path, LSZCRYPT)
    assert [result.machines[0][key] for key in ("accelerators", "coprocessors")] == [1, 1]
    result.save(tmp_path / "site.toml")
    assert "\nbaseline" not in (tmp_path / "site.toml").read_text("utf-8")
    assert "baseline" in result.machines[0]["assumed"]  # they are not known to be idle


@pytest.mark.parametrize("shape", ["json", "csv", "table"])
def test_an_inventory_in_each_shape(tmp_path, shape):
    from zcap.collect import _cards, _machine, _reports

    (tmp_path / "proc").mkdir()
    sysinfo = "Manufacturer: IBM\nType: 3931\nModel Capacity: 712 00002625\n"
    (tmp_path / "proc/sysinfo").write_text(sysinfo, "utf-8")
    for number, (kind, online) in enumerate([("CEX8A", 1), ("CEX8P", 1), ("CEX8C", 0)]):
        (folder := tmp_path / f"sys/bus/ap/devices/card{number:02x}").mkdir(parents=True)
        (folder / "type").write_text(kind, "utf-8")
        (folder / "online").write_text(str(online), "utf-8")
    cards = _cards.Cards(str(tmp_path / "no-device"), tmp_path)
    inventory = _reports.inventory(_machine.read_machine(tmp_path), cards).render(shape)
    assert "card 2: it is not online" in str(found(tmp_path, inventory).warnings)
    pasted = {"json": f"```\n{inventory}```", "csv": inventory.upper().replace(",", ";")}
    only = machine(tmp_path, pasted.get(shape, inventory), LSZCRYPT.replace("0a", "05"))
    counts = [only[key] for key in ("accelerators", "coprocessors", "ep11_cards")]
    assert (only["machine"], counts) == ("3931-712", [1, 1, 1])


def test_a_damaged_inventory_is_named(tmp_path, cli):
    (tmp_path / "cut.json").write_text(json.dumps({"machine": {}, "bus": {}})[:-1], "utf-8")
    assert "is a damaged inventory" in cli("discover", tmp_path / "cut.json").err


def test_systems_go_to_their_machines_by_serial_number(tmp_path):
    records = [
        cpu({"A": [("CP", 0.5)]}),
        cpu({"B": [("CP", 0.5)]}, system="PRD2", serial="777"),
        *(made.summary(system=system) for system in ("PRD1", "PRD2", "PRD3")),
    ]
    result = found(tmp_path, records, display(serial="777", cpc="EAST", lpar="B"))
    assert [(w["cpc"], w["lpar"]) for w in result.workloads] == [
        ("PRD1", "PRD1"),
        ("EAST", "PRD2"),
        ("PRD3", "PRD3"),
    ]
    assert ["machine" in m["assumed"] for m in result.machines] == [False, False, True]


def test_systems_that_no_file_places_are_assumed_on_the_only_machine(tmp_path):
    result = found(tmp_path, [made.summary(system=s) for s in ("PRD1", "SYSB")], display())
    assert [workload["cpc"] for workload in result.workloads] == ["CPC1", "CPC1"]
    assert ["cpc" in workload["assumed"] for workload in result.workloads] == [False, True]


def test_the_latest_model_is_taken(tmp_path):
    result = found(tmp_path, cpu_report([1], LATER, model="8561-705"), cpu_report([1]))
    assert result.machines[0]["machine"] == "8561-705"


def test_work_follows_its_system_to_the_machine_that_replaced_another(tmp_path):
    week_on = TEN + timedelta(days=7)
    records = [
        cpu({"PRD1": [("CP", 1)] * 4}),
        made.summary(connections=1800),
        cpu({"PRD1": [("CP", 1)]}, week_on, model="3931-704", serial="999", msu=1000),
        made.summary(start=week_on),
    ]
    result = found(tmp_path, records)
    (only,) = result.machines
    assert (only["machine"], only["current_msu"]) == ("3931-704", pytest.approx(250, rel=1e-3))
    assert [(w["cpc"], w["rate"]) for w in result.workloads] == [(only["name"], 2)]
    assert "machine_assumed" in codes(result)


@pytest.mark.parametrize(
    "text",
    [
        PARTITIONS,
        PARTITIONS.replace("SYSTEM ID", "System ID").replace("TOTAL", "Total"),
        PARTITIONS.replace("PRDB      A   500", "PRDB      A N DED"),
        PARTITIONS + "PRDA  A  400  0  99  NO  0.0  2  IIP  00.30.00.000  00.30.00.000\n",
        "".join(f"0{line}" for line in PARTITIONS.splitlines(True)),
    ],
    ids=["plain", "mixed case", "boost and dedicated", "zIIPs", "carriage control"],
)
def test_the_partition_data_report_gives_every_lpars_msu(tmp_path, text):
    only = machine(tmp_path, text)
    assert (only["machine"], only["current_msu"]) == ("8561-708", 422 + 506 + 84)
    assert "current_msu" not in only["assumed"]


@pytest.mark.parametrize(
    "text", [PARTITIONS.partition("TSTA")[0], PARTITIONS.replace("506", "5?6")]
)
def test_a_broken_partition_data_report_leaves_the_lpars_own_msu(tmp_path, text):
    result = found(tmp_path, text)
    assert result.machines[0]["current_msu"] == 1687 * 2 / 8
    assert "current_msu" in result.machines[0]["assumed"]
    assert "damaged" in codes(result)


@pytest.mark.parametrize("name", ["rmf-cpu-mixed-case.txt", "rmf-cpu-second-piece-cut.txt"])
def test_a_cpu_report_as_it_is_pasted(name):
    result = zcap.discover(CASES / name)
    assert [(m["machine"], m["current_msu"]) for m in result.machines] == [("8561-708", 421.75)]
    assert "Linux" not in str(result)


def linux(tmp_path, *contents):
    only = machine(tmp_path, *contents)
    return only["machine"], only["cps"], only["hypervisor"]


def test_sysinfo_gives_the_machine_and_the_guests_ifls(tmp_path):
    assert linux(tmp_path, SYSINFO) == ("3931-LA1", 2, "zvm")
    assert linux(tmp_path, SYSINFO.partition("VM00")[0]) == ("3931-LA1", 6, "lpar")


def test_guests_add_up_once_each_and_to_no_more_than_their_lpar(tmp_path):
    guests = [SYSINFO.replace("WEB01", f"WEB0{n}") for n in (1, 1, 2, 3, 4)]
    assert linux(tmp_path, *guests[:3])[1] == 4
    assert linux(tmp_path, "\n".join(guests))[1] == 6


def test_lscpu_gives_the_cores_that_are_online_unless_sysinfo_does(tmp_path):
    assert linux(tmp_path, LSCPU) == ("3931", 4, "lpar")
    assert linux(tmp_path, LSCPU, SYSINFO) == ("3931-LA1", 2, "zvm")


def test_a_log_and_sysinfo_make_a_site_that_says_nothing_of_zos(tmp_path):
    log = [made.log_line("nginx", TEN + timedelta(seconds=n), n, 1) for n in range(9)]
    result = found(tmp_path, log, SYSINFO + "\n" + LSZCRYPT)
    assert [(m["name"], m["accelerators"]) for m in result.machines] == [("LNXA", 1)]
    assert "cpc" not in result.workloads[0]["assumed"]
    result.save(path := tmp_path / "site.toml")
    assert not re.search("ICSF|RMF|SMF|MSU|zERT", str(result) + path.read_text("utf-8"))
    installed = zcap.plan(path).to_dict()["orders"][0]["installed"]
    assert (installed["ifls"], installed["accelerators"]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("CHANNEL(HUB.TO.BRANCH)  CHLTYPE(SDR)\nBYTSSENT(737280000)\n", "CHSTATUS.*SMF 116-10"),
        ("Name: HAProxy\nCumSslConns: 1800000\n", "HAProxy's `show info`"),
    ],
)
def test_a_status_display_is_named(tmp_path, text, advice):
    with pytest.raises(zcap.InputError, match=advice):
        found(tmp_path, text)
