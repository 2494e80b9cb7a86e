"""Plans for one operation, against the rows of the z15 paper."""

import pytest
from pytest import approx

import zcap
from zcap._catalog.measurement import group_series
from zcap._catalog.published import measurements
from zcap._operations import card_mode


def plan(operation, **options):
    return zcap.plan("operation", operation=operation, **options)


def test_every_published_series_can_be_planned_at_about_its_rate():
    series = [rows for rows in group_series(measurements()) if (rows[0].cards or 1) == 1]
    planned = 0
    for rows in series:
        row, mode = rows[-1], card_mode(rows[0].device)
        same = [
            s[0] for s in series if s[0].operation == row.operation and s[0].device == row.device
        ]
        if mode and (row.jobs or 1) < max(r.jobs or 1 for r in same if r.platform == row.platform):
            continue  # one job gives a card's delay, not its capacity
        result = plan(
            row.operation,
            rate=row.ops_per_sec,
            bytes=row.bytes,
            platform=row.platform,
            key_mode=row.key_mode,
            card_mode=mode or "none",
            interface=row.interface if row.interface in ("icsf", "native") and not mode else None,
            machine=row.machine,
        )
        on_card = mode and "cache" not in row.extra.get("note", "")
        load = getattr(result.cards, mode).load if on_card else result.cp.busy
        assert load == approx(1, rel=0.16 if "random" in row.operation else 0.1), row
        planned += 1
    assert planned > 200


def test_bytes_a_second_are_decimal_and_read_back():
    result = plan("aes-256-gcm", bytes="64K", bytes_per_sec="13767MB/s", interface="native")
    assert result.rate == approx(210_073, rel=1e-3)
    assert result.cp.busy == approx(1, rel=0.1)  # the fit is within 10% of a row
    assert zcap.plan(**result.inputs) == result


def test_icsf_does_2_9_times_as_much_on_4_cps():
    result = plan("sha-512", bytes=64, rate=1, cps=4)
    assert result.max_rate == approx(2.9 * 387_854, rel=0.02)


def test_deciphering_cbc_is_faster():
    shared = {"bytes": "1M", "rate": 100, "interface": "native"}
    ratio = (
        plan("aes-256-cbc", **shared).cp.busy / plan("aes-256-cbc", decipher=True, **shared).cp.busy
    )
    assert ratio == approx(1 + 2.59)


def test_the_key_mode_picks_the_device():
    shared = {"bytes": "4K", "rate": 10_000}
    assert plan("aes-256-cbc", key_mode="protected", **shared).cards.coprocessor.total == 0
    secure = plan("aes-256-cbc", key_mode="secure", **shared)
    assert secure.cards.coprocessor.load == approx(10_000 / 24_449, rel=0.1)


def test_the_host_cost_of_a_card_call_is_a_range_and_not_zero():
    result = plan("pin-translate", rate=30_000)
    assert result.cards.coprocessor.load == approx(30_000 / 22_955)
    assert result.cp.busy == approx(30_000 * (1 / 17_797 - 46e-6))
    assert result.cp.high == approx(30_000 * (164.45 - 103.95) / 1e6, rel=1e-3)
    assert (result.basis, [w.code for w in result.warnings]) == ("assumed", [])


def test_dilithium_goes_to_ep11():
    cards = plan("dilithium-sign", rate=470).cards.ep11
    assert (cards.load, cards.required) == (approx(2), 3)


def test_z14_signs_on_a_card_as_its_cpacf_has_no_curves():
    assert plan("ecdsa-p256-sign", rate=100, machine="z14").cards.coprocessor.load > 0
    with pytest.raises(zcap.InputError, match="elliptic curves"):
        plan("x25519-derive", rate=100, machine="z14")


def test_random_numbers_come_from_a_cache_that_the_card_refills_in_bulk():
    result = plan("random", bytes=8, rate=451_592)
    assert result.cp.busy == approx(1)
    assert result.cards.coprocessor.load == approx(451_592 * 8 / (44_680 * 8192))


def test_a_clear_key_row_is_no_measurement_of_secure_keys():
    assert plan("rsa-2048-crt", rate=1, key_mode="secure").cards.coprocessor.basis == "scaled"
