"""Options: one declaration, for the command line, Python and files."""

import pydoc

import numpy as np
import pandas as pd
import pytest
from places import ROOT

import zcap
from zcap._errors import Message, with_keys
from zcap._inputs import keys
from zcap._inputs.keys import option_names
from zcap._workloads import WORKLOADS


def test_two_workloads_give_one_name_different_meanings(tmp_path):
    # To MQ a message is at most 100M; to TLS it is the mean send, and has no default.
    assert zcap.plan("tls", bytes_per_sec=1e6, message_size="200M").feasible
    with pytest.raises(zcap.InputError, match="MQ's limit"):
        zcap.plan("mq-ams", rate=1, message_size="200M")
    assert [zcap.plan(w, rate=1).inputs["message_size"] for w in ("tls", "mq-ams")] == [None, 2048]

    frame = zcap.sweep(["tls", "mq-ams"], rate=1, message_size=["200M", 0])
    assert frame.refused.notna().tolist() == [False, True, True, False]

    site = tmp_path / "site.toml"
    workloads = "".join(
        f'[[workloads]]\nname = "{w}"\nworkload = "{w}"\n' for w in ("tls", "mq-ams")
    )
    site.write_text(f'rate = 1\nmessage_size = "200M"\n{workloads}', encoding="utf-8")
    with pytest.raises(
        zcap.InputError, match=r"site\.toml: workload 'mq-ams': message_size: .*MQ's"
    ):
        zcap.plan(site)


def test_help_shows_every_option():
    text = pydoc.render_doc(zcap.plan)
    assert all(f" {name}: " in text for name in option_names()[1:])


def test_a_message_is_worded_at_the_edge_and_leaves_a_users_text_alone():
    message = Message("$no_poll_thread and $key_bits {}", "--my-file $rate {x}")
    assert message == "--no-poll-thread and --key-bits --my-file $rate {x}"
    assert with_keys(message) == "poll_thread = false and key_bits --my-file $rate {x}"


@pytest.mark.parametrize(
    ("name", "typed", "readings"),
    [
        ("rate", "12.250", "12.25 or 12250"),
        ("rate", "15.000/s", "15/s or 15000/s"),
        ("current_msu", "1.250", "1.25 or 1250"),
        ("payload", "16.000", "16 or 16000"),
    ],
)
def test_a_dot_that_may_group_thousands_is_refused(name, typed, readings):
    with pytest.raises(zcap.InputError, match=f"^{name}: .* could be {readings};"):
        zcap.plan("tls", **{"rate": 1, name: typed})


@pytest.mark.parametrize("rate", ["0.125", "12.25", 12.125])
def test_a_dot_that_cannot_group_thousands_is_a_decimal(rate):
    plan = zcap.plan("tls", rate=rate)
    assert (plan.rate, plan.warnings) == (float(rate), [])


@pytest.mark.parametrize("value", [pd.Series([1, 2]), np.array([1]), pd.NA, 10**5000], ids=type)
def test_what_is_not_one_value_is_refused_as_any_option(value):
    for name in set(option_names()) - {"workload", "operation"}:
        with pytest.raises(zcap.InputError):
            zcap.plan("tls", **{"rate": 1, name: value})


@pytest.mark.parametrize(("typed", "per_sec"), [("3M/15min", 3e6 / 900), ("36k per 2 hours", 5)])
def test_a_rate_over_a_window(typed, per_sec):
    assert zcap.plan("tls", rate=typed).rate == pytest.approx(per_sec)


def test_the_workload_in_the_docs_plans(monkeypatch, request):
    text = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
    names = {}
    exec(text.split("```python")[1].split("```")[0], names)
    monkeypatch.setitem(WORKLOADS, "tokens", names["Tokens"])
    for remembered in (keys._declaring, keys.option_names, keys.owners):
        remembered.cache_clear()
        request.addfinalizer(remembered.cache_clear)
    plan = zcap.plan("tokens", rate=12_104, signers=2)  # one card signs 12,104 a second
    assert (plan.cards.coprocessor.load, plan.cp.us_per_unit) == pytest.approx((2, 30))
