"""Plans from the user's measurements and baseline. Every figure in these files is made up."""

import math

import pytest
from places import EXAMPLES
from pytest import approx

import zcap
from zcap._inputs.baseline import Baseline, ModeBaseline
from zcap._inputs.site import UNNAMED, Cpc, Job, Site
from zcap._inputs.site_options import SiteOptions
from zcap._results.plan import Plan

HEADER = "operation,bytes,ops_per_sec,jobs,cards,device,machine,platform,cpu_us,flags,key_bits\n"


@pytest.fixture
def profile(tmp_path):
    def write(*rows):
        path = tmp_path / "mine.csv"
        path.write_text(HEADER + "\n".join(rows), encoding="utf-8")
        return path

    return write


def codes(plan):
    return [warning.code for warning in plan.warnings]


def test_card_rates_come_from_the_profile_and_the_rest_from_the_catalog(profile):
    path = profile("rsa-2048-crt,,4000,1,1,cex8a,z16,,,,", "rsa-2048-crt,,60000,16,2,cex8a,z16,,,,")
    plan = zcap.plan("mq-ams", rate=3000, machine="z16", policy="confidentiality", profile=path)
    assert plan.cards.accelerator.load == approx(3000 * (1 / 30_000 + 2 / 133_757))
    assert "From your profile: rsa-2048-crt." in plan.assumptions
    assert any(
        s.startswith("From the catalog") and "rsa-2048-me-public" in s for s in plan.assumptions
    )
    assert "mine.csv" in [source["source"] for source in plan.sources]


def test_one_job_alone_is_scaled_by_the_published_parallelism(profile):
    path = profile("rsa-2048-crt,,956,1,1,cex7a,z15,zos,,,")  # half of IBM's 1,912
    plan = zcap.plan("tls", rate=13456, profile=path)
    assert (plan.cards.accelerator.load, plan.basis, codes(plan)) == (
        approx(2),
        "scaled",
        ["floor"],
    )


def test_an_operation_of_the_profile_alone(profile):
    path = profile(
        *(
            f"sm4-cbc,{n},{1e6 / (2 + n / 1000)},1,,software,z16,linux,,,"
            for n in (1000, 8000, 98000)
        )
    )
    options = {
        "operation": "sm4-cbc",
        "bytes": 8000,
        "rate": 1e5,
        "platform": "linux",
        "profile": path,
    }
    here, later = (zcap.plan("operation", machine=name, **options) for name in ("z16", "z17"))
    assert (here.cp.busy, here.basis) == (approx(1), "measured")
    assert (later.cp.busy, later.basis) == (approx(8237 / 9116), "scaled")


def test_the_users_own_handshake_replaces_the_borrowed_cost(profile):
    shared = {"rate": 10_000, "platform": "linux", "machine": "z16"}
    path = profile("tls-connection,,5000,,,,z16,linux,300,,2048")
    plan = zcap.plan("tls", profile=path, **shared)
    assert (plan.cp.busy, plan.cp.basis, codes(plan)) == (approx(3), "measured", [])
    other = zcap.plan("tls", profile=path, key_exchange="ecdhe", **shared)
    assert (other.cp.busy, other.cp.basis) == (approx(3 * 1.26), "scaled")
    on_zos = zcap.plan("tls", rate=15_000, profile=path)
    assert (on_zos.cp.busy, codes(on_zos)) == (approx(2.467, abs=1e-3), ["profile_unused"])


def test_a_mistake_in_an_own_figure_names_its_row(profile):
    with pytest.raises(zcap.InputError, match=r"mine\.csv, row 2: key_bits 777"):
        zcap.plan("tls", rate=1, profile=profile("tls-connection,,5000,,,,z15,zos,300,,777"))


def test_emulated_rows_are_refused(profile, cli):
    path = profile("sha-512,64,1000,1,,cpacf,z15,linux,,emulated,")
    run = cli("plan", "--workload", "tls", "--rate", "1", "--profile", path)
    assert (run.status, "under emulation" in run.err) == (2, True)


def test_a_sweep_with_a_profile_equals_the_single_plans(profile):
    path = profile("tls-connection,,5000,,,,z15,zos,300,,2048")
    frame = zcap.sweep("tls", rate=[100, 200], resumption=[0, 0.3, 0.6], profile=path)
    for row in frame.itertuples():
        plan = zcap.plan("tls", rate=row.rate, resumption=row.resumption, profile=path)
        assert (row.cp_busy, row.basis) == (approx(plan.cp.busy), plan.basis)


@pytest.mark.parametrize("jobs", ["", "2"])
def test_a_rate_from_few_or_unknown_jobs_is_only_a_floor(profile, jobs):
    plan = zcap.plan(
        "tls", rate=10_000, profile=profile(f"rsa-2048-crt,,3800,{jobs},1,cex7a,z15,zos,,,")
    )
    cards = plan.cards.accelerator
    assert (cards.basis, codes(plan)) == ("assumed", ["floor"])
    assert cards.load == approx(10_000 / 13456)
    assert cards.high > 10_000 / 3800


def test_rsa_with_no_device_is_not_taken_for_cpacf(profile):
    path = profile("rsa-2048-crt,,1900,,,,,,,,")
    plan = zcap.plan("operation", operation="rsa-2048-crt", rate=15232, profile=path)
    assert (plan.cards.accelerator.load, "profile_unused" in codes(plan)) == (approx(1), True)


def test_the_users_curve_replaces_ibms(profile):
    path = profile(
        *(f"{name},,2000,1,,cpacf,z15,zos,,," for name in ("ec-p256-keygen", "ecdh-p256-derive"))
    )
    shared = {"rate": 1, "key_exchange": "ecdhe"}
    more_us = 1000 - 1e6 / 22122 - 1e6 / 23540
    assert zcap.plan("tls", profile=path, **shared).cp.us_per_unit == approx(
        207.2 + more_us, abs=0.1
    )
    other, ibms = (zcap.plan("tls", curve="x25519", profile=p, **shared).cp for p in (path, None))
    assert other == ibms


def test_software_rsa_of_linux_serves_linux_alone_at_every_key_size(profile):
    shared = {
        "rate": 1,
        "card_mode": "none",
        "profile": profile("rsa-2048-sign,,1000,1,,software,z15,linux,,,"),
    }
    assert zcap.plan("tls", **shared).cp.us_per_unit == approx(4e6 / 255)
    longer = zcap.plan("tls", platform="linux", key_bits=4096, **shared)
    assert longer.cp.us_per_unit == approx(164.45 + 1000 * 15232 / 2222, abs=0.1)


def test_an_own_figure_in_software_does_not_price_a_card(profile):
    path = profile("tls-connection,,250,,,software,z15,zos,15600,,")
    assert zcap.plan("tls", rate=250, card_mode="none", profile=path).cp.busy == approx(3.9)
    assert zcap.plan("tls", rate=15_000, profile=path).cp.busy == approx(2.467, abs=1e-3)


def test_a_cipher_measured_under_linux_is_an_assumption_on_zos(profile):
    path = profile("aes-256-gcm,256,8000000,1,,cpacf,z15,linux,,,")
    plan = zcap.plan("operation", operation="aes-256-gcm", bytes=256, rate=816_326, profile=path)
    assert (plan.basis, codes(plan)) == ("assumed", ["profile_context"])
    assert plan.cp.busy == approx(816_326 / 8e6)
    assert plan.cp.high > 0.99  # IBM's rate through ICSF


def on_baseline(rate, **modes):
    job = Job({"name": "tls", "workload": "tls", "rate": rate, "card_mode": "accelerator"})
    cpc = Cpc(UNNAMED, {}, [job], baseline=Baseline(modes, "made-up.txt"))
    return Plan(Site([cpc], SiteOptions.of({})))


def cards(numbers, load, idle=(), **util_pct):
    """A timer at u% stands for -ln(1 - u) requests on its card."""
    requests = {
        name.replace("_", "-"): -sum(math.log(1 - pct / 100) for pct in each)
        for name, each in util_pct.items()
    }
    return ModeBaseline(numbers, idle, (load, load, load), "measured", None, requests)


def test_a_baseline_adds_to_the_load_and_an_idle_card_is_switched_first():
    plan = on_baseline(
        2 * 13456.0,
        accelerator=cards((0, 1), 0.5, crt_2048=(80, 80)),
        coprocessor=cards((2, 3, 4), 0.2, idle=(4,), total=(20, 20, 0)),
    )
    accelerator = plan.cards.accelerator
    # 2.5 / 0.7 needs 4, and a spare: 2 are there and 1 is switched.
    assert (accelerator.load, accelerator.total, accelerator.add) == (approx(2.5), 5, 2)
    assert plan.to_dict()["switches"] == [
        {"card": 4, "from_mode": "coprocessor", "to_mode": "accelerator"}
    ]
    assert "Switch idle coprocessor 4 to accelerator mode" in " ".join(repr(plan).split())


def test_an_idle_card_that_is_the_spare_stays():
    plan = on_baseline(13456.0, coprocessor=cards((2, 3), 0.2, idle=(3,), total=(20, 0)))
    assert (plan.switches, plan.cards.accelerator.add, plan.cards.coprocessor.add) == ([], 3, 0)


def test_todays_timers_read_as_measured_and_call_for_one_more_accelerator():
    plan = on_baseline(1e-6, accelerator=cards((0,), 0.4, me_2048=(73.8,), crt_2048=(78.9,)))
    assert (plan.cards.accelerator.by_throughput, plan.cards.accelerator.required) == (1, 2)
    # Over two cards the timers read 1 - sqrt(0.262) and 1 - sqrt(0.211), which still pass 100.
    assert plan.cards.accelerator.rmf.sum_pct == approx(48.8 + 54.1, abs=0.1)


def test_the_order_holds_the_cards_that_today_already_lacks():
    plan = on_baseline(100.0, coprocessor=cards((0,), 0.9, total=(90,)))
    # 0.9 / 0.7 needs 2, and a spare.
    assert (plan.cards.coprocessor.load_before, plan.cards.coprocessor.add) == (0.9, 2)


def test_older_installed_cards_are_pointed_out(tmp_path):
    report = (EXAMPLES / "rmf-report.txt").read_text("utf-8")
    path = tmp_path / "older.txt"
    path.write_text(report.replace("CEX7A", "CEX5A"), "utf-8")
    plan = zcap.plan("tls", rate=100, baseline=path)
    assert plan.cards.accelerator.basis == "assumed"
    assert any("installed accelerators are older" in each for each in plan.assumptions)
