"""Costs on machines other than z15. Expected values are the rows of `data/`, and hand sums."""

import pytest
from pytest import approx

import zcap
from zcap._files import data_rows

Z17_ROWS = [row for row in data_rows("operations.csv") if row["machine"] == "z17"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "row", [r for r in Z17_ROWS if r["bytes"] == "16384"], ids=lambda r: r["operation"]
)
def test_z17_answers_from_its_own_rows_and_is_scaled_at_best(row, cli):
    name = row["operation"]
    result = cli("predict", name, "--machine", "z17", "--bytes", "16K", "--format", "json").json
    (answer,) = result["predictions"]
    assert answer["ops_per_sec"] == approx(float(row["ops_per_sec"]), rel=0.1)
    assert (answer["basis"], answer["measured_ops_per_sec"]) == ("scaled", None)
    assert "hardware counters" in result["notes"][0]


@pytest.mark.parametrize(
    ("operation", "machine", "ns_per_byte"),
    [
        ("sha-256", "z15", 1e9 / (2257 * 2**20)),
        ("sha-1", "z16", 1e9 / (1861 * 2**20)),
        ("sha-512", "z17", 1e9 / 8192 * (1 / 375_900 - 1 / 697_100)),
        ("sha-256", "z17", 1e9 / 8192 * (1 / 255_600 - 1 / 487_100)),
    ],
)
def test_long_data_through_icsf_costs_the_machines_own_rate(operation, machine, ns_per_byte):
    plan = zcap.plan("operation", operation=operation, bytes="1M", rate=1, machine=machine)
    assert plan.cp.us_per_unit == approx(2**20 * ns_per_byte / 1000, rel=0.05)
    assert plan.basis == "scaled"


def test_setup_follows_lspr_and_the_cost_per_byte_the_clock():
    old, new = (zcap.model("aes-256-gcm", machine=name) for name in ("z15", "z17"))
    assert new.setup_us == approx(old.setup_us * 7467 / 9116)
    assert new.ns_per_byte == approx(old.ns_per_byte * 5.2 / 5.5)
    assert (new.to_dict()["machine"], new.to_dict()["basis"]) == ("z17", "scaled")


def test_sub_capacity_slows_both():
    full, slow = (zcap.model("aes-256-gcm", machine=name) for name in ("z16", "3932-A04"))
    assert slow.time_us([64, 2**20]) == approx(full.time_us([64, 2**20]) * 8237 / 383)


@pytest.mark.parametrize("machine", ["z14", "z16", "z17", "3932-T04"])
@pytest.mark.parametrize("operation", ["aes-128-xts", "aes-256-cbc", "sha-1"])
def test_model_answers_as_plan_does(operation, machine):
    shared = {"machine": machine, "interface": "native", "platform": "zos"}
    plan = zcap.plan("operation", operation=operation, bytes=3000, rate=1, **shared)
    assert zcap.model(operation, **shared).time_us(3000) == approx(plan.cp.us_per_unit)


def test_a_card_on_another_machine_has_the_same_rate_and_says_that_it_is_scaled():
    model = zcap.model("rsa-2048-crt", machine="z16", jobs=8)
    assert (model.ops_per_sec(), model.to_dict()["basis"]) == (approx(15232), "scaled")


def test_a_scaled_models_table_and_plot_keep_the_two_machines_apart():
    from matplotlib.figure import Figure

    from zcap._reports.charts import fits

    model = zcap.model("aes-256-gcm", machine="z17")
    frame, on_z15 = model.to_frame(), zcap.model("aes-256-gcm").to_frame()
    assert list(frame.predicted) == approx(list(model.ops_per_sec(frame.bytes)))
    assert (frame.predicted > 1.05 * on_z15.predicted).all()
    assert frame.measured.isna().all() and list(frame.scaled_from) == list(on_z15.measured)
    rates, misses = Figure().subplots(2)
    fits.fit([fits.Series(model), fits.Series(zcap.model("sha-512"))], rates)
    assert rates.get_legend_handles_labels()[1][0] == "Measured: aes-256-gcm on z15"
    fits.residuals([fits.Series(model)], misses)
    assert "z15" in misses.get_title("left") + misses.get_title()


def test_a_model_deciphers_by_ibms_percentages():
    # Section 3.2.1.1: AES-128 CBC deciphers 11% faster at 64 bytes, and 184% faster at 1M.
    encipher, decipher = (
        zcap.model("aes-128-cbc", interface="native", decipher=way) for way in (False, True)
    )
    ends = [64, 2**20]
    assert decipher.ops_per_sec(ends) / encipher.ops_per_sec(ends) == approx([1.11, 2.84])
    line_us = decipher.setup_us + 4096 * decipher.ns_per_byte / 1000
    assert decipher.time_us(4096) == approx(line_us, rel=0.01)
    with pytest.raises(zcap.InputError, match=r"^decipher has figures only for"):
        zcap.model("sha-512", decipher=True)


@pytest.mark.parametrize(
    ("wrong", "advice"), [("cvv-verify", "lists the"), ("ed484-verify", "ed448")]
)
def test_a_shared_ending_is_no_reason_to_suggest_an_operation(wrong, advice):
    for ask in (lambda: zcap.model(wrong), lambda: zcap.plan("operation", operation=wrong, rate=1)):
        with pytest.raises(zcap.InputError, match=advice):
            ask()


def test_a_row_that_only_z17_has_does_not_change_the_default_key_mode():
    options = {"operation": "hmac-sha-256", "bytes": "8K", "rate": 1000, "machine": "z17"}
    assert zcap.plan("operation", **options).inputs["key_mode"] == "secure"
    clear = zcap.plan("operation", **options, key_mode="clear", platform="linux")
    assert (clear.cp.us_per_unit, clear.basis) == (approx(1e6 / 445_900, rel=0.1), "scaled")
