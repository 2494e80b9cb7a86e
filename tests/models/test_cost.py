import json
import math
import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import zcap
from zcap._catalog.measurement import Measurement
from zcap._models.cost import ExtrapolationWarning, fit_series, worst_error
from zcap._validation.operations import table_models

SIX = [64, 256, 1024, 4096, 65536, 1048576]


def made_up(lengths, times_us, **context):
    pairs = zip(lengths, times_us, strict=True)
    return fit_series([Measurement("made-up", n, 1e6 / float(t), **context) for n, t in pairs])


def test_each_published_series_is_within_10_percent_and_the_median_within_2_5():
    worst = [
        max(abs(model.ops_per_sec(row.bytes) / row.ops_per_sec - 1) for row in model.rows)
        for model in table_models()
    ]
    assert len(worst) == 76
    assert max(worst) < 0.10
    assert statistics.median(worst) < 0.025
    assert list(map(worst_error, table_models())) == pytest.approx(worst)


def test_the_documented_spreadsheet_formula_gives_the_model():
    names = ("setup_us", "ns_per_byte", "knee_bytes", "extra_ns_per_byte", "chunk_us")
    for model in table_models()[::5]:
        figures = model.to_dict()
        assert sum(figures[name] is not None for name in names) <= 4
        setup, slope, knee, extra, chunk = (figures[name] or 0 for name in names)
        for length in (100, 4097, 20_000, 500_000):
            past = max(0, length - knee)
            bend = past * extra / 1000 + math.ceil(past / knee) * chunk if knee else 0
            assert model.time_us(length) == pytest.approx(setup + length * slope / 1000 + bend)


def test_leave_one_out_error_matches_a_hand_calculation():
    figures = made_up([1000, 2000, 3000], [20, 30, 42]).to_dict()
    # Without 1,000 bytes the line is 6 + 0.012 n, or 18 us; the other two folds miss by less.
    assert figures["leave_one_out_error"] == pytest.approx(20 / 18 - 1)


@pytest.mark.parametrize("device", [None, "cpacf", "cex7c"])
def test_noisy_straight_lines_give_back_their_coefficients(device):
    random = np.random.default_rng(1)
    lengths = np.repeat(SIX, 4)
    covered = knees = 0
    for _ in range(40):
        times = (5 + lengths * 0.002) * random.normal(1, 0.03, len(lengths))
        model = made_up(lengths.tolist(), times, device=device)
        figures = model.to_dict()
        knees += figures["form"] != "line"
        low, high = figures["intervals"]["ns_per_byte"]
        covered += low < 2 < high
        assert model.setup_us == pytest.approx(5, rel=0.05)
        assert model.time_us("1M") == pytest.approx(5 + 2097.152, rel=0.05)
    assert knees <= 1
    assert covered >= 34  # 95% of 40, less chance


def test_a_lines_intervals_are_those_of_weighted_least_squares():
    from scipy import optimize, stats

    times = np.array([5.2, 5.4, 7.2, 13.0, 139, 2080])
    model = made_up(SIX, times)
    best, covariance = optimize.curve_fit(
        lambda n, setup, ns: setup + n * ns / 1000, SIX, times, sigma=model.time_us(SIX)
    )
    reach = stats.t.ppf(0.975, 4) * np.sqrt(np.diag(covariance))
    intervals = model.to_dict()["intervals"]
    for name, centre, half in zip(["setup_us", "ns_per_byte"], best, reach, strict=True):
        assert intervals[name] == pytest.approx([centre - half, centre + half], rel=1e-4)


def test_a_densely_measured_staircase_is_recovered():
    lengths = list(range(1024, 70_000, 1024))
    times = [100 + n * 0.002 + 60 * (math.ceil(n / 16384) - 1) for n in lengths]
    figures = made_up(lengths, times).to_dict()
    assert (figures["form"], figures["knee_bytes"]) == ("chunks", 16384)
    assert [figures["setup_us"], figures["ns_per_byte"], figures["chunk_us"]] == pytest.approx(
        [100, 2, 60]
    )


@pytest.mark.parametrize("chunk", [4096, 5000, 8192, 12_000])
def test_the_range_covers_a_knee_hidden_between_4k_and_64k(chunk):
    def truth(lengths):
        return 100 + lengths * 0.002 + chunk * 0.01 * (np.ceil(lengths / chunk) - 1)

    between = np.arange(4097, 65536, 97)
    low, high = made_up(SIX, truth(np.array(SIX)), device="cex7c").time_range_us(between)
    assert np.all(low <= truth(between) * 1.001)
    assert np.all(high >= truth(between) * 0.9)


def test_the_range_widens_with_distance_from_the_measured_lengths():
    low, high = made_up(SIX, [5 + n / 500 for n in SIX]).time_range_us(["1M", "2M", "64M"])
    spread = high / low
    assert spread[0] == pytest.approx(1)
    assert 1.05 < spread[1] < spread[2]


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.integers(0, 2**30) | st.sampled_from(SIX), st.floats(1e-3, 1e7)),
        min_size=2,
        max_size=12,
    ).filter(lambda points: len({length for length, _ in points}) > 1),
    st.sampled_from([None, "cpacf", "cex7c"]),
)
@example([(0, 7.0), (1, 1.0), (4, 8.0)], None)
def test_any_series_gives_a_rising_time_inside_a_range_that_holds_its_points(points, device):
    lengths, times = zip(*points, strict=True)
    model = made_up(lengths, times, device=device)
    assert model.setup_us >= 0
    assert model.ns_per_byte >= 0
    probes = np.geomspace(1, 2**32, 60)
    time_us = model.time_us(probes)
    low, high = model.time_range_us(probes)
    assert np.all(np.diff(time_us) >= -1e-6 * time_us[1:])
    assert np.all((low <= time_us * (1 + 1e-6)) & (time_us <= high * (1 + 1e-6)))
    low, high = model.time_range_us(lengths)
    assert np.all((low * (1 - 1e-6) <= times) & (times <= high * (1 + 1e-6)))
    json.dumps(model.to_dict(), allow_nan=False)


def test_one_length_is_a_constant_that_refuses_other_lengths():
    model = made_up([4096, 4096], [10, 12])
    assert (model.setup_us, model.ns_per_byte) == (None, None)
    assert model.time_us() == model.time_us("4K") == pytest.approx(11)
    assert model.extrapolates(8192)
    with pytest.raises(zcap.InputError, match="4,096 bytes only"):
        model.ops_per_sec(8192)


def test_no_length_is_all_setup():
    model = zcap.model("rsa-2048-crt", device="accelerator", jobs=8)
    assert model.ops_per_sec() == pytest.approx(15232)
    assert (model.setup_us, model.ns_per_byte) == (pytest.approx(1e6 / 15232), None)
    with pytest.raises(zcap.InputError, match="leave bytes out"):
        model.ops_per_sec(256)


def test_rows_that_do_not_belong_together_are_refused():
    with pytest.raises(zcap.InputError, match="has no bytes"):
        made_up([64, None], [1, 2])
    with pytest.raises(ValueError, match="one series"):
        fit_series([Measurement("a", 64, 1, jobs=1), Measurement("a", 256, 1, jobs=8)])


def test_answers_take_the_shape_of_the_question():
    model = made_up([1000, 3000], [12, 16])
    assert type(model.time_us(2000)) is float
    assert model.time_us(np.array([[1000], [2000]])) == pytest.approx(np.array([[12], [14]]))
    assert model.time_us(["2K", 1500]) == pytest.approx([14.096, 13])
    series = model.ops_per_sec(pd.Series([1250, 3000], index=["a", "b"]))
    assert series.to_dict() == pytest.approx({"a": 80_000, "b": 62_500})
    assert model.extrapolates([999, 1000, 3001]).tolist() == [True, False, True]
    assert list(model.to_frame()) == ["bytes", "measured", "predicted"]


@pytest.mark.parametrize("wrong", [-1, math.nan, math.inf, "big", True, [64, None], None])
def test_a_bad_length_is_refused(wrong):
    with pytest.raises(zcap.InputError, match="bytes"):
        zcap.model("aes-256-gcm").time_us(wrong)


@pytest.mark.filterwarnings("error")
def test_only_the_public_model_warns_and_only_when_it_extrapolates():
    model = zcap.model("aes-256-gcm", device="cpacf", interface="icsf")
    assert model.ops_per_sec("1M") == pytest.approx(11810, rel=0.02)
    assert fit_series(model.rows).time_us("4M") > 0
    with pytest.warns(ExtrapolationWarning, match="64 to 1M") as caught:
        model.ops_per_sec("4M")
    assert caught[0].filename == __file__
