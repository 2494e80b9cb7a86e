"""`zcap validate`."""

import pytest

from zcap._catalog.figures import named_rows
from zcap._validation.check import Check


def test_every_required_check_is_met_and_misses_are_shown(cli):
    run = cli("validate", "--format", "json")
    checks = {check["name"]: check for check in run.json["checks"]}
    assert (run.status, run.json["passed"]) == (0, True)
    assert set(named_rows("tls-ratios.csv")) | set(named_rows("z9-tls.csv")) <= set(checks)
    predicted = checks["accelerator rate from the coprocessor row"]
    assert predicted["model"] == pytest.approx(15232 * 10847 / 12082)
    assert (predicted["role"], checks["accelerator: rate"]["role"]) == (
        "independent",
        "calibration",
    )
    assert checks["coprocessor-dhe"]["status"] == "miss"
    # OpenSSL's RSA decapsulation was not fitted: 540.4 a second, beside 540.5 signatures.
    unfitted = checks["z17 OpenSSL rsa-2048-decapsulate sw"]
    assert (unfitted["published"], unfitted["model"]) == pytest.approx((1e6 / 540.4, 1e6 / 540.5))


def test_a_failed_check_is_printed_and_exits_1(cli, monkeypatch):
    made_up = Check("made up", 100, 104, "/s", "independent", 3, "nowhere")
    monkeypatch.setattr("zcap._cli.validate.all_checks", lambda: {"Group": [made_up]})
    run = cli("validate")
    assert run.status == 1
    assert "made up        100    104  +4.0      3  indep.  FAIL" in run.out


def test_plans_are_computed_from_the_data(monkeypatch):
    import zcap

    monkeypatch.setattr("zcap._workloads.costs._memory", lambda key: [])
    monkeypatch.setitem(named_rows("tls.csv")["accelerator"], "cpu_pct", "27.66")
    assert zcap.plan("tls", rate=15_000).cp.busy == pytest.approx(2.4667 / 2, rel=1e-4)
