import math
import subprocess
import sys
from datetime import timedelta

import pytest
from activity_files import (
    BLOG,
    CARDS,
    EXAMPLE,
    REPORT,
    TEN,
    analyzed,
    fixture,
    messages,
    pick,
    values,
    with_files,
)
from made_up_rmf import example, many_clients, report
from pytest import approx

from zcap import InputError
from zcap._analysis.advice import listed
from zcap._api.analysis import load_baseline
from zcap._errors import Remark

QUARTER = timedelta(minutes=15)
# "IBM z15 Performance of Cryptographic Operations", section 3.3.10, with 8 jobs.
CRT_2048, ME_2048 = 15_232, 133_757
# Section 3.3.6: a coprocessor with 8 jobs; and 1,617 a second with one, less 10 us on the CP.
SIGNATURES, SIGNATURE_MS = 12_104, 0.608


def coprocessors(*utils, start=TEN, system="PRD1", **options):
    cards = {(number, "CEX7C"): (20 * util, util) for number, util in enumerate(utils)}
    return report(system, start, cards, **options)


def signing(*shares, start=TEN):
    """Coprocessors that make RSA 2048 signatures, each at a share of its throughput."""
    loads = (many_clients(share * SIGNATURES, SIGNATURE_MS) for share in shares)
    return report("PRD1", start, {(number, "CEX7C"): load for number, load in enumerate(loads)})


def accelerators(*rates, kind="CEX7A"):
    cards = {(n, kind): {"RSA CRT 2048": (rate, 98.0)} for n, rate in enumerate(rates)}
    return report("PRD1", TEN, cards)


def baseline(*contents, **options):
    return with_files(load_baseline, *contents, **options)


def test_the_blogs_extract():
    result = analyzed(report("PRD1", TEN, {(0, "CEX8A"): BLOG}))
    card = result["cards"][0]
    assert values(card, "peak_pct peak_summary_pct share_basis") == (152.7, 100, "scaled")
    assert card["share_pct"] == approx(100 * (10_000 / ME_2048 + 3000 / CRT_2048))
    advice = messages(result["advice"], "add_card")
    # IBM advises a second, and the third is the spare.
    assert all(words in advice for words in ("152.7%", "RMF shows 100", "add 2 accelerators"))


def test_mean_percentile_and_peak():
    utils = [*range(10), 90, *range(10, 20)]
    text = "".join(coprocessors(util, start=TEN + n * QUARTER) for n, util in enumerate(utils))
    card = analyzed(text)["cards"][0]
    assert values(card, "mean_pct p95_pct peak_pct") == (approx(280 / 21), 19, 90)
    assert card["peak_start"] == "2025-03-03T12:30:00"


def test_the_mean_weighs_intervals_by_length():
    text = coprocessors(80, minutes=15) + coprocessors(40, start=TEN + QUARTER, minutes=45)
    assert analyzed(text)["cards"][0]["mean_pct"] == 50


def test_a_coprocessors_share_is_unknown_but_bounded():
    card = analyzed(coprocessors(40))["cards"][0]
    assert values(card, "share_pct share_low_pct share_high_pct") == (None, 5, 40)


def test_an_older_accelerators_share_reaches_up_to_its_busy_time():
    card = analyzed(accelerators(CRT_2048 / 4, kind="CEX5A"))["cards"][0]
    assert values(card, "share_pct share_high_pct share_basis") == (25, 98, "scaled")


def test_two_lpars_of_one_machine_count_each_card_once():
    second = coprocessors(60.4, 30, system="PRD2", start=TEN + timedelta(seconds=1), lpar_part=0.2)
    result = analyzed(coprocessors(60, 30, lpar_part=0.7), second)
    assert result["warnings"] == []
    assert [values(card, "machine intervals") for card in result["cards"]] == [("PRD1+PRD2", 1)] * 2
    assert len(result["rows"]) == 6
    lpars = result["cards"][1]["lpars"]
    assert [values(lpar, "system part_pct") for lpar in lpars] == [("PRD1", 70), ("PRD2", 20)]
    assert result["modes"][0]["load_high"] == 0.904


def test_two_files_of_one_interval_count_once():
    assert analyzed(REPORT, REPORT)["rows"] == analyzed(REPORT)["rows"]


def test_systems_with_other_figures_are_other_machines():
    both = coprocessors(60, 30), coprocessors(20, 10, system="TST1")
    result = analyzed(*both)
    assert [mode["machine"] for mode in result["modes"]] == ["PRD1", "TST1"]
    assert [mode["load_high"] for mode in analyzed(*both, cpc="tst1")["modes"]] == [0.3]
    with pytest.raises(InputError, match=r"--cpc TST2 .*did you mean TST1"):
        analyzed(*both, cpc="TST2")


def test_systems_that_never_overlap_are_one_machine_by_assumption():
    result = analyzed(
        coprocessors(60, 30), coprocessors(20, 10, system="PRD2", start=TEN + QUARTER)
    )
    assert len(result["cards"]) == 2
    assert "PRD1 and PRD2 are taken to be one machine" in messages(result["warnings"])


def test_a_screen_names_the_machine_of_a_report():
    result = analyzed(fixture("screens.txt"), coprocessors(10, start=TEN + QUARTER))
    assert {row["cpc"] for row in result["rows"] if row["system"] == "PRD1"} == {"EAST"}


def test_an_hour_that_comes_twice_keeps_the_busier_figures():
    night = TEN.replace(hour=1)
    result = analyzed(coprocessors(20, start=night) + coprocessors(60, start=night))
    assert (result["cards"][0]["peak_pct"], result["warnings"]) == (60, [])
    by_day = analyzed(coprocessors(20) + coprocessors(60))
    assert "two machines have one name" in messages(by_day["warnings"], "counted_once")


def test_imbalance():
    uneven, even = analyzed(coprocessors(60, 15)), analyzed(coprocessors(60, 54))
    assert [result["modes"][0]["imbalance_pct"] for result in (uneven, even)] == [75, 10]
    assert "card 0 averages 60.0% and card 1 15.0%" in messages(uneven["advice"], "imbalance")
    assert not messages(even["advice"], "imbalance")


@pytest.mark.parametrize(
    ("text", "after_pct", "survives"),
    [
        (accelerators(CRT_2048 / 4, CRT_2048 / 2), 75, True),
        (accelerators(CRT_2048 * 0.75, CRT_2048 / 2), 125, False),
        (signing(0.6, 0.6, 0.6), approx(90, rel=0.02), True),
        (signing(0.6, 0.6), approx(120, rel=0.02), False),
        (coprocessors(10), None, False),
    ],
    ids=range(5),
)
def test_the_loss_of_one_card(text, after_pct, survives):
    mode = analyzed(text)["modes"][0]
    assert values(mode, "share_after_loss_pct survives_loss") == (after_pct, survives)


def test_a_baseline_takes_the_peak_of_the_sum_not_the_sum_of_peaks():
    shares = [(0.35, 0.05, 0), (0.25, 0.25, 0), (0.05, 0.35, 0)]
    text = "".join(signing(*each, start=TEN + n * QUARTER) for n, each in enumerate(shares))
    found = baseline(text)
    mode = found.modes["coprocessor"]
    assert (mode.cards, mode.idle, mode.peak) == ((0, 1, 2), (2,), "2025-03-03T10:15:00")
    load, low, high = mode.load
    assert (list(load.values), mode.basis) == (approx([0.4, 0.5, 0.4], rel=0.02), "assumed")
    requests = SIGNATURES / 4 * SIGNATURE_MS / 1000  # on each card
    busy = 2 * (1 - math.exp(-requests))
    assert (low.peak, high.peak) == approx((busy / 8, busy), rel=0.001)
    assert mode.requests["total"].peak == approx(2 * requests, rel=0.002)
    assert list(found.modes) == ["coprocessor"]
    assert "inferred from their busy time" in found.notes[0]


def test_a_baseline_of_accelerators():
    found = baseline(accelerators(CRT_2048 / 4, CRT_2048 / 2))
    mode = found.modes["accelerator"]
    assert (mode.load, mode.basis, found.notes) == ((0.75, 0.75, 0.75), "measured", ())
    assert mode.requests == {"crt-2048": approx(-2 * math.log(1 - 0.98))}


def test_a_baseline_of_rates_alone():
    found = baseline(fixture("monitor.csv"))
    mode = found.modes["accelerator"]
    load, _, high = mode.load
    assert (load.peak, high.peak, mode.requests) == (7616 / CRT_2048, 1, {})
    assert "RSA-2048 private-key" in " ".join(found.notes)


def test_a_card_that_changed_mode_is_installed_once():
    later = report("PRD1", TEN + QUARTER, {(0, "CEX7C"): (200, 10), (1, "CEX7A"): BLOG})
    modes = baseline(coprocessors(10, 10) + later).modes
    assert (modes["coprocessor"].cards, modes["accelerator"].cards) == ((0,), (1,))


def test_a_damaged_row_at_the_peak_is_not_an_idle_card():
    damaged = signing(0.4, 0.25, start=TEN + QUARTER).replace("3026", "30?6")
    found = baseline(signing(0.1, 0.1) + damaged)
    assert found.modes["coprocessor"].load[0].peak == approx(2 * 0.4, rel=0.02)
    assert "line 19: this row is cut off or damaged" in found.problems[0]


def test_a_baseline_is_one_machines():
    with pytest.raises(InputError, match=r"EAST and WEST; choose one with --cpc"):
        baseline(fixture("screens.txt"))
    assert baseline(fixture("screens.txt"), cpc="WEST").modes["accelerator"].load[2] == 0.3


def test_a_baseline_needs_the_modes():
    with pytest.raises(InputError, match="--output JSON"):
        baseline(fixture("zcryptstats.csv"))


def test_a_baseline_loads_no_pandas():
    code = (
        "import sys; from zcap._api.analysis import load_baseline; load_baseline(sys.argv[1:]); "
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, EXAMPLE], check=False).returncode == 0


def test_a_card_missing_from_an_interval_is_pointed_out():
    later = report("PRD1", TEN + QUARTER, dict(list(CARDS.items())[:-1]))
    result = analyzed(REPORT + later)
    assert pick(result["cards"], card=5)["mean_pct"] == 40
    assert "card 5 of PRD1" in messages(result["warnings"], "partial_records")


def test_the_example_is_what_its_script_writes():
    assert EXAMPLE.read_text(encoding="utf-8") == example()


def test_only_the_first_ten_damaged_parts_are_listed():
    warnings = [Remark("emulated", "other"), *(Remark("damaged", f"{n}") for n in range(12))]
    assert listed(warnings, "more") == [*"0123456789", "more", "other"]
    assert listed(warnings[:11], "more") == [*"0123456789", "other"]
