"""`zcap discover` as a command, on the example."""

import io
import shutil

import made_up_site
import pytest
from places import EXAMPLES

import zcap

FILES = ("smf.dump", "rmf.txt", "d-m-cpu.txt")


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES / "discover", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_the_example_is_what_its_generator_writes(tmp_path):
    for name, data in made_up_site.files().items():
        assert (tmp_path / name).read_bytes().splitlines() == data.splitlines(), name


def test_it_prints_what_it_found_and_writes_a_site_that_plans(cli):
    run = cli("discover", *FILES, "--output", "site.toml")
    assert (run.status, run.err) == (0, "Wrote site.toml\n")
    assert run.out.startswith("CPC1: model 8561-708, up to 1,054 MSU in use, 2 accelerators")
    assert max(map(len, run.out.splitlines())) <= 80
    assert "has never met a real record" in " ".join(run.out.split())
    planned = cli("plan", "site.toml", "--format", "json").json
    assert {w["name"]: w["rate"] for w in planned["workloads"]} == {
        "CICSA:443": 2400,
        "ZCONNECT:9443": 600,
        "BRANCH.TO.QM01": 2000,
        "XFER:1364": 0.5,
        "DB2ADIST:448": 4,
    }


def test_the_cost_of_tls_1_3_is_two_commands(cli):
    cli("discover", *FILES, "--output", "site.toml")
    cases = cli("compare", "site.toml", "--vs", "protocol=1.3", "--format", "json").json["cases"]
    today, after = (case["machines"][0]["today"]["msu_used"] for case in cases)
    assert today == pytest.approx(1687 * 5 / 8, rel=1e-3)  # the work is already in it
    assert after > today + 10
    assert [left["workload"] for left in cases[1]["untouched"]] == ["DB2ADIST:448"]


def test_a_window_with_a_doubtful_dot_is_refused(cli):
    assert "1500s" in cli("discover", "haproxy.log", "--window", "1.500s").err


def test_json_is_what_python_gives(cli):
    printed = cli("discover", *FILES, "--format", "json").json
    assert printed == zcap.discover(FILES).to_dict()
    assert printed["machines"][0]["current_msu"] == pytest.approx(1687 * 5 / 8, rel=1e-3)
    found = zcap.discover(*FILES)
    assert list(found.to_frame().name)[-1] == "QM01.TO.AUDIT"
    assert repr(found) + "\n" == cli("discover", *FILES).out


@pytest.mark.parametrize("extension", ["csv", "xlsx", "html", "md", "json"])
def test_other_outputs(cli, tmp_path, extension):
    assert cli("discover", *FILES, "--output", f"found.{extension}").status == 0
    data = (tmp_path / f"found.{extension}").read_bytes()
    assert data.startswith(b"PK") if extension == "xlsx" else b"ZCONNECT:9443" in data
    if extension in ("csv", "xlsx"):
        assert "is the table of `zcap discover`" in cli("plan", f"found.{extension}").err


def test_a_file_of_no_use_is_a_warning_and_alone_an_error(cli):
    assert "nginx.conf is of no use" in cli("discover", "smf.dump", "nginx.conf").out
    run = cli("discover", "nginx.conf", "apache.conf", "--output", "site.toml")
    assert (run.status, run.err[:38]) == (2, "zcap: None of the 2 files can be used.")


def test_an_input_is_never_written_over(cli, tmp_path):
    (tmp_path / "d-m-cpu.txt").rename("m.toml")
    assert cli("discover", "m.toml", "--output", "m.toml").status == 2
    with pytest.raises(zcap.InputError, match="is also an input"):
        zcap.discover("m.toml").save(tmp_path / "m.toml")
    assert "CPC SI" in (tmp_path / "m.toml").read_text("utf-8")


@pytest.mark.parametrize("window", ["0s", "soon", "-5s", "99h"])
def test_a_bad_window(cli, window):
    run = cli("discover", "haproxy.log", f"--window={window}")
    assert (run.status, "window" in run.err) == (2, True)


def test_standard_input_is_no_baseline(cli, tmp_path, monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO((tmp_path / "rmf.txt").read_bytes()), "utf-8")
    monkeypatch.setattr("sys.stdin", piped)
    assert "baseline from standard input" in cli("discover", "-", "--output", "site.toml").out
    assert cli("plan", "site.toml").status == 0


def test_other_commands_point_here(cli):
    assert "give it to `zcap discover`" in cli("analyze", "haproxy.log").err
    assert "give it to `zcap discover`" in cli("plan", "d-m-cpu.txt").err


@pytest.mark.parametrize("name", ["site.toml", "site-load.csv"])
def test_what_someone_has_edited_is_replaced_only_by_force(cli, tmp_path, name):
    command = "discover", "smf.dump", "--output", "site.toml"
    assert cli("discover", "haproxy.log", "--output", "site.toml").status == 0
    assert cli(*command).status == 0
    written = (path := tmp_path / name).read_text("utf-8")
    path.write_bytes(written.replace("\n", "\r\n").encode("utf-8-sig"))  # only saved again
    assert cli(*command).status == 0
    for edited in (written.replace("2", "3", 1), written + "# mine\n"):
        path.write_text(edited, "utf-8")
        run = cli(*command)
        assert (run.status, f"{name} has been edited" in run.err) == (2, True)
        with pytest.raises(zcap.InputError, match="force=True"):
            zcap.discover("d-m-cpu.txt").save("site.toml")
        assert path.read_text("utf-8") == edited
    assert cli(*command, "--force").status == 0
    assert path.read_text("utf-8") == written


@pytest.mark.parametrize("number", ["0.5", "nan", "inf"])
def test_fewer_than_one_request_for_each_connection_is_refused(cli, number):
    assert "1 or more" in cli("discover", "haproxy.log", "--requests-per-connection", number).err


def test_two_commands_give_a_dated_order_and_a_bill(cli):
    cli("discover", *FILES, "--output", "site.toml")
    run = cli("plan", "site.toml", "--protocol", "1.3", "--growth", "20%", "--format", "json")
    (order,) = run.json["orders"]
    assert order["model"] == "8561-709"
    assert "2026-12" < order["schedule"][0]["date"] <= "2029-12"
    assert order["peak_start"]["cp"] == "2026-12-08T10:00:00"
    # The made-up machine has 1.8 + 3.2 x the day's shape CPs busy, highest from 09:00 to 13:00.
    shapes = [made_up_site.day(made_up_site.PEAK.replace(hour=hour)) for hour in range(9, 13)]
    before_msu = 1687 / 8 * (1.8 + 3.2 * sum(shapes) / 4)
    assert order["bill"]["four_hour_msu_before"] == pytest.approx(before_msu, rel=1e-3)
