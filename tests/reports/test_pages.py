"""`--output FILE.html` and `--plot FILE`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from html_pages import Parsed
from places import EXAMPLES

from zcap._cli.command_line import quote

TLS = ("plan", "--workload", "tls", "--rate", "15000")
STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def page(cli):
    def written(*arguments, status=0):
        run = cli(*arguments, "--output", "page.html")
        assert (run.status, run.out) == (status, ""), run.err
        return Parsed(Path("page.html").read_text("utf-8"))

    return written


def opening():
    """Return the words that come before the first chart."""
    html = Path("page.html").read_text("utf-8")
    return " ".join(Parsed(html[: html.index("<img")]).text.split())


def test_a_plans_page_opens_on_what_a_signer_needs_and_stands_alone(page):
    shown = page(*TLS)
    for words in ("Order model 8561-704", "due Now", "564 MSU", "535 to 592", "How sure Measured"):
        assert words in opening()
    assert shown.text.count("Order model") == 1 and "CPs: 4 " in shown.charts[0]
    assert "IBM z15 Performance of Cryptographic Operations" in shown.text
    # 15,000 handshakes over the 13,456 of one card are 1.11 cards, and three are ordered.
    assert shown.row("One adapter lost")[1] == "yes, accelerators 56%"
    assert all(link.startswith("data:") for link in shown.links) and "script" not in shown.tags
    assert "url(" not in Path("page.html").read_text("utf-8")


def test_a_page_says_all_that_the_terminal_does(page, cli):
    arguments = ("plan", EXAMPLES / "payments.toml", "--details")
    on_page = " ".join(page(*arguments).text.split())
    points = cli(*arguments, "--format", "markdown").out.replace("\\", "").splitlines()
    points = [line[2:] for line in points if line.startswith("- ")]
    assert len(points) > 20 and [point for point in points if point not in on_page] == []


def test_load_over_time_and_growth_lead_with_their_charts_and_the_bill(page):
    # One busy hour counts a quarter: 564 / 4 = 141 MSU today, and 1.1 ** 3 times that in year 3.
    shown = page(*TLS, "--hours", "10:00-11:00", "--growth", "10%", "--msu-price", "10")
    day, months = shown.charts
    assert "Four-hour average" in day and "Now: model 8561-704" in months
    assert re.search(r"bill by year 3 18[5-8] MSU That is 1,8\d\d a month.* 141 MSU", opening())


def test_a_plan_that_cannot_be_met_says_so_first_and_dates_no_order(page):
    shown = page("plan", "--workload", "tls", "--rate", "5M", status=1)
    assert shown.headings[0].startswith("CANNOT BE MET") and " due" not in opening()
    assert "more processors than a z15 holds" in opening()


def test_linux_has_no_word_of_zos_tools(page):
    linux = ("--platform", "linux", "--hours", "08:00-18:00", "--growth", "9%")
    shown = page(*TLS, *linux, "--details")
    words = " ".join([shown.text, *shown.charts])
    assert len(shown.charts) == 4 and "IFLs" in words
    assert not any(word in words for word in ("RMF", "ICSF", "MSU"))


def test_a_comparisons_page_opens_on_its_verdict_and_chart(page):
    shown = page("compare", *TLS[1:], "--key-bits", "2048,4096")
    assert shown.headings[0].startswith("Case A (key_bits=2048) costs least")
    assert "To buy" not in opening() and "To buy: 8561-704" in shown.charts[0]


def test_work_without_cards_has_no_rmf_chart_and_can_show_its_sums(page):
    operation = ("--operation", "aes-256-gcm", "--bytes", "4K", "--bytes-per-sec", "2GB/s")
    shown = page("plan", "--workload", "operation", *operation, "--details", "--explain")
    assert len(shown.charts) == 2 and not any("RMF" in chart for chart in shown.charts)
    assert shown.headings.count("Working") == shown.headings.count("Sources") == 1


def test_a_sites_page_keeps_names_as_text(page):
    names = ["<script>alert(1)</script>", r"_$\oops$ & co", "\u652f\u4ed8"]
    tables = (f"[[workloads]]\nname = '{name}'\nrate = 2000\n" for name in names)
    top = "title = '</title><i>Shop'\nworkload = 'tls'\ngrowth = '30%'\n"
    Path("site.toml").write_text(top + "".join(tables), "utf-8")
    shown = page("plan", "site.toml", "--details")
    assert not shown.tags & {"script", "i"} and "</title><i>Shop" in shown.headings[0]
    for name in names:
        assert shown.row(name) and any(name[:10] in chart for chart in shown.charts)


def test_an_analysis_page_opens_with_the_advice(page):
    shown = page("analyze", EXAMPLES / "rmf-report.txt")
    assert shown.headings[1:3] == ["Advice", "Charts"] and "Sources" in shown.headings
    assert "over time" in shown.charts[0] and "120.7" in shown.charts[1]


@pytest.mark.parametrize(
    ("arguments", "charts", "cell"),
    [
        (("fit", EXAMPLES / "measurements.csv"), 2, "8,072,251"),
        (("predict", "rsa-2048-crt"), 0, "1,912"),
        (("catalog", "rsa-2048-crt"), 0, "15,232"),
    ],
)
def test_any_result_can_be_a_page(page, arguments, charts, cell):
    shown = page(*arguments)
    assert len(shown.charts) == charts and any(cell in row for row in shown.rows)


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
@pytest.mark.parametrize(
    "arguments",
    [
        (*TLS[:4], "54 M/h", "--client-auth", "--no-fips", "--baseline", "it's $a & b.txt"),
        ("analyze", "--cpc", "PRD1", "./-day.txt", "it's $a & b.txt"),
        ("sweep", *TLS[1:], "--rate", "1k:3k:1k", "--fips", "--no-fips"),
    ],
)
def test_the_command_on_a_page_makes_the_same_page(page, arguments):
    for name in ("it's $a & b.txt", "-day.txt"):
        shutil.copy(EXAMPLES / "rmf-report.txt", name)
    command, first = page(*arguments).command, Path("page.html").read_bytes()
    Path("page.html").unlink()
    script = f'zcap() {{ "$0" -m zcap "$@"; }}; {command}'
    subprocess.run(["sh", "-c", script, sys.executable], check=True, capture_output=True)
    assert Path("page.html").read_bytes() == first


def test_windows_gets_double_quotes():
    words = ["--rate", r"C:\RMF\day.txt", r"C:\My files\a&b.txt", "2048,4096"]
    quoted = ["--rate", r"C:\RMF\day.txt", r'"C:\My files\a&b.txt"', '"2048,4096"']
    assert [quote(word, windows=True) for word in words] == quoted


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (TLS, "png"),
        (("plan", EXAMPLES / "payments.toml"), "pdf"),
        (("analyze", EXAMPLES / "rmf-report.txt", "--format", "json"), "svg"),
        (("fit", EXAMPLES / "measurements.csv"), "svg"),
        (("predict", "aes-256-cbc", "--bytes", "0,16K,8M", "--decipher"), "PNG"),
        (("sweep", *TLS[1:4], "1k:9k:1k", "--protocol", "1.2,1.3"), "svg"),
        (("compare", *TLS[1:], "--card-mode", "none,ep11", "--key-bits", "1024,2048,4096"), "svg"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_plot_writes_a_picture_and_prints_as_usual(cli, arguments, kind):
    run = cli(*arguments, "--plot", f"plot.{kind}")
    assert (run.status, run.out) == (0, cli(*arguments).out)
    assert Path(f"plot.{kind}").read_bytes().startswith(STARTS[kind.lower()])


@pytest.mark.parametrize(
    ("arguments", "plot", "says"),
    [
        (TLS, "old.jpg", "use .png, .svg or .pdf"),
        (TLS, "nowhere/new.png", "folder does not exist"),
        (("predict", "rsa-2048-crt"), "old.png", "no curve to plot"),
        (("fit", EXAMPLES / "own-tls.csv"), "old.png", "no curve to plot"),
        (("sweep", *TLS[1:], "--protocol", "1.2,1.3"), "old.png", "zcap compare --plot"),
        (("sweep", *TLS[1:4], "1k,2k", "--spares", "0:8"), "old.png", "9 lines"),
        (("analyze", "old.svg"), "old.svg", "also an input"),
    ],
)
def test_a_refused_plot_leaves_every_file_as_it_was(cli, arguments, plot, says):
    report = (EXAMPLES / "rmf-report.txt").read_bytes()
    before = dict.fromkeys(["old.csv", "old.jpg", "old.png", "old.svg"], report)
    for name in before:
        Path(name).write_bytes(report)
    run = cli(*arguments, "--output", "old.csv", "--plot", plot)
    assert (run.status, run.out) == (2, "") and says in run.err and run.err.count("\n") == 1
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == before


def test_a_picture_given_to_output_points_to_plot(cli):
    run = cli(*TLS, "--output", "plan.png")
    assert run.status == 2 and "--plot" in run.err


def test_only_pictures_load_matplotlib_and_none_needs_a_display():
    Path("matplotlibrc").write_text("backend: TkAgg\ntext.usetex: True\n", "utf-8")
    script = f"""
import sys
from zcap._cli import run
assert run({list(TLS)}) == 0
assert not {{"matplotlib", "jinja2", "pandas"}} & set(sys.modules)
assert run({[*TLS, "--plot", "a.png", "--output", "a.html"]}) == 0
assert not {{"matplotlib.pyplot", "pandas"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
