"""To much of the world 12.250 is over twelve thousand. Typed, it is refused; stored, a decimal."""

import pandas as pd
import pytest

import zcap


def dotted(warnings):
    return [warning["message"] for warning in warnings if warning["code"] == "dotted_number"]


def fitted(tmp_path, *rates):
    path = tmp_path / "rates.csv"
    rows = [f"rsa-{bits}-crt,{rate}\n" for bits, rate in zip((2048, 4096), rates, strict=False)]
    path.write_text("".join(["operation,ops_per_sec\n", *rows]), encoding="utf-8")
    return zcap.fit(path).to_dict()


def test_a_rate_in_a_table_of_measurements(tmp_path):
    result = fitted(tmp_path, "12.250", "950")
    assert result["models"][0]["points"][0]["measured"] == 12.25
    (message,) = dotted(result["warnings"])
    assert "12.250 is read as 12.25; if its dots group thousands, write 12250" in message


@pytest.mark.parametrize("rates", [["12.25"], ["0.125"], ["12.250", "1950.125"], ["1.250e3"]])
def test_a_table_whose_figures_settle_it(tmp_path, rates):
    assert not dotted(fitted(tmp_path, *rates)["warnings"])


def test_a_stored_number_was_not_typed():
    frame = pd.DataFrame({"operation": ["rsa-2048-crt"], "ops_per_sec": [12.125]})
    assert not dotted(zcap.fit(frame).to_dict()["warnings"])


@pytest.mark.parametrize(
    ("line", "grouped"),
    [
        ("predict aes-256-gcm --bytes 512,16.000", "16000"),
        ("plan --workload tls --rate +12.250", "+12250"),
        ("plan --workload tls --rate 3M/1.440min", "3M/1440min"),
        ("sweep --workload tls --rate 12.250", "12250"),
        ("sweep --workload tls --rate 1.250:3:1 --format csv", "1250"),
        ("compare --workload tls --rate 1.250:3:1", "1250"),
        ("compare --workload tls --rate 5 --vs current_msu=1.250", "1250"),
    ],
)
def test_every_command_gives_both_readings(cli, line, grouped):
    run = cli(*line.split())
    assert (run.status, run.out) == (2, "")
    assert f" or {grouped}; write one of those." in run.err


def test_a_sweep_refuses_the_rows_in_doubt():
    frame = zcap.sweep("tls", rate=["12.25", "12.250"])
    assert frame.cp_busy.notna().tolist() == [True, False]
    assert "could be 12.25 or 12250" in frame.refused[1]


def test_a_models_length():
    model = zcap.model("aes-256-gcm")
    with pytest.raises(zcap.InputError, match="could be 512 or 512000"):
        model.ops_per_sec("512.000")


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("name,workload,rate\nweb,tls,12.125\n", True),
        ("name;workload;rate;app_cpu_us\nweb;tls;12,125;0,5\n", False),
        ('[[workloads]]\nname = "web"\nworkload = "tls"\nrate = 12.125\n', True),
        (None, False),
    ],
    ids=["csv", "decimal commas", "toml", "xlsx"],
)
def test_a_sites_rate(tmp_path, text, warned):
    path = tmp_path / "site.xlsx"
    pd.DataFrame({"name": ["web"], "workload": ["tls"], "rate": [12.125]}).to_excel(
        path, index=False
    )
    if text:
        path.write_text(text, encoding="utf-8")
    site = zcap.plan(path).to_dict()
    assert (site["workloads"][0]["rate"], bool(dotted(site["warnings"]))) == (12.125, warned)
