import base64
import io

import pytest
from activity_files import REPORT, analyzed

import zcap
from zcap._readers.source import PIECE_BYTES, Source

TABLE = "operation,bytes,ops_per_sec,platform\nsha-256,64,1000,{}\n"


def decode_text(data):
    return Source("file", io.BytesIO(data), None, None).text()


@pytest.mark.parametrize("name", ["Zürich", "ÅÄÖÅÄÖ", "1\xa0KiB", "\x1b[0m", "Москва платежи" * 3])
@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp037"],
)
def test_a_short_table_in_each_promised_encoding(name, encoding):
    data = TABLE.format(name).encode(encoding, "replace")
    assert decode_text(data) == data.decode(encoding)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"one\r\r\ntwo\r\nthree\rfour\x1a", "one\ntwo\nthree\nfour"),
        (b"\xef\xbb\xbfname,rate\ncaf\xe9,5\n", "name,rate\ncafé,5\n"),  # edited in Windows-1252
        (b"name,rate\nand so on\x85\x81,5\n", "name,rate\nand so on…\ufffd,5\n"),
        (TABLE.encode("utf-16")[:-1], TABLE[:-1]),
        (b"a." * 500, "a." * 500),
        ("支付,5\n".encode() + bytes(70), "支付,5\n" + "\0" * 70),
    ],
    ids=[
        "line ends",
        "a stale mark",
        "an unassigned byte",
        "cut in a character",
        "not words",
        "NULs",
    ],
)
def test_what_editors_and_transfers_leave(data, text):
    assert decode_text(data) == text


@pytest.mark.parametrize("name", ["扅蔠" * 4, "灕劙" * 300, "é" * 50, "Ж" * 300], ids=len)
def test_valid_utf_8_is_utf_8_however_odd_its_words(tmp_path, name):
    site = f'machine = "z16"\n[[workloads]]\nname = "{name}"\nworkload = "tls"\nrate = 5000\n'
    (tmp_path / "site.toml").write_text(site, encoding="utf-8")
    assert zcap.plan(tmp_path / "site.toml").workloads[0].name == name


@pytest.mark.parametrize("before", [PIECE_BYTES - 1, PIECE_BYTES + 1])
def test_utf_8_at_the_end_of_the_first_piece_or_after_it(before):
    text = ("a line\n" * before)[:before] + "é\n"
    assert "".join(Source("file", io.BytesIO(text.encode()), None, None).texts()) == text


@pytest.mark.parametrize(("name", "encoding"), [("łódź", "cp1250"), ("東京", "shift_jis")])
def test_any_other_encoding_is_named(cli, tmp_path, name, encoding):
    path = tmp_path / "rates.csv"
    path.write_text(TABLE.format(name), encoding=encoding)
    (model,) = cli("fit", path, "--encoding", encoding, "--format", "json").json["models"]
    assert model["platform"] == name
    assert zcap.fit(path, encoding=encoding).to_dict()["models"] == [model]


def test_a_national_ebcdic_code_page():
    report = REPORT.replace("PRD1", "PRD@").encode("cp273")
    assert analyzed(report, encoding="cp273")["rows"][0]["system"] == "PRD@"


@pytest.mark.parametrize("encoding", ["klingon", "hex", "idna", "", 5])
def test_an_unknown_encoding(encoding):
    with pytest.raises(zcap.InputError, match="is unknown; name one such as"):
        analyzed(REPORT, encoding=encoding)


def test_an_encoding_that_cannot_read_the_file():
    with pytest.raises(zcap.InputError, match="is not in utf-16"):
        analyzed(REPORT, encoding="utf-16")


@pytest.mark.parametrize(
    "line",
    [
        "plan --workload tls --rate 5 --profile rates.csv",
        "plan --workload tls --rate 5 --baseline rmf.txt",
        "plan site.toml",
        "compare --workload tls --rate 5,6 --baseline rmf.txt",
        "sweep --workload tls --rate 5,6 --baseline rmf.txt",
        "predict sha-256 --profile rates.csv",
        "export --profile rates.csv",
        "analyze rmf.txt",
    ],
)
def test_every_command_takes_an_encoding(cli, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    site = (
        'profile="rates.csv"\nbaseline="rmf.txt"\n[[workloads]]\nname="a"\nworkload="tls"\nrate=5\n'
    )
    files = {"rates.csv": TABLE.format("zos"), "rmf.txt": REPORT, "site.toml": site}
    for name, text in files.items():
        # UTF-7 lets any character be escaped, and then no other encoding can read it.
        escaped = base64.b64encode(text.encode("utf-16-be")).rstrip(b"=")
        (tmp_path / name).write_bytes(b"+" + escaped + b"-")
    assert cli(*line.split()).status == 2
    assert cli(*line.split(), "--encoding", "utf-7").status == 0


@pytest.mark.parametrize("cell", ["2", "many"], ids=["no unit", "no number"])
def test_an_error_in_python_has_no_control_code_from_a_file(tmp_path, cell):
    text = f"time,web\x1b[2J\u202e\n2026-03-02 06:00,1\n2026-03-02 07:00,{cell}\n"
    (tmp_path / "load.csv").write_text(text, encoding="utf-8")
    with pytest.raises(zcap.InputError, match=r"column web\?\[2J\?"):
        zcap.plan("tls", rate=tmp_path / "load.csv")
