"""`sweep` and `compare`."""

import csv
import io
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from strategies import machine, rates, workloads

import zcap

AXES = {
    **machine,
    "cp_target": st.none() | st.floats(0.3, 1),
    "resumption": st.floats(0, 1),
    "payload": st.integers(0, 10**5),
    "message_size": st.integers(0, 10**7),
    "key_reuse": st.sampled_from([0, 1, 5, 64, "unlimited"]),
    "recipients": st.integers(1, 4),
    "bytes": st.integers(1, 2**22),
    "key_bits": st.sampled_from([1024, 2048, 3072, 512]),
    "accelerators": st.integers(0, 2),
}


@st.composite
def grids(draw):
    options = draw(workloads)
    known = zcap.plan(**options, rate=1).inputs
    names = draw(
        st.lists(
            st.sampled_from([n for n in AXES if n in known]), min_size=1, max_size=2, unique=True
        )
    )
    axes = {name: draw(st.lists(AXES[name], min_size=2, max_size=3)) for name in names}
    if "accelerators" in axes:
        options = {**options, "coprocessors": 4}
    fixed = {name: value for name, value in options.items() if name not in axes}
    return fixed, {"rate": draw(st.lists(rates, min_size=2, max_size=2)), **axes}


@pytest.mark.filterwarnings("error")
@settings(max_examples=20)
@given(grids())
def test_every_row_equals_the_single_plan(grid):
    fixed, axes = grid
    rows = zcap.sweep(**fixed, **axes).to_dict("records")
    for row, values in zip(rows, itertools.product(*axes.values()), strict=True):
        try:
            plan = zcap.plan(**fixed, **dict(zip(axes, values, strict=True)))
        except zcap.InputError as error:
            assert row["refused"] == str(error)
            assert pd.isna(row["cp_busy"])
            continue
        assert pd.isna(row["refused"])
        for name, expected in plan.to_frame().iloc[0].drop(list(plan.inputs)).items():
            if expected is None:
                assert pd.isna(row[name]), name
            else:
                assert row[name] == (
                    approx(expected, rel=1e-6, abs=1e-9)
                    if isinstance(expected, float)
                    else expected
                ), name


def test_the_table_is_tidy():
    frame = zcap.sweep("tls", rate=range(1_000, 50_001, 1_000), key_bits=np.array([2048, 4096]))
    assert list(frame.columns[:3]) == ["workload", "rate", "key_bits"]
    assert len(frame) == 100
    row = frame.query("rate == 15000 and key_bits == 2048").iloc[0]
    assert (row.cp_required, row.accelerator_total, row.basis) == (4, 3, "measured")


def test_series_are_paired_and_keep_their_index():
    hours = pd.date_range("2026-03-02 09:00", periods=2, freq="h")
    cases = pd.DataFrame({"rate": [13_456, 6728], "key_bits": [2048, 4096]}, hours)
    cases["load"] = zcap.sweep("tls", rate=cases.rate, key_bits=cases.key_bits).accelerator_load
    # A card does 15,232 bare operations a second at 2,048 bits, and 2,222 at 4,096.
    assert list(cases["load"]) == approx([1, 15_232 / 2222 / 2])
    crossed = zcap.sweep("tls", rate=cases.rate, key_bits=[2048, 4096])
    assert list(crossed.index) == list(hours.repeat(2))
    assert list(crossed.accelerator_load) == approx([1, 15_232 / 2222, 0.5, 15_232 / 2222 / 2])
    with pytest.raises(zcap.InputError, match="key_bits has another index than rate"):
        zcap.sweep("tls", rate=cases.rate, key_bits=cases.key_bits[::-1])


def test_a_data_frame_has_a_case_in_each_row_and_a_blank_is_the_default():
    cases = pd.DataFrame(
        {
            "workload": ["tls", "operation", "tls"],
            "rate": [13_456, 15_232 / 2, 13_456],
            "operation": [None, "rsa-2048-crt", None],
            "resumption": [np.nan, np.nan, 0.75],
        },
        ["web", "signing", "api"],
    )
    loads = zcap.sweep(cases, machine="z15").accelerator_load
    assert loads.to_dict() == approx({"web": 1, "signing": 0.5, "api": 0.25})
    with pytest.raises(zcap.InputError, match="rate is both a column and an option"):
        zcap.sweep(cases, rate=5)


@pytest.mark.parametrize(
    ("workload", "name"), [("tls", "rate"), ("mq-ams", "rate"), ("dataset", "bytes_per_sec")]
)
def test_a_rate_of_0_needs_nothing(workload, name):
    idle, busy = zcap.sweep(workload, **{name: pd.Series([0, 1000])}).itertuples()
    assert idle.feasible and pd.isna(idle.refused)
    assert (idle.cp_busy, idle.cp_required, busy.cp_required) == (0, 0, 1)
    assert (idle.accelerator_total, idle.coprocessor_total) == (0, 0)


@pytest.mark.parametrize("name", ["profile", "baseline", "current_msu"])
def test_a_file_that_every_row_needs_and_that_cannot_be_read_is_an_error(name, tmp_path):
    with pytest.raises(zcap.InputError, match=r"none\.csv does not exist"):
        zcap.sweep("tls", rate=[1, 2], **{name: tmp_path / "none.csv"})


def test_a_value_that_cannot_be_read_is_refused_in_its_row():
    frame = zcap.sweep("tls", rate=[-1, 100], protocol=["1.2", "1.3"], key_exchange="rsa")
    assert [str(reason)[:12] for reason in frame.refused] == ["rate: '-1' i"] * 2 + [
        "nan",
        "key_exchange",
    ]


@pytest.mark.parametrize(
    "axes", [{"rate": range(1, 10**12)}, {"rate": range(1, 2000), "payload": range(2000)}]
)
def test_a_huge_grid_is_refused_at_once(axes):
    with pytest.raises(zcap.InputError, match="the limit is 2,000,000"):
        zcap.sweep("tls", **axes)


def test_command_line_lists_and_ranges(cli):
    run = cli(
        "sweep",
        "--workload",
        "tls",
        "--rate",
        "5k:15k:5k",
        "--no-fips",
        "--fips",
        "--concurrency",
        "unlimited",
        "--format",
        "csv",
    )
    rows = list(csv.DictReader(io.StringIO(run.out)))
    assert [(float(r["rate"]), r["fips"]) for r in rows] == list(
        itertools.product([5e3, 1e4, 1.5e4], ["false", "true"])
    )
    assert (rows[4]["cp_required"], rows[4]["concurrency"], rows[4]["refused"]) == (
        "4",
        "unlimited",
        "",
    )


def test_a_comma_that_could_be_a_thousands_separator(cli):
    assert (
        "could be one number or several" in cli("sweep", "--workload", "tls", "--rate", "7,500").err
    )
    rows = cli("sweep", "--workload", "tls", "--rate", "15,000", "--format", "json").json["rows"]
    assert [row["rate"] for row in rows] == [15_000]


def test_compare_gives_differences_from_the_first(cli):
    arguments = [
        "--workload",
        "tls",
        "--rate",
        "15k",
        "--key-bits",
        "2048,4096",
        "--vs",
        "protocol=1.3",
    ]
    first, longer, later = cli("compare", *arguments, "--format", "json").json["cases"]
    assert first["changes"] == {"key_bits": 2048, "protocol": "1.2"}
    # 15,000 / (2,222 x 0.883) / 0.7 is 10.9 cards, against 2.
    assert (longer["difference"]["accelerator_total"], longer["difference"]["cp_required"]) == (
        9,
        0,
    )
    assert later["difference"]["cp_busy"] == approx(2.4667 * (1.26 * 1.16 - 1), rel=1e-3)
    assert "takes 9 more adapters" in " ".join(cli("compare", *arguments).out.split())


def test_compare_keeps_a_refused_case_with_its_reason(cli):
    run = cli(
        "compare", "--workload", "tls", "--rate", "15k", "--protocol", "1.3", "--machine", "z15,z9"
    )
    assert run.status == 0
    assert "B: --protocol has no data on z9" in run.out
    assert "nothing to compare" in cli("compare", "--workload", "tls", "--rate", "15k").err


def test_a_length_that_alone_has_a_row_is_not_refused_with_the_others():
    frame = zcap.sweep("operation", operation="random", rate=1000, bytes=[8, 9, 10])
    assert list(frame.refused.notna()) == [False, True, True]
