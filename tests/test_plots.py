"""What each plot draws, read back from its axes."""

import inspect
from datetime import datetime, timedelta

import made_up_rmf
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from places import EXAMPLES

import zcap
from zcap import plots

CARD_PER_SEC = 13_456  # TLS handshakes on one accelerator, in section 3.5.2 of the z15 paper
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def line(ax, start):
    found = next(each for each in ax.lines if each.get_label().startswith(start))
    return np.asarray(found.get_xdata()), np.asarray(found.get_ydata(), dtype=float)


def bars(ax, label):
    return next(each for each in ax.containers if each.get_label() == label)


def layer(ax, label):
    """Return the top and the bottom of one band of a day, by interval."""
    top, _, bottom = next(each for each in ax.patches if each.get_label() == label).get_data()
    return top, bottom


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def tls(**options):
    return zcap.plan("tls", **{"rate": 15_000, **options})


def analysis(tmp_path, intervals):
    """Analyze one accelerator whose ME and CRT timers are given for each start."""
    reports = (
        made_up_rmf.report(
            "PRD1", start, {(3, "CEX8A"): {"RSA ME 2048": (9000, me), "RSA CRT 2048": (2000, crt)}}
        )
        for start, (me, crt) in intervals.items()
    )
    (tmp_path / "rmf.txt").write_text("".join(reports))
    return zcap.analyze(tmp_path / "rmf.txt")


def test_the_public_functions_take_a_result_and_axes():
    assert {"comparison", "growth", "hardware", "latency", "rmf", "timeline"} < {*plots.__all__}
    for name in plots.__all__:
        assert list(inspect.signature(getattr(plots, name)).parameters)[:2] == ["result", "ax"]


@pytest.mark.parametrize(
    ("plot", "result"),
    [
        (plots.fit, lambda: zcap.fit(EXAMPLES / "measurements.csv")),
        (plots.residuals, lambda: zcap.model("aes-256-gcm")),
        (plots.hardware, lambda: zcap.plan("mq-ams", rate=5000)),
        (plots.hardware, lambda: zcap.sweep("tls", rate=[1e3, 9e3], fips=[False, True])),
        (plots.latency, lambda: zcap.plan(EXAMPLES / "payments.toml")),
        (plots.growth, lambda: zcap.plan(EXAMPLES / "web-front-end.toml")),
        (plots.timeline, lambda: tls(hours="08:00-18:00")),
        (plots.utilization, lambda: zcap.analyze(EXAMPLES / "rmf-report.txt")),
    ],
)
def test_axes_have_units_and_lines_differ_without_colour(plot, result, ax):
    assert plot(result(), ax) is ax
    assert ax.get_xlabel().endswith(")") and ax.get_ylabel().endswith(")")
    named = [each for each in ax.lines if not each.get_label().startswith("_")]
    looks = [(each._unscaled_dash_pattern, each.get_marker(), each.get_lw()) for each in named]
    assert len(set(map(str, looks))) == len(looks)
    ax.figure.draw_without_rendering()


def test_fit_and_residuals(ax):
    # 1 us + 1 ns a byte, but for one rate that is a twentieth too low.
    lengths = np.array([1000, 3000, 9000, 19_000, 39_000, 99_000])
    rates = 1e6 / (1 + lengths / 1000) * np.array([1, 1, 0.95, 1, 1, 1])
    fit = zcap.fit(pd.DataFrame({"operation": "x", "bytes": lengths, "ops_per_sec": rates}))
    plots.fit(fit, ax)
    np.testing.assert_allclose(line(ax, "Measured"), [lengths, rates])
    x, y = line(ax, "Fit")
    np.testing.assert_allclose(y, 1e6 / (1 + x / 1000), rtol=0.05)
    _, miss_pct = line(plots.residuals(fit, Figure().add_subplot()), "")
    assert np.argmax(miss_pct) == 2 and 2 < miss_pct[2] < 5.3


def test_cards_step_where_the_target_is_passed(ax):
    x, count = line(plots.hardware(tls(), ax), "Accelerators")
    steps = x[np.flatnonzero(np.diff(count))]
    np.testing.assert_allclose(steps, 0.7 * CARD_PER_SEC * np.array([1, 2, 3]), atol=30)
    assert (count[0], count[-1], x[-1]) == (2, 5, 30_000)


@pytest.mark.parametrize(
    "options",
    [
        {"workload": "mq-ams", "current_msu": 500},
        {"workload": "tls", "accelerators": 1, "coprocessors": 4},
        {"workload": "tls", "baseline": EXAMPLES / "rmf-report.txt", "resumption": 0.5},
    ],
)
def test_steps_agree_with_a_plan_at_each_rate(options, ax):
    plots.hardware(zcap.plan(rate=12_000, **options), ax)
    (rates, cps), (_, cards) = line(ax, "CPs"), line(ax, "Accelerators")
    for at in range(0, len(rates), 111):
        plan = zcap.plan(rate=rates[at], **options)
        need = plan.orders[0].with_failures
        assert (cps[at], cards[at]) == (need.cps, need.accelerators)


def test_a_sweep_is_drawn_in_order_of_rate(ax):
    plots.hardware(zcap.sweep("tls", rate=[20_000, 5000, 10_000]), ax)
    np.testing.assert_equal(line(ax, "Accelerators"), [[5000, 10_000, 20_000], [2, 3, 4]])


def test_a_plans_timers_stand_beside_its_share(ax):
    plan = tls(accelerators=1)
    plots.rmf(plan, ax)
    shares = [100 * 15_000 / CARD_PER_SEC / cards for cards in (1, 2, 3)]
    np.testing.assert_allclose(bars(ax, "Share of throughput").datavalues, shares, rtol=1e-3)
    assert bars(ax, "CRT timers").datavalues[0] == plan.cards.accelerator.rmf.crt_pct
    assert ax.get_xticklabels()[0].get_text() == "1 accelerator\n(given)"


def test_the_blogs_accelerator_stacks_to_152_7(tmp_path, ax):
    day = datetime(2025, 3, 3)
    plots.rmf(analysis(tmp_path, {day: (80, 10), day + timedelta(minutes=15): (73.8, 78.9)}), ax)
    (crt,) = bars(ax, "CRT timers")
    assert (crt.get_y(), crt.get_height()) == pytest.approx((73.8, 78.9))
    assert "152.7" in [text.get_text() for text in ax.texts]
    assert list(line(ax, "RMF's summary")[1]) == [100, 100]


@pytest.mark.parametrize("workload", ["tls", "mq-ams"])
def test_latency_is_that_of_the_same_hardware_at_each_rate(workload, ax):
    plan = zcap.plan(workload, rate=5000)
    rates, mean_ms = line(plots.latency(plan, ax), "Mean")
    cards = plan.cards
    held = {"accelerators": cards.accelerator.required, "coprocessors": cards.coprocessor.required}
    for at in (0, 40, 80):
        there = zcap.plan(workload, rate=rates[at], cps=plan.cp.required, **held)
        assert mean_ms[at] == pytest.approx(there.latency_ms.mean)
    assert rates[-1] < plan.max_rate and (np.diff(mean_ms) >= 0).all()


def test_growth_compounds_until_a_purchase(ax):
    # With one of three cards spare, 10,000 x 1.5^(m / 12) passes 70% of two, 18,838, at m = 18.7.
    given = {"machine": "8561-720", "accelerators": 3, "card_rule": "throughput"}
    months, pct = line(plots.growth(tls(rate=10_000, growth=0.5, years=2, **given), ax), "Accel")
    cards = np.where(months < 19, 3, 4)
    expected = 100 * 10_000 * 1.5 ** (months / 12) / (cards * CARD_PER_SEC)
    np.testing.assert_allclose(pct, expected, rtol=1e-3)
    assert list(line(ax, "By month 19: 1 feature")[0]) == [19]


def test_a_standby_is_drawn_as_it_takes_over(ax):
    plan = zcap.plan(EXAMPLES / "payments.toml")
    _, pct = line(plots.growth(plan, ax, cpc="standby"), "CPs")
    worst = [each for each in plan.with_order if each.case == "machine-and-storm"]
    np.testing.assert_allclose(pct[[0, -1]], [100 * each.utilization for each in worst])
    assert "Limit, 90%" in legend(ax)


@pytest.mark.parametrize("existing", [False, True])
def test_new_work_lies_on_todays_load_and_existing_work_within_it(existing, ax):
    # IBM's 15,000 handshakes a second take 564 MSU of a 704, whose 914 allow 640 at 70%.
    machine = {"machine": "8561-704", "current_msu": 600 if existing else 36}
    plots.timeline(tls(hours="10:00-11:00", existing=existing, **machine), ax)
    top, bottom = layer(ax, "tls (existing)" if existing else "tls")
    quiet = machine["current_msu"]
    np.testing.assert_allclose([bottom[10], top[10], top[9]], [36, 600, quiet], atol=0.6)
    hours, average = line(ax, "Four-hour")
    assert average[hours == 11] == pytest.approx((3 * quiet + 600) / 4, abs=0.2)
    assert line(ax, "Target, 70% of 914 MSU")[1][0] == pytest.approx(640, abs=0.5)


def test_the_peak_day_is_picked_and_keeps_its_peak_and_its_clock(ax):
    # Clocks go back on the second day, so its 14:00 comes 15 hours after midnight.
    times = pd.date_range("2026-10-24", "2026-10-27", freq="min", tz="Europe/Berlin")
    rate = pd.Series(100.0, times)
    rate[pd.Timestamp("2026-10-25 14:02", tz="Europe/Berlin")] = 15_000
    top, _ = layer(plots.timeline(tls(rate=rate), ax), "tls")
    assert ax.get_title("left") == "The peak day, 2026-10-25" and ax.get_xlim() == (0, 25)
    assert len(top) <= 288 and top.max() == pytest.approx(564, abs=0.6)
    assert ax.xaxis.get_major_formatter()(15, 0) == "14:00"


def test_many_workloads_still_add_up(ax):
    names = [f"w{n}" for n in range(6)]
    work = [{"name": name, "workload": "tls", "rate": 2500} for name in names]
    top, _ = layer(plots.timeline(zcap.plan({"workloads": work}), ax), "Other workloads")
    np.testing.assert_allclose(top, 564, atol=0.6)


def test_a_comparison_has_a_bar_for_each_case_and_the_cheapest_is_dark(ax):
    plots.comparison(zcap.compare("tls", rate=15_000, protocol=["1.3", "1.2"]), ax)
    newer, older = ax.patches
    assert older.get_width() == pytest.approx(564, abs=0.6) and newer.get_width() > 700
    assert sum(older.get_facecolor()) < sum(newer.get_facecolor())
    assert "B: protocol=1.2. To buy: 8561-704, 3 accelerators" in [t.get_text() for t in ax.texts]


def test_utilization_is_uncapped_and_breaks_at_a_gap(tmp_path, ax):
    starts = [datetime(2025, 3, 3) + timedelta(minutes=15 * n) for n in (0, 1, 8, 9)]
    found = analysis(tmp_path, {start: (40 + n, 70) for n, start in enumerate(starts)})
    times, pct = line(plots.utilization(found, ax), "Card 3")
    np.testing.assert_allclose(pct, [110, 111, np.nan, 112, 113])
    assert times[0] == np.datetime64("2025-03-03T00:00")


@pytest.mark.parametrize(("days", "most_points"), [(13, 1001), (20, 20)])
def test_a_long_period_keeps_its_peak(tmp_path, ax, days, most_points):
    starts = [datetime(2025, 3, 1) + timedelta(minutes=15 * n) for n in range(96 * days)]
    found = analysis(tmp_path, dict.fromkeys(starts, (10, 20)) | {starts[777]: (60, 90)})
    _, pct = line(plots.utilization(found, ax), "Card 3")
    assert len(pct) <= most_points and sorted(set(pct)) == [30, 150]


def test_cpc_picks_a_machine(tmp_path, ax):
    site = tmp_path / "site.csv"
    site.write_text("name,cpc,workload,rate\na,EAST,tls,1000\nb,WEST,tls,15000\n")
    plan = zcap.plan(site)
    with pytest.raises(zcap.InputError, match="give cpc='EAST' or 'WEST'"):
        plots.hardware(plan, ax)
    with pytest.raises(zcap.InputError, match="did you mean WEST"):
        plots.hardware(plan, ax, cpc="WST")
    assert line(plots.hardware(plan, ax, cpc="west"), "CPs: 4")[0][-1] == 30_000


@pytest.mark.parametrize(
    ("plot", "result", "says"),
    [
        (plots.fit, lambda: zcap.model("rsa-2048-crt"), "two lengths"),
        (plots.fit, lambda: zcap.fit(zcap.catalog("aes-*-cbc")), "too many"),
        (plots.fit, lambda: "aes-256-gcm", "give what zcap.fit or zcap.model returns"),
        (plots.hardware, zcap.catalog, "columns of a sweep"),
        (plots.rmf, lambda: tls(rate=100, card_mode="none"), "uses no card"),
        (plots.latency, lambda: tls(cps=1, current_msu=900), "no room"),
        (plots.rmf, lambda: tls(platform="linux"), "no card under z/OS"),
        (plots.comparison, tls, "give what zcap.compare returns"),
        (plots.growth, tls, "no growth"),
        (plots.utilization, tls, "give what zcap.analyze returns"),
    ],
)
def test_a_result_without_that_plot_is_refused(plot, result, says, ax):
    with pytest.raises(zcap.InputError, match=says):
        plot(result(), ax)
