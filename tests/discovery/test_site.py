"""The site file: what is in it, and that it plans."""

import re
import tomllib
from datetime import timedelta

import made_up_rmf
import made_up_usage as made
import pytest
from made_up_usage import TEN, accounting, channel, codes, display, found, summary

import zcap


def saved(tmp_path, *contents):
    """Return the discovery, the site file's text, and its plan."""
    result = found(tmp_path, *contents)
    result.save(path := tmp_path / "site.toml")
    return result, path.read_text("utf-8"), zcap.plan(path)


def rmf(crt_rate, start=TEN):
    cards = {(n, "CEX7A"): made_up_rmf.accelerator(crt_rate / 2) for n in (1, 2)}
    return made_up_rmf.report("PRD1", start, cards)


def test_each_value_has_its_file_and_time_or_is_marked_assumed(tmp_path):
    _, text, plan = saved(tmp_path, [summary(connections=1111)], display())
    assert re.search(r"^rate = 1.2344 +# input0, .* at 2025-03-04 10:00:00", text, re.M)
    assert re.search(r'^machine = "8561-704" +# input1 ', text, re.M)
    assert re.search(r'^resumption = "0%" +# ASSUMED', text, re.M)
    bare = re.findall(r"^(\w+) = [^#\n]*$", text, re.M)
    assert set(bare) == {"format_version", "name", "cpc", "lpar", "workload", "existing"}
    assert plan.rate == pytest.approx(1.2344)


def test_a_rate_with_three_decimals_is_not_taken_for_thousands(tmp_path):
    assert saved(tmp_path, [summary(connections=1125, seconds=1000)])[2].rate == 1.125


def test_a_long_tail_is_folded_by_cost_and_keeps_its_load(tmp_path):
    kinds = [{}, {"key": (made.RSA, 4096)}, {"calls": True}]
    records = [
        summary(f"J{n}", connections=900 * (n + 1), volume=900_000, **kinds[n % 3])
        for n in range(300)
    ]
    result, _, plan = saved(tmp_path, records)
    assert len(result.workloads) == len(plan.workloads) == 20 + 3
    assert sum(workload["bytes_per_sec"] for workload in result.workloads) == pytest.approx(300_000)
    large = [w["rate"] for w in result.workloads if w["key_bits"] == 4096]
    assert sum(large) == pytest.approx(sum(range(2, 301, 3)))


def test_what_cannot_be_sized_is_listed_with_its_volume(tmp_path):
    records = [
        summary(),
        summary("SSHD", 22, protection=made.SSH),
        summary("VPN", 500, protection=made.IPSEC),
        summary("OLD", cipher="0005"),
        summary("DSA", key=(made.DSA, 2048)),
        summary("NEW", cipher="1302", key=(6, 4096)),
        summary("HUGE", key=(made.RSA, 8192)),
        summary("BAD", cipher="FFFFFF"),
        *(summary(f"P{n}", 80, protection=0) for n in range(30)),
    ]
    result, text, plan = saved(tmp_path, records)
    assert {entry["reason"] for entry in result.unsized} == {
        *("SSH", "IPsec", "unknown cipher 0005", "DSA key", "RSA key of 8192 bits"),
        *("failed TLS handshakes", "no encryption", "TYPE 6 key"),
    }
    assert sum(entry["bytes"] for entry in result.unsized) == 37 * 9_000_000
    assert len(result.unsized) == 7 + 6
    assert "SSHD:22 on PRD1, SSH: 900 connections and 9 MB" in text
    assert "not_sized" in codes(result)
    assert plan.rate == 1


def test_an_older_protocol_is_sized_as_1_2(tmp_path):
    result, text, _ = saved(tmp_path, [summary(cipher="002F", protocol=0x301)])
    assert result.workloads[0]["protocol"] == "1.2"
    assert "recorded as TLS 1.0" in text


def test_a_clients_end_puts_no_private_key_work_on_a_card(tmp_path):
    loads = []
    for calls in (False, True):
        plan = saved(tmp_path, [summary(connections=9_000_000, cipher="009D", calls=calls)])[2]
        loads.append(plan.workloads[0].accelerator_load)
    assert loads[1] < loads[0] / 2  # what is left is public-key work


def test_no_client_address_or_user_id_is_kept(tmp_path):
    records = [
        summary(client=0x090807),
        summary("ALICE1", calls=True, user="ALICE"),
        summary("BOB", 21, user="BOB"),
        summary("ALICEXY", calls=True, user="ALICE"),
        summary("CAROL", 50_000, user="*FTPUSR*"),
        made.detail(1, job="WEB"),
        accounting([channel()]),
    ]
    log = [made.log_line("httpslog", TEN, 1, 1), "10.9.0.7 was here\n"]
    result, text, _ = saved(tmp_path, records, log, "10.9.0.7 is no report\n")
    assert not re.search(r"10\.9\.|SECRETID|ALICE|BOB|CAROL", text + str(result.to_dict()))
    assert len(result.workloads) == 7


def test_a_started_task_keeps_its_name_though_its_id_is_alike(tmp_path):
    records = [summary("CICSA", user="CICSA"), summary("CICSA", calls=True, user="CICSA")]
    records.append(summary("CICSB", calls=True, user="CICSUSR"))
    names = {"CICSA:443", "CICSA:443 client", "CICSB:443 client"}
    assert set(made.workloads(tmp_path, records)) == names


def test_a_users_text_stays_text(tmp_path):
    (path := tmp_path / "a\nrate = 9.dump").write_bytes(summary('A"\\#[['))
    zcap.discover(path).save(tmp_path / "site.toml")
    site = tomllib.loads((tmp_path / "site.toml").read_text("utf-8"))
    assert [(w["name"], w["rate"]) for w in site["workloads"]] == [('A"\\#[[:443', 1)]


def test_a_plain_channel_is_switched_on_by_taking_a_mark_off(tmp_path):
    _, text, plan = saved(tmp_path, [accounting([channel(), channel("PLAIN", cipher=0)])])
    assert [workload.name for workload in plan.workloads] == ["TO.BRANCH"]
    before, _, after = text.partition("#[[workloads]]")
    edited = before + "[[workloads]]" + re.sub("(?m)^#", "", after.split("\n\n")[0])
    (tmp_path / "site.toml").write_text(edited, "utf-8")
    assert {w.name for w in zcap.plan(tmp_path / "site.toml").workloads} == {"TO.BRANCH", "PLAIN"}


def test_with_only_plain_channels_they_are_planned_as_new_work(tmp_path):
    result, text, plan = saved(tmp_path, [accounting([channel(cipher=0)])])
    assert (result.workloads, [w.name for w in plan.workloads]) == ([], ["TO.BRANCH"])
    assert "\nexisting" not in text


def test_with_no_workload_there_is_a_placeholder(tmp_path):
    result, _, plan = saved(tmp_path, display())
    assert [workload.name for workload in plan.workloads] == ["placeholder"]
    assert not plan.orders[0].features
    assert "not_sized" in codes(result)


def test_a_machine_that_zcap_cannot_plan_keeps_its_name_and_gets_a_stand_in(tmp_path):
    result, text, _ = saved(tmp_path, display("2964-703"), [summary()])
    assert result.machines[0]["machine"] == "2964-703"
    assert re.search(r'^machine = "z15" +# ASSUMED', text, re.M)


@pytest.mark.parametrize("model", ["3906-705", "3907-Z04", "3932-T04", "9175-601", "3931-400"])
def test_a_mixed_site_plans_on_any_machine(tmp_path, model):
    records = [summary(cipher=cipher, held=5) for cipher in ("009D", "C030", "1302")]
    log = [made.log_line("nginx", TEN, 1, 1, suite=("TLSv1.2", "AES256-GCM-SHA384"))]
    result, _, plan = saved(tmp_path, display(model), records, log)
    unsized = sum(entry["connections"] for entry in result.unsized)  # z14 has no ECDHE figure
    assert sum(w.rate for w in plan.workloads) + unsized / 900 == pytest.approx(4)


def test_linux_work_alone_plans_beside_todays_msu(tmp_path):
    log = [made.log_line("nginx", TEN, 1, 1)]
    plan = saved(tmp_path, made.cpu_report([50, 50]), log)[2]
    assert [(workload.engine, workload.existing) for workload in plan.workloads] == [("ifl", True)]


def test_with_nothing_better_crt_rates_are_assumed_handshakes(tmp_path):
    result, _, _ = saved(tmp_path, rmf(1000) + rmf(3000, TEN + timedelta(minutes=15)))
    (workload,) = result.workloads
    assert (workload["rate"], workload["key_bits"], workload["basis"]) == (3000, 2048, "assumed")
    assert workload["peak_start"] == "2025-03-04T10:15:00"
    assert "rate" in workload["assumed"]


def test_the_predicted_card_load_is_set_beside_that_of_the_same_interval(tmp_path):
    later = TEN + timedelta(minutes=15)
    records = [
        summary(connections=900 * n, cipher="009D", start=t)
        for n, t in ((4000, TEN), (7000, later))
    ]
    result = found(tmp_path, records, rmf(5000) + rmf(2000, later))
    assert [workload["name"] for workload in result.workloads] == ["CICSA:443"]
    (check,) = result.card_checks
    # IBM measured 13,456 such connections a second at 98.6% of one accelerator.
    assert check["predicted_load"] == pytest.approx(4000 / 13_456 * 0.986, rel=0.03)
    rows = zcap.analyze(tmp_path / "input1").to_frame().query("scope == 'cpc'")
    measured_pct = rows[rows.start == "2025-03-04T10:00:00"].share_pct.sum()
    assert (check["measured_load"], check["same_interval"]) == (
        pytest.approx(measured_pct / 100),
        True,
    )


def test_the_baseline_is_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rmf.txt").write_text(rmf(1000), "utf-8")
    (tmp_path / "plans").mkdir()
    zcap.discover("rmf.txt").save("plans/site.toml")
    assert 'baseline = ["../rmf.txt"]' in (tmp_path / "plans/site.toml").read_text("utf-8")
    monkeypatch.chdir("plans")
    assert zcap.plan("site.toml").rate == 1000


def test_discovered_work_is_added_only_where_there_is_no_load_for_today(tmp_path):
    busy = [summary(connections=900 * 5000, cipher="009D")]
    known = saved(tmp_path, busy, made.cpu_report([90, 90]))[2]
    unknown = saved(tmp_path, busy, display())[2]
    assert known.cp.msu_added == 0
    assert unknown.cp.msu_added > 150  # 5,000 x 164 us is 0.82 CPs, of 228 MSU each


def test_tls_that_is_not_sized_heads_every_report(tmp_path):
    result, _, plan = saved(tmp_path, [summary(connections=900_000, cipher="0005"), summary()])
    for report in (result, plan):
        assert "900,000 of 900,900 TLS connections" in " ".join(str(report).split())[:400]
