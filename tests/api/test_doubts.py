"""Rates that should not be taken at their word. Every user's figure here is made up."""

import json

import pytest
from places import FIXTURES

import zcap
from zcap._api.profiles import load_profile

CASES = FIXTURES / "measurements"
HEADER = "operation,bytes,ops_per_sec,device,jobs,cards"


def codes(data):
    return [warning["code"] for warning in data["warnings"]]


def test_a_job_uses_one_card_at_a_time():
    # IBM z15 Performance of Cryptographic Operations, 3.3.10: 1,912 with one job, 15,232 with 8.
    data = zcap.fit(CASES / "four-even-cards.csv").to_dict()
    ratios = [model["published"]["points"][0]["ratio"] for model in data["models"]]
    assert ratios[:3] == pytest.approx([2000 / 1912] * 3)
    assert ratios[3:] == pytest.approx([1.05, 1.05, *[15000 / 15232] * 3], abs=0.005)
    assert data["warnings"] == []


@pytest.mark.parametrize(
    ("row", "doubted"),
    [
        ("aes-256-gcm,4096,16000000,cpacf,1,", True),  # published: 2,032,641
        ("aes-256-gcm,4096,16000000,cpacf,,", True),
        ("aes-256-gcm,4096,16000000,cpacf,8,", False),
        ("rsa-2048-crt,,15000,cex8a,1,1", True),
        ("rsa-2048-crt,,60000,cex8a,32,1", True),
        ("rsa-2048-crt,,60000,cex8a,32,4", False),
        ("rsa-2048-crt,,15000,cex8a,,", False),  # it may be a full card's
    ],
)
def test_a_rate_far_above_the_published_one_is_doubted(file, row, doubted):
    path = file(f"{HEADER}\n{row}\n")
    assert ("above_published" in codes(zcap.fit(path).to_dict())) == doubted
    assert ("far above" in load_profile(path)[0].extra.get("doubt", "")) == doubted


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("speed-multi-last-line.txt", "Give the job count"),
        ("speed-multi-last-line.txt", "far above the published"),
        ("speed-encrypt-decrypt-appended.txt", "such as -decrypt"),
        ("speed-x86-111.txt", "not measured on IBM Z"),
        ("speed-multi-cut.txt", "The fit misses a point"),
    ],
)
def test_doubts_stay_with_the_rows_however_often_they_are_saved(tmp_path, name, words):
    profile = tmp_path / "site.json"
    zcap.fit(CASES / name).save(profile)
    zcap.fit(profile).save(profile)
    assert load_profile(profile) == load_profile(CASES / name)
    assert {row.extra["doubt"].count(words) for row in load_profile(profile)} == {1}
    assert zcap.fit(profile).to_dict() == zcap.fit(CASES / name).to_dict()


def test_a_doubt_goes_once_it_is_answered(file, tmp_path):
    profile = tmp_path / "site.json"
    zcap.fit(file(f"{HEADER}\nrsa-2048-crt,,60000,cex8a,32,\n")).save(profile)
    assert "how many cards" in load_profile(profile)[0].extra["doubt"]
    zcap.fit(profile, cards=4).save(profile)
    assert "doubt" not in load_profile(profile)[0].extra


def test_a_rate_at_the_poll_timers_limit_is_a_floor_in_old_files_and_profiles(file):
    table = CASES / "zvm-poll-timer.csv"
    row = {"operation": "rsa-2048-crt", "ops_per_sec": 5333, "device": "cex8a", "jobs": 8}
    row["extra"] = {"hypervisor": "z/VM 7.2.0", "completion": "poll-timer"}
    profile = file(json.dumps({"format_version": 1, "measurements": [row]}), "old.json")
    for path in (table, profile):
        messages = {w["code"]: w["message"] for w in zcap.fit(path).to_dict()["warnings"]}
        assert "1.5 ms poll timer" in messages["floor"]
        plan = zcap.plan("tls", rate=15000, machine="z16", platform="linux", profile=path)
        assert "1.5 ms poll timer" in doubts(plan.to_dict())
        assert plan.cards.accelerator.load == pytest.approx(
            15000 / 13456
        )  # IBM's, in section 3.5.2
    text = table.read_text(encoding="utf-8").replace("poll-timer", "interrupts")
    assert not any(row.flags for row in load_profile(file(text)))


@pytest.mark.parametrize(
    ("row", "card_per_sec", "remedy"),
    [
        ("60000,cex7a,8,,", 15232, "how many cards"),
        ("30000,cex7a,16,,", 15232, "how many cards"),
        ("60000,cex7a,32,4,", 15000, ""),
        ("60000,cex7a,16,2,", 30000, ""),
        ("6000000,cex7a,8,1,", 15232, "flag confirmed"),
        ("7648,cex7a,1,1,", 15232, "flag confirmed"),
        ("7648,cex7a,1,1,confirmed", 4 * 15232, ""),
    ],
)
def test_a_plan_keeps_ibms_rate_until_a_doubt_is_settled(file, row, card_per_sec, remedy):
    path = file(f"operation,machine,ops_per_sec,device,jobs,cards,flags\nrsa-2048-crt,z15,{row}\n")
    plan = zcap.plan("operation", operation="rsa-2048-crt", rate=30_000, profile=path)
    assert plan.cards.accelerator.load == pytest.approx(30_000 / card_per_sec)
    said = doubts(plan.to_dict())
    assert remedy in said and bool(said) == bool(remedy)


def test_two_cards_taken_for_one_do_not_shrink_the_order():
    plan = zcap.plan("tls", rate="30k", profile=CASES / "two-cards-as-one.csv")
    assert plan.cards.accelerator.load == pytest.approx(30_000 / 13456)


def test_a_profile_never_replaces_the_measurements_that_it_was_fitted_to(file):
    text = f"{HEADER}\nrsa-2048-crt,,15000,cex8a,8,1\n"
    path = file(text)
    with pytest.raises(zcap.InputError, match="holds the measurements"):
        zcap.fit(path).save(path)
    assert path.read_text(encoding="utf-8") == text


def doubts(data):
    return " ".join(w["message"] for w in data["warnings"] if w["code"] == "profile_doubt")


@pytest.mark.parametrize("saved", [False, True], ids=["measurements", "profile"])
def test_plan_and_predict_repeat_the_doubts_of_the_rows_that_they_use(cli, tmp_path, saved):
    path = CASES / "speed-multi-last-line.txt"
    if saved:
        zcap.fit(path, device="cpacf", machine="z16").save(path := tmp_path / "site.json")
    plan = ("plan", "--workload", "operation", "--rate", "1M", "--platform", "linux", "--operation")
    for command in (plan, ("predict",)):
        options = ("--bytes", "1K", "--profile", path, "--format", "json")
        said = doubts(cli(*command, "aes-256-gcm", *options).json)
        assert (said.count("Give the job count"), said.count("far above")) == (1, 1)
        assert not doubts(cli(*command, "sha-512", *options).json)


def test_of_runs_that_differ_a_prediction_takes_the_one_through_evp():
    with pytest.warns(UserWarning, match="without -evp"):
        model = zcap.model("aes-128-cbc", profile=CASES / "speed-evp-and-plain.txt")
    assert model.ops_per_sec(8192) == pytest.approx(500_000, rel=0.1)


def test_a_tls_plan_takes_the_engines_rate_and_repeats_a_cards_doubt(file, tmp_path):
    profile = tmp_path / "site.json"
    zcap.fit(CASES / "speed-software-then-engine.txt", device="cex8a", machine="z16").save(profile)
    assert zcap.model("rsa-2048-crt", profile=profile).ops_per_sec() == pytest.approx(2500)
    path = file(f"{HEADER}\nrsa-2048-crt,,60000,cex8a,32,1\n")
    assert "far above" in doubts(zcap.plan("tls", rate=15000, profile=path).to_dict())
