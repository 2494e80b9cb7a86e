"""What-ifs for a whole site. Expected figures are worked by hand from IBM's papers.

On a z15 a full RSA handshake takes 164.4 us of CP. ECDHE adds 26% and TLS 1.3 another 16%. A CP of
the measured 4-way is 7,467 / 4 PCI, and an 8561-708 is 13,980 PCI or 1,687 MSU.
"""

import csv
import io
import json
import pickle

import pytest
from places import EXAMPLES
from pytest import approx

import zcap

HANDSHAKE_US = 4 * 0.5532e6 / 13_456
MSU_PER_CP = 7467 / 4 / 13_980 * 1687
TLS_13 = {"protocol": "1.3"}
MIXED = """
machine = "8561-708"
current_msu = 800
[[workloads]]
name = "web"
workload = "tls"
existing = true
rate = 2000
protocol = "1.2"
cipher = "009D"
[[workloads]]
name = "api"
workload = "tls"
rate = 10
cipher = "1302"
key_type = "ecc"
[[workloads]]
name = "orders"
workload = "mq-ams"
rate = 10
"""
WEB = '[[workloads]]\nname = "web"\nworkload = "tls"\nrate = 2000\n'


@pytest.fixture
def write(tmp_path):
    def site(text=MIXED):
        (tmp_path / "site.toml").write_text(text, encoding="utf-8")
        return tmp_path / "site.toml"

    return site


@pytest.fixture
def case(write):
    return lambda changes, text=MIXED: zcap.compare(write(text), changes).cases[1]


def left(case):
    return {(each.workload, each.option): each.refused for each in case.untouched}


def test_an_existing_workload_adds_only_its_change(case):
    later = case(TLS_13)
    (machine,) = later.machines
    added = 2000 * HANDSHAKE_US / 1e6 * (1.26 * 1.16 - 1) * MSU_PER_CP
    assert (machine.today.model, machine.difference["cps"]) == ("8561-706", 0)
    assert machine.difference["msu_used"] == approx(added)
    assert machine.difference["msu_used_low"] < added < machine.difference["msu_used_high"]
    (web,) = later.touched
    assert (web.workload, web.before["key_exchange"], web.after["key_exchange"]) == (
        "web",
        "rsa",
        "ecdhe",
    )
    assert left(later) == {("api", "protocol"): False, ("orders", "protocol"): False}


def test_a_case_is_the_plan_of_the_edited_file(write):
    compared = zcap.compare(write(WEB + 'cipher = "C02B"\n'), {**TLS_13, "machine": "z17"})
    edited = zcap.plan(write(WEB + 'cipher = "1301"\nkey_type = "ecc"\nmachine = "z17"\n'))
    assert compared.cases[1].plan.to_dict() == edited.to_dict()


def test_a_key_size_leaves_the_other_kind_of_certificate_alone(case):
    later = case({"key_bits": 4096})
    assert [each.workload for each in later.touched] == ["web", "orders"]
    (api,) = later.untouched
    assert (api.workload, api.refused, "ECC" in api.reason) == ("api", False, True)
    assert [each.workload for each in case({"key_bits": 384}).touched] == ["api"]


def test_a_workload_takes_those_of_the_changes_that_it_can(write):
    compared = zcap.compare(write(), {"key_type": "ecc", "key_bits": 384, "rate": 20})
    later = compared.cases[1]
    after = {each.workload: each.after for each in later.touched}
    assert (after["web"]["key_bits"], after["api"]["key_bits"]) == (384, 384)
    assert after["orders"] == {"rate": 20}  # Privacy cannot encrypt with an ECC key
    assert left(later) == {("orders", "key_type"): True, ("orders", "key_bits"): True}
    assert "NOT APPLIED to orders" in " ".join(repr(compared).split("\n\n")[0].split())


def test_a_new_machine_keeps_todays_msu_and_cards_but_not_the_model(case):
    top = 'machine = "8561-612"\ncurrent_msu = 800\naccelerators = 2\n'
    later = case({"machine": "z17"}, top + WEB + "existing = true\n")
    (machine,) = later.machines
    # 800 / 0.7 is 1,143 MSU: past the 1,112 of a 9175-704.
    assert (machine.today.model, machine.today.msu_used) == ("9175-705", approx(800))
    assert later.touched[0].after == {"machine": "z17", "capacity": "7xx", "cps": None}
    assert later.plan.cards.accelerator.given == 2
    assert "MSU carry over one for one" in later.assumptions[0]


def test_a_machine_that_cannot_run_its_work_stays(case):
    later = case({"machine": "z9", "key_bits": 4096})
    assert later.machines[0].machine == "z15"
    (stays,) = (each for each in later.untouched if each.refused)
    assert (stays.workload, stays.option, "on z9" in stays.reason) == (None, "machine", True)
    assert [each.workload for each in later.touched] == ["web", "orders"]


def test_existing_work_ran_on_todays_cards_whatever_the_case_uses(case):
    text = "current_msu = 800\naccelerators = 2\n" + WEB.replace("2000", "100") + "existing = true"
    (machine,) = case({"card_mode": "none"}, text).machines
    # In software 4 CPs did 255 handshakes a second.
    busy = 100 * (4 / 255 - HANDSHAKE_US / 1e6)
    assert machine.today.model == "8561-708"
    assert machine.difference["msu_used"] == approx(busy * MSU_PER_CP)


def test_work_that_moves_to_ifls_leaves_todays_msu(case):
    text = "current_msu = 900\ncps = 8\n" + WEB + "existing = true"
    (machine,) = case({"platform": "linux"}, text).machines
    assert (machine.today.model, machine.today.ifls) == ("8561-706", 1)
    saved = 2000 * HANDSHAKE_US / 1e6 * MSU_PER_CP
    assert machine.difference["msu_used"] == approx(-saved)


def test_ifls_do_not_turn_into_cps(case):
    later = case({"platform": "zos"}, 'platform = "linux"\ncps = 4\n' + WEB)
    assert (later.touched[0].before, later.plan.cp.given) == ({"cps": 4}, None)
    # All of the work is new to an 8561-701, which is 2,055 PCI or 253 MSU.
    added = 2000 * HANDSHAKE_US / 1e6 * 7467 / 4 / 2055 * 253
    assert later.machines[0].difference["msu_used"] == approx(added, rel=0.001)


def test_replaced_work_stays_as_it_runs_today(case):
    new = WEB.replace("web", "new") + 'replaces = "web"\n'
    later = case(TLS_13, "current_msu = 800\n" + WEB + new)
    assert [each.workload for each in later.touched] == ["new"]
    # It takes an 8561-706, which is 10,822 PCI or 1,313 MSU.
    added = 2000 * HANDSHAKE_US / 1e6 * (1.26 * 1.16 - 1) * 7467 / 4 / 10_822 * 1313
    assert later.machines[0].today.msu_used == approx(800 + added)


def test_the_answer_sets_the_need_beside_what_is_installed(write):
    text = 'machine = "8561-708"\naccelerators = 2\nfailure_target = 0.7\n' + WEB
    compared = zcap.compare(write(text), {"key_bits": 4096})
    # 2,000 / (2,222 x 0.883) / 0.7 is 1.46 accelerators: 2, and a spare.
    assert "takes 1 more adapter" in " ".join(repr(compared).split())
    assert list(compared.to_frame().add_accelerators) == [0, 1]


def test_growth_brings_a_horizon(case):
    later = case({"growth": "100%"}, WEB)
    # 16,000 a second keep 2.63 CPs busy in year 3, which takes 4 within 70%.
    assert (later.plan.years, later.machines[0].with_failures.cps) == (3, 4)


def test_a_rate_past_the_storms_is_not_applied(case):
    assert left(case({"rate": 9000}, WEB + "storm_rate = 5000")) == {("web", "rate"): True}


def test_a_list_adds_a_case_for_each_value_and_one_value_holds_for_all(write):
    compared = zcap.compare(write(WEB), machine=["z16", "z17"], spares=0)
    assert [case.machines[0].machine for case in compared.cases] == ["z15", "z16", "z17"]
    assert [case.machines[0].today.accelerators for case in compared.cases] == [1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "nothing to compare"),
        (("--vs", "protocl=1.3"), "did you mean protocol?"),
        (("--vs", "protocol=1.4"), "protocol: '1.4' is unknown"),
        (("--vs", "rate=1.250"), "could be 1.25 or 1250"),
        (("--vs", "protocol"), "is not a list of changes"),
        (("--vs", "workload=tls"), "workload cannot change across a site"),
        (("--vs", "profile=none.csv"), "none.csv does not exist"),
        (("--vs", "fips=on,fips=off"), "gives fips twice"),
        (("--vs", "fips=on") * 12, "13 cases"),
    ],
)
def test_bad_changes_are_refused(cli, write, arguments, message):
    run = cli("compare", write(WEB), *arguments)
    assert (run.status, message in run.err) == (2, True), run.err


@pytest.mark.parametrize("vs", ["protocol=1.3", [{}], None, [{"protocol": None}]])
def test_python_says_what_vs_takes(write, vs):
    with pytest.raises(zcap.InputError, match=r"vs takes a dict|protocol"):
        zcap.compare(write(WEB), vs)


def test_every_form_of_the_result_agrees(cli, write):
    arguments = ["compare", write(), "--vs", "protocol=1.3"]
    compared = pickle.loads(pickle.dumps(zcap.compare(arguments[1], [TLS_13])))
    assert json.loads(json.dumps(compared.to_dict())) == cli(*arguments, "--format", "json").json
    assert repr(compared) + "\n" == cli(*arguments).out
    assert "34.2 MSU" in compared._repr_html_()
    rows = list(csv.DictReader(io.StringIO(cli(*arguments, "--format", "csv").out)))
    assert [(row["changes"], row["touched"]) for row in rows] == [("", ""), ("protocol=1.3", "web")]
    assert list(compared.to_frame().columns) == list(rows[0])
    assert set(compared.to_frame("touched").option) == {"protocol", "key_exchange", "cipher"}
    assert list(compared.to_frame("untouched").workload) == ["api", "orders"]


def test_a_site_of_two_machines_makes_a_page_with_charts(cli, tmp_path):
    page = tmp_path / "what-ifs.html"
    cli("compare", EXAMPLES / "site.csv", "--vs", "protocol=1.3", "--output", page)
    text = page.read_text(encoding="utf-8")
    assert all(words in text for words in ("EAST", "WEST", "protocol=1.3", "<figure"))


def test_one_workload_takes_what_is_implied_only_where_it_was_refused():
    options = {"rate": 100, "cipher": "C02C"}
    compared = zcap.compare("tls", [TLS_13, {"key_bits": 4096}], **options)
    _, later, longer = pickle.loads(pickle.dumps(compared)).cases
    assert later.implied == {"cipher": "TLS_AES_256_GCM_SHA384"}
    assert later.plan.inputs["key_type"] == "ecc"
    assert longer.refused.startswith("key_bits 4096 has no data for an ECC key")
    assert "brings along cipher=TLS_AES_256_GCM_SHA384" in " ".join(repr(compared).split())
    assert list(compared.to_frame().key_bits) == [256, 256, 4096]
    back = zcap.compare("tls", {"protocol": "1.2"}, rate=100, protocol="1.3").cases[1]
    assert back.plan.inputs == zcap.plan("tls", rate=100).inputs
