"""`zcap fit`, `zcap.fit` and profiles. Every user's figure here is made up."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from places import EXAMPLES, FIXTURES

import zcap
from zcap._api.profiles import load_profile
from zcap._catalog.measurement import SERIES_FIELDS, Measurement
from zcap._catalog.published import measurements

VERSION_1 = FIXTURES / "profile-v1.json"
HEADER = "operation,bytes,ops_per_sec"


def line(context="", setup_us=20, ns_per_byte=2):
    """Rows that lie exactly on a line."""
    return "".join(
        f"aes-256-cbc,{length},{1e6 / (setup_us + length * ns_per_byte / 1000)!r}{context}\n"
        for length in (64, 1024, 4096, 65536)
    )


def codes(data):
    return [warning["code"] for warning in data["warnings"]]


def test_a_line_is_recovered_from_a_file_and_from_a_dataframe(cli, file):
    path = file(f"{HEADER}\n{line()}")
    printed = cli("fit", path, "--format", "json").json
    assert printed == zcap.fit(path).to_dict() == zcap.fit([str(path), path]).to_dict()
    for data in (printed, zcap.fit(pd.read_csv(path)).to_dict()):
        [model] = data["models"]
        assert (model["setup_us"], model["ns_per_byte"]) == pytest.approx((20, 2))
        rate = pytest.approx(1e6 / 20.128)
        assert model["points"][0] == {"bytes": 64, "measured": rate, "predicted": rate}
    fit = zcap.fit(path)
    assert fit.models[0].time_us("16K") == pytest.approx(20 + 32.768)
    assert fit.to_frame()["setup_us"].tolist() == pytest.approx([20])
    assert "20 us + 2 ns a byte" in repr(fit)


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [
        ("device", "cpacf", "cex7c"),
        ("jobs", 1, 8),
        ("Threads", 1, 8),
        ("machine", "z15", "z16"),
        ("hypervisor", "LPAR", "KVM"),
        ("smt", 1, 2),
        ("library", "libica 3.9", "libica 4.2"),
        ("card_numbers", "1 2", "3 4"),
        ("flags", "", "emulated"),
    ],
)
def test_different_contexts_are_never_pooled(file, column, one, other):
    path = file(f"{HEADER},{column}\n{line(f',{one}')}{line(f',{other}', 40, 1)}")
    assert [model.setup_us for model in zcap.fit(path).models] == pytest.approx([20, 40])


def test_spellings_of_one_context_are_pooled(file):
    path = file(
        f"{HEADER},machine,platform,device,key_mode\n"
        "SHA512,64,1000,IBM Z15,z/OS,CEX 7C,Clear\nsha-512,1K,900,8561,zos,cex7c,clear\n"
    )
    [model] = zcap.fit(path).to_dict()["models"]
    assert [model[name] for name in SERIES_FIELDS[:4]] == ["sha-512", "z15", "zos", "cex7c"]


@pytest.mark.parametrize("title", ["Job count", "processes", "Card type"])
def test_other_titles_for_jobs_and_device_keep_series_apart(file, title):
    assert len(zcap.fit(file(f"{HEADER},{title}\n{line(',1')}{line(',8', 19)}")).models) == 2


@pytest.mark.parametrize("title", ["card", "Direction", "key_bits", "No. of threads"])
def test_a_column_that_tells_tests_apart_is_never_pooled(file, title):
    with pytest.raises(zcap.InputError, match=f"row 6, column {title}: '256' would be fitted"):
        zcap.fit(file(f"{HEADER},{title}\n{line(',128')}{line(',256', 21)}"))
    assert len(zcap.fit(file(f"{HEADER},{title}\n{line(',128')}")).models) == 1


def test_a_fit_serves_as_a_profile(file):
    fit = zcap.fit(file(f"{HEADER}\n{line()}"))
    per_sec = 1e6 / (20 + 4096 * 2 / 1000)
    assert zcap.model("aes-256-cbc", profile=fit).ops_per_sec(4096) == pytest.approx(per_sec)
    plan = zcap.plan("operation", operation="aes-256-cbc", bytes=4096, rate=per_sec, profile=fit)
    assert plan.cp.busy == pytest.approx(1)


def test_rows_that_look_like_different_tests_are_pointed_out(file):
    data = zcap.fit(file(f"{HEADER},devise\n{line(',a')}{line(',b', 40)}")).to_dict()
    assert codes(data)[:2] == ["unknown_column", "repeats_differ"]
    assert "averaged as repeats" in data["warnings"][1]["message"]


def test_repeats_are_shown_as_one_point(cli, file):
    out = cli("fit", file(f"{HEADER}\nx,64,900\nx,64,1100\nx,4K,500\n")).out
    # The mean time is (1/900 + 1/1100) / 2, which is 1/990.
    assert "64 990 990 +0.0% mean of 2" in " ".join(out.split())


def test_misspelt_names_are_fitted_but_pointed_out(file):
    path = file("operation,ops_per_sec,device,platform\ntls-conection,5,cpacff,linux\n")
    messages = [w["message"] for w in zcap.fit(path).to_dict()["warnings"]]
    assert "did you mean tls-connection" in messages[0]
    assert "did you mean cpacf" in messages[1]


def test_failed_rows_are_left_out_and_swamped_ones_do_not_steer(cli, file):
    path = file(
        f"{HEADER},flags,status,reason\n{line(',,ok,')}aes-256-cbc,16,9000000,swamped floor,ok,\n"
        "sha3-256,64,,,unsupported,no hardware for it\nTotal,,9\nMeasured on a Monday\n"
    )
    data = zcap.fit(path).to_dict()
    [model] = data["models"]
    assert model["setup_us"] == pytest.approx(20)
    assert model["set_aside"] == [{"bytes": 16, "measured": 9e6, "flags": ["floor", "swamped"]}]
    assert [row["section"] for row in data["left_out"]] == ["row 7", "row 8", "row 9"]
    assert "floor" in codes(data)
    out = cli("fit", path).out
    assert "swamped, not used" in out
    assert "m.csv, row 7 (sha3-256): unsupported: no hardware for it" in out
    assert "no hardware for it" in cli("fit", path, "--format", "csv").err


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_what_the_catalog_writes_reads_back(cli, tmp_path, extension):
    path = tmp_path / f"catalog.{extension}"
    assert cli("catalog", "--output", path).status == 0
    names = [*SERIES_FIELDS, "bytes", "ops_per_sec"]
    read, published = (
        [[getattr(row, name) for name in names] for row in rows]
        for rows in (load_profile(path), measurements())
    )
    assert read == published


def test_the_json_of_collect_is_read_as_its_csv_is(file):
    rows = [
        {"operation": "sha-512", "bytes": 64, "ops_per_sec": 1.234, "flags": ["floor", "emulated"]},
        {"operation": "sha3-256", "ops_per_sec": None, "flags": [], "status": "hang"},
    ]
    [row] = load_profile(file(json.dumps({"format_version": 1, "rows": rows}), "m.json"))
    assert (row.bytes, row.ops_per_sec, row.flags) == (64, 1.234, {"floor", "emulated"})


def test_figures_are_set_beside_the_published_ones_per_card_and_per_job(file):
    # IBM z15 Performance of Cryptographic Operations: a CEX7A does 15,232 RSA-2048 CRT a second
    # with 8 jobs, and one CP does 17,708,834 AES-128-CBC of 64 bytes.
    path = file(
        f"{HEADER},device,jobs,cards\nrsa-2048-crt,,15232,cex8a,16,2\n"
        "aes-128-cbc,64,17708834,cpacf,4,\nrsa-2048-crt,,500,software,1,\n"
    )
    card, cpacf, software = (model["published"] for model in zcap.fit(path).to_dict()["models"])
    assert (card["device"], card["points"][0]["published"]) == ("cex7a", 15232)
    assert (card["points"][0]["ratio"], cpacf["points"][0]["ratio"]) == (0.5, 0.25)
    assert software is None


def test_a_workload_figure_is_stored_with_its_cpu_and_options(file):
    path = file(
        "Operation;Ops per sec;CPs busy;Machine;Protocol;Key bits;Resumption;Cipher\n"
        "TLS connection;4.000;0,8;Z15;1,2;2.048;12,5 %;009D\n"
    )
    [row] = load_profile(path)
    assert (row.operation, row.ops_per_sec, row.cpu_us) == ("tls-connection", 4000, 200)
    assert row.extra == {
        "cps_busy": "0.8",
        "protocol": "1.2",
        "key_bits": "2048",
        "resumption": "12.5%",
        "cipher": "009D",
    }
    data = zcap.fit(path).to_dict()
    assert (data["models"], data["workloads"][0]["cpu_us"]) == ([], 200)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (f"{HEADER}\nx,64,{rate}", "m.csv, row 2, column ops_per_sec")
            for rate in ("0", "-5", "nan", "inf", "1e300", "fast", "")
        ),
        (f"{HEADER}\nx,-1,5", "row 2, column bytes"),
        (f"{HEADER}\nx,64,5\nx,,4", "row 3, column bytes"),
        (f"{HEADER}\n,64,5", "row 2, column operation"),
        (f"{HEADER},jobs\nx,64,5,0", "row 2, column jobs"),
        ("operation,byte,ops_per_sec\nsha-512,64,5", "no column bytes"),
        ("operation,ops_per_sec\ntls-connection,5", "needs the CPU"),
        ("operation,ops_per_sec,cpu_us,cps_busy\ntls-connection,1000,200,1", "1000 us each"),
        (f"{HEADER},status,reason\nx,64,,hang,no answer", "row 2: hang: no answer"),
        ('{"format_version": 2, "rows": []}', "upgrade zcap"),
        ('{"format_version": 1, "models": []}', "is not a profile"),
        ('{"format_version": 1, "measurem', "cut short"),
        (
            '{"format_version": 1, "measurements": [{"operation": "x", "ops_per_sec": -1}]}',
            "measurement 1, ops_per_sec",
        ),
    ],
)
def test_bad_input_is_one_sentence_and_damages_nothing(cli, file, text, message):
    existing = file("keep me", "site.json")
    run = cli("fit", file(text), "--output", existing)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
    assert existing.read_text(encoding="utf-8") == "keep me"


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--device", "cpacff", "did you mean cpacf"),
        ("--device", "CEX8S", "cex8a, cex8c or cex8p"),
        ("--machine", "x16", "did you mean z16"),
        ("--cards", "0", "1 or more"),
    ],
)
def test_bad_options(cli, option, value, message):
    run = cli("fit", EXAMPLES / "measurements.csv", option, value)
    assert (run.status, run.err.startswith(f"zcap: {option}: ")) == (2, True)
    assert message in run.err


@pytest.mark.parametrize("data", [[], None, 5, {"operation": []}, pd.DataFrame()])
def test_what_cannot_be_fitted_raises_input_error(data):
    with pytest.raises(zcap.InputError):
        zcap.fit(data)


def test_options_fill_only_what_is_empty(file):
    path = file("operation,ops_per_sec,device,machine\na,5,cex7c,z15\nb,5,,\n")
    assert codes(zcap.fit(path).to_dict()).count("profile_context") == 2  # device and machine
    data = zcap.fit(path, device="cex8c", machine="z16").to_dict()
    found = [(model["device"], model["machine"]) for model in data["models"]]
    assert (found, data["warnings"]) == ([("cex7c", "z15"), ("cex8c", "z16")], [])


def test_a_profile_loses_nothing_and_holds_no_coefficients(cli, file, tmp_path):
    table = file(f"{HEADER},flags,Café,status\n{line(',floor,=1+1,ok')}x,,,,,hang\n")
    inputs, profile = [table, EXAMPLES / "own-tls.csv"], tmp_path / "site.json"
    run = cli("fit", *inputs, "--output", profile)
    assert "Published" in run.out
    assert load_profile(profile) == tuple(row for path in inputs for row in load_profile(path))
    first = load_profile(profile)[0]
    assert (first.source, first.section, first.flags) == ("m.csv", "row 2", {"floor"})
    assert first.extra["café"] == "=1+1"
    assert zcap.fit(profile).to_dict() == zcap.fit(inputs).to_dict()
    text = profile.read_text(encoding="utf-8")
    assert json.loads(text)["format_version"] == 1
    assert "setup_us" not in text


def test_a_version_1_profile_still_opens():
    # Never regenerate this fixture: it stands for the profiles that users already hold.
    rows = load_profile(VERSION_1)
    assert rows[2] == Measurement(
        *("rsa-2048-crt", None, 28000.0, "z16", "linux", "cex8a", "zcrypt", "clear", 16, 2, 9.5),
        flags=frozenset({"floor"}),
        source="made-up.csv",
        section="row 4",
        extra={"hypervisor": "LPAR"},
    )
    data = zcap.fit(VERSION_1).to_dict()
    assert (data["models"][0]["setup_us"], data["models"][0]["ns_per_byte"]) == pytest.approx(
        (1, 1)
    )
    assert (data["workloads"][0]["cpu_us"], len(data["left_out"])) == (200, 1)


def test_the_examples_fit_cleanly_in_every_format(cli):
    paths = [EXAMPLES / name for name in ("measurements.csv", "own-tls.csv", "own-mq.csv")]
    assert zcap.fit(paths).to_dict()["warnings"] == []
    assert max(map(len, cli("fit", *paths).out.splitlines())) <= 80
    assert "## aes-256-gcm" in cli("fit", *paths, "--format", "markdown").out
    assert len(pd.read_csv(io.StringIO(cli("fit", *paths, "--format", "csv").out))) == 6


def test_reading_a_table_loads_neither_pandas_nor_pydantic():
    code = (
        "import sys; from zcap._api.profiles import load_profile; load_profile(sys.argv[1]);"
        "sys.exit(bool({'pandas', 'pydantic', 'openpyxl'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, EXAMPLES / "measurements.csv"]
    assert subprocess.run(command).returncode == 0


def test_rows_from_mixed_card_types_are_pointed_out(tmp_path):
    path = tmp_path / "made-up.csv"
    path.write_text("operation,ops_per_sec,device\nrsa-2048-crt,9000,cex8a+cex8c\n", "utf-8")
    assert "profile_unused" in [warning["code"] for warning in zcap.fit(path).to_dict()["warnings"]]


def test_a_table_of_megabytes_a_second():
    rows = load_profile(FIXTURES / "measurements/table-mb-per-sec.csv")
    assert [(row.bytes, row.ops_per_sec) for row in rows] == [(1024, 5e6), (16384, 1e6)]


@pytest.mark.parametrize(
    ("title", "figure"),
    [
        ("mb_per_sec", 1024),
        ("Throughput (GB/sec)", 1.024),
        ("MiB/s", 976.5625),
        ("kB per second", 1024000),
        ("bytes/s", 1024000000),
        ("MBps", 1024),
        ("Mbit/s", 8192),
        ("Gbps", 8.192),
        ("MB/s", "1024 MB/s"),
    ],
)
def test_units_of_a_data_rate(file, title, figure):
    [row] = load_profile(file(f"operation,bytes,{title}\nx,1K,{figure}\n"))
    assert row.ops_per_sec == pytest.approx(1e6)
    [row] = load_profile(file(f"operation,bytes,{title},ops/s\nx,1K,{figure},7\n"))
    assert row.ops_per_sec == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("operation,MB/s\nx,5\n", "MB/s needs each operation's length"),
        ("operation,bytes,1000s of bytes/s\nx,64,5\n", "under a title such as MB/s"),
        ("operation,bytes,MB/s per thread\nx,64,5\n", "the total of all jobs"),
        ("operation,bytes,kops/s\nx,64,5\n", "convert its figures"),
        ("operation,bytes,Mb/s\nx,64,5\n", "could be bits or bytes"),
        ("operation,bytes,Encrypt MB/s,Decrypt MB/s\nx,64,5,6\n", "remove or rename one"),
    ],
)
def test_a_data_rate_that_gives_no_one_rate_is_refused(file, text, message):
    with pytest.raises(zcap.InputError, match=message):
        zcap.fit(file(text))


@pytest.mark.parametrize(
    ("name", "kind"), [("cryptsetup-benchmark", "`cryptsetup benchmark`"), ("go-bench", "Go's")]
)
def test_other_benchmarks_are_named_with_what_to_run(name, kind):
    with pytest.raises(zcap.InputError, match=f"{kind}.*instead run `openssl speed"):
        zcap.fit(FIXTURES / f"measurements/{name}.txt")
