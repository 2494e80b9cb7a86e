"""Data set encryption. On z14, IBM's two archives added 371 to 374 us for each MB logged."""

import pytest
from pytest import approx

import zcap


def test_one_copy_is_half_and_the_range_runs_from_the_bare_cipher_to_both():
    plan = zcap.plan("dataset", bytes_per_sec="20TB/8h", machine="z14")
    per_sec = 20e6 / (8 * 3600)
    assert (plan.rate, plan.cp.us_per_unit, plan.basis) == (
        approx(per_sec),
        approx(186.25),
        "scaled",
    )
    # Protected-key XTS does 10,649 MB/s in 4K blocks on z15.
    assert (plan.cp.low, plan.cp.high) == approx((per_sec / 10_649, per_sec * 374e-6), rel=0.07)


def test_secure_keys_need_a_coprocessor_with_next_to_no_load():
    cards = zcap.plan("dataset", bytes_per_sec="1GB/s").cards.coprocessor
    assert (cards.total, cards.load) == (2, approx(0, abs=1e-3))
    assert not zcap.plan("dataset", bytes_per_sec="1GB/s", accelerators=2).feasible
    assert (
        zcap.plan("dataset", bytes_per_sec="1GB/s", key_mode="clear").cards.coprocessor.total == 0
    )


def test_protected_keys_of_an_operation_say_so_too():
    plan = zcap.plan("operation", operation="aes-256-xts", bytes="4K", rate=1, key_mode="protected")
    assert any("needs a coprocessor" in sentence for sentence in plan.assumptions)


@pytest.mark.parametrize(("volume", "times"), [("8TB/8h", 1), ("24TB/24h", 3), ("24TB/day", 3)])
def test_a_days_volume_is_no_peak(volume, times):
    plan, peak = (zcap.plan("dataset", bytes_per_sec=each) for each in (volume, "1TB/h"))
    assert (plan.cp.busy, plan.cp.high) == approx((peak.cp.busy, times * peak.cp.high))
    assert any("not a peak" in each for each in plan.guesses) == (times > 1)
