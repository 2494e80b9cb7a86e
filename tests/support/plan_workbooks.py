"""What it means for a workbook to agree with a plan."""

import pytest

from zcap._reports.workbook.plan import write_plan

CARDS = {"accelerator": "accelerators", "coprocessor": "coprocessors", "ep11": "ep11_cards"}


def close(expected, rel=1e-6):
    if isinstance(expected, str | None):
        return expected or "-"
    return pytest.approx(expected, rel=rel, abs=1e-5)


def assert_agrees(values, plan, suffix="", rel=1e-6, but=()):
    cp, rmf = plan.cp, plan.cards.accelerator.rmf
    expected = {
        "cp_busy": cp.busy,
        "cp_required": cp.required or "no model",
        "model": cp.model or (cp.msu_used and "no model"),
        "max_rate": plan.max_rate,
        "weakest_basis": plan.basis,
        **{name: getattr(cp, name) for name in ("msu_used", "msu_rated")},
        **{f"msu_added{end}": getattr(cp, f"msu_added{end}") for end in ("", "_low", "_high")},
        **{name: getattr(rmf, name) for name in ("me_pct", "crt_pct", "sum_pct")},
    }
    for mode, name in CARDS.items():
        cards = getattr(plan.cards, mode)
        expected |= {f"{name}_total": cards.total, f"{name}_load": cards.load}
        expected |= {} if cards.add is None else {f"{name}_add": cards.add}
    expected = {name: close(value, rel) for name, value in expected.items() if name not in but}
    found = {name: values[f"out_{name}{suffix}"] for name in expected}
    assert found == expected, {n: (found[n], x) for n, x in expected.items() if found[n] != x}
    assert values[f"out_status{suffix}"].startswith("CANNOT") != plan.feasible


def written(plan, path):
    write_plan(plan, path)
    return path
