import csv
import gzip
import io
import json
import random
import sys
import threading

import made_up_smf as smf
import pytest
from activity_files import EXAMPLE, FIXTURES, REPORT, analyzed, fixture, messages, with_files
from hypothesis import given, settings
from hypothesis import strategies as st

import zcap
from zcap import InputError
from zcap._analysis import rows
from zcap._analysis.for_plans import to_baseline
from zcap._catalog import activity
from zcap._cli import progress
from zcap._readers import framing, source
from zcap._readers.activity import read_activity

ROW_KEYS = "system cpc start card type scope rate exec_ms summary_pct sum_pct me_pct crt_pct"


def test_the_table_fits_a_terminal_and_ends_with_advice(cli):
    run = cli("analyze", EXAMPLE)
    assert (run.status, run.err) == (0, "")
    assert run.out.isascii()
    assert max(map(len, run.out.splitlines())) <= 80
    advice = " ".join(run.out.rpartition("\nAdvice\n")[2].split())
    assert "Accelerator 3 peaked at 120.7% at 2025-03-03 10:00, where RMF shows 100" in advice
    assert "Coprocessor 2 did next to nothing" in advice
    assert repr(zcap.analyze(EXAMPLE)) + "\n" == run.out


def test_every_shape_has_the_same_rows(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "_BATCH_ROWS", 70)
    result = zcap.analyze(EXAMPLE)
    document = cli("analyze", EXAMPLE, "--format", "json", "--output", tmp_path / "a.json").json
    assert document == result.to_dict() == json.loads((tmp_path / "a.json").read_bytes())
    assert list(document["rows"][0])[:12] == ROW_KEYS.split()
    sums = [row["sum_pct"] for row in document["rows"]]
    assert len(sums) == 24 * 5 * 2
    assert result.to_frame()["sum_pct"].tolist() == sums
    table = csv.DictReader(io.StringIO(cli("analyze", EXAMPLE, "--format", "csv").out))
    assert [float(row["sum_pct"]) for row in table] == sums
    assert cli("analyze", EXAMPLE, "--output", tmp_path / "a.xlsx").status == 0


def test_several_files_in_python():
    paths = [EXAMPLE, FIXTURES / "monitor.csv"]
    assert zcap.analyze(*paths).cards == zcap.analyze(paths).cards
    assert len(zcap.analyze(paths).cards) == 7
    with pytest.raises(InputError, match="give the files' names"):
        zcap.analyze(io.StringIO(REPORT))


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(REPORT.encode())), "ascii")
    )
    assert cli("analyze", "-", "--format", "json").json["rows"] == analyzed(REPORT)["rows"]


def test_csv_sends_warnings_to_stderr(cli):
    assert "has no rate" in cli("analyze", FIXTURES / "monitor.csv", "--format", "csv").err


def test_a_long_read_shows_progress_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_S", 0)
    # The bar is up before the reading starts, however quick that is.
    monkeypatch.setattr(threading.Timer, "start", threading.Timer.run)
    monkeypatch.setattr(threading.Timer, "join", lambda timer: None)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    run = cli("analyze", EXAMPLE, "--format", "json")
    assert "Reading" in run.err
    assert len(run.json["cards"]) == 5


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "holds nothing"),
        (b"1   C P U  A C T I V I T Y\n", r"RMF reports \(CPU ACTIVITY\).*REPORTS\(CRYPTO\)"),
        (b"  RMF V2R5  CPC Capacity    Line 1 of 9\n", "Monitor III CPC Capacity"),
        (b"name,size\n", "text in no format that zcap reads"),
        (b"PK\x03\x04" + bytes(99), "zip archive"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(256)) * 9, "binary data"),
        (b"TIMESTAMP  DEVICE  OPS  RATE  UTILIZATION  AVG.DURATION\n", "no whole device"),
        (REPORT[:700].encode(), "no row that can be read"),
        (REPORT.replace("\n", "").encode("cp037"), "lost its line ends"),
    ],
    ids=range(10),
)
def test_a_file_with_no_crypto_data_says_what_it_holds(content, expected):
    with pytest.raises(InputError, match=expected):
        analyzed(content)


def test_one_useless_file_among_others_is_a_warning():
    assert "file1 has no crypto data" in messages(analyzed(REPORT, "notes\n")["warnings"])


@pytest.mark.parametrize(
    ("name", "expected"), [("none.txt", "does not exist"), ("", "is a folder")]
)
def test_a_wrong_path(cli, tmp_path, name, expected):
    run = cli("analyze", EXAMPLE, tmp_path / name)
    assert (run.status, run.out) == (2, "")
    assert expected in run.err


def test_a_cut_off_gzip_file_keeps_its_start():
    result = analyzed(gzip.compress(EXAMPLE.read_bytes())[:-1000])
    assert 20 < len(result["rows"]) < 240
    assert "the gzip data is cut off" in messages(result["warnings"])


def test_the_limits(monkeypatch):
    with pytest.raises(InputError, match="line 2 is past the limit of 65,536 characters"):
        analyzed("\n" + "x" * 70_000 + "\n" + REPORT)
    with pytest.raises(InputError, match="over 500 times its size"):
        analyzed(gzip.compress(b"\n" * 40 * 2**20))
    for module, name in [(activity, "MAX_ROWS"), (framing, "MAX_RECORDS"), (source, "MAX_BYTES")]:
        for content in (REPORT, gzip.compress(b"".join(smf.dump())), fixture("monitor.csv")):
            with monkeypatch.context() as patch, pytest.raises(InputError, match="past the limit"):
                patch.setattr(module, name, 2)
                analyzed(content)


SEEDS = {
    **{
        path.name: path.read_bytes()
        for path in sorted(FIXTURES.glob("*.*"))
        if path.suffix != ".md"
    },
    "scopes": REPORT.encode(),
    "ebcdic": REPORT.encode("cp037"),
    "gzip": gzip.compress(REPORT.encode(), mtime=0),
    "smf": b"".join(smf.dump()),
    "blocked": smf.blocked([part for record in smf.dump() for part in smf.spanned(record, 300)]),
}
INSERTS = st.binary(max_size=4) | st.sampled_from(
    [b"\n", b" ", b"0", b"9" * 30, b"-", b"*", b"nan", b"1e999", b'"', b",", b"\xff\xff", bytes(4)]
)


def mutate(chance, content, inserts):
    for insert in inserts:
        at = chance.randrange(len(content) + 1)
        content = content[:at] + insert + content[at + chance.choice([0, len(insert), 1, 150]) :]
    return content[: chance.choice([None, chance.randrange(len(content) + 1)])]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=25)
@given(chance=st.randoms(use_true_random=True), inserts=st.lists(INSERTS, max_size=4))
def test_any_damage_gives_a_result_or_a_clear_error(name, chance, inserts):
    content = mutate(chance, SEEDS[name], inserts)
    try:
        result = with_files(zcap.analyze, content)
        assert "Advice" in repr(result)
        json.dumps(result.to_dict(), allow_nan=False)
        loads = (mode.load or () for mode in to_baseline(result._findings).modes.values())
        assert all(getattr(end, "peak", end) >= 0 for load in loads for end in load)
    except InputError as error:
        assert str(error).endswith((".", "?"))
        assert "\n" not in str(error)


def rates(content):
    read = rows.build_rows(with_files(read_activity, content), None, []).columns()
    found = zip(read["card"], read["scope"], read["rate"], strict=True)
    return {(card, scope, rate) for card, scope, rate in found if rate == rate}


@pytest.mark.parametrize("name", SEEDS)
def test_a_cut_never_changes_a_rate(name):
    content = SEEDS[name]
    whole = rates(content)
    assert whole or name in ("lszcrypt.txt", "icastats.txt")
    for length in random.Random(1).sample(range(len(content)), 40):
        try:
            assert rates(content[:length]) <= whole, length
        except InputError as error:
            assert "no crypto data" in str(error)
