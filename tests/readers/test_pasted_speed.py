"""`openssl speed` output as people paste it. Every figure is made up."""

import re
import textwrap

import pytest
from places import FIXTURES

import zcap
from zcap._readers.openssl import read_speed

CASES = FIXTURES / "measurements"
GCM = {16: 10e6, 64: 9e6, 256: 7e6, 1024: 4e6, 8192: 1e6, 16384: 6e5}
HEADER = "type" + "".join(f"{size:7} bytes" for size in GCM).rjust(86) + "\n"
ROW = "aes-256-gcm  " + "".join(f"{n * rate / 1000:12.2f}k" for n, rate in GCM.items()) + "\n"
RSA = "sign verify sign/s verify/s\nrsa 2048 bits 0.000500s 0.000050s 2000.0 20000.0\n"
WHOLE = f"""\
$ openssl speed -elapsed -engine ibmca -provider-path /usr/lib64/ossl -decrypt -evp aes-256-gcm
Doing AES-256-GCM ops for 3s on 16 size blocks: 30000000 AES-256-GCM ops in 3.00s
version: 3.5.0
{HEADER}{ROW.replace("aes-256-gcm", "AES-256-GCM")}\
                   sign    verify    encrypt   decrypt   sign/s verify/s  encr./s  decr./s
rsa  2048 bits 0.000500s 0.000050s 0.000040s 0.000400s   2000.0  20000.0  25000.0   2500.0
"""


def case(name):
    return (CASES / f"speed-{name}").read_text(encoding="utf-8")


@pytest.fixture
def fit(tmp_path):
    def fit_texts(*texts, **options):
        paths = [tmp_path / f"speed{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return zcap.fit(paths, **options).to_dict()

    return fit_texts


def series(data):
    return [
        (m["operation"], m["jobs"], {p["bytes"]: round(p["measured"], 3) for p in m["points"]})
        for m in data["models"]
    ]


def warning(data, code):
    return " ".join(one["message"] for one in data["warnings"] if one["code"] == code)


def each_line(form):
    return "".join(form.format(line) + "\n" for line in WHOLE.splitlines())


def wrapped(width):
    lines = (textwrap.wrap(line, width, break_on_hyphens=False) for line in WHOLE.splitlines())
    return "".join(f">> {part}\n" for parts in lines for part in parts)


@pytest.mark.parametrize(
    "text",
    [
        *map(each_line, ["`{}`", "**{}**", "| {}", "JS> {}", "{}\n", "{}<br>", "&gt; {}"]),
        each_line("2025-03-04T10:00:00.123Z {}"),
        *map(wrapped, range(50, 92, 3)),
        re.sub(r"(?m)^(?!\$).{80}", "\\g<0>\n", WHOLE),  # a terminal's wrap
        WHOLE.replace("\n", " ").replace("gcm Doing", "gcm\nDoing") + "\n",
        WHOLE.replace(" -decrypt", " \\\n  -decrypt"),
        WHOLE.replace("4096000.00k", "4,096,000.00k"),
        f"Here is the openssl speed output.\n```\n{WHOLE}```\nThanks\n",
    ],
    ids=lambda text: "",
)
def test_a_paste_reads_as_the_original_does(text):
    reading = read_speed(text, "s")
    assert {(row.operation, row.bytes): row.ops_per_sec for row in reading.rows} == {
        **{("aes-256-gcm-decipher", length): rate for length, rate in GCM.items()},
        ("rsa-2048-sign", None): 2000,
        ("rsa-2048-verify", None): 20000,
        ("rsa-2048-me-public", None): 25000,
        ("rsa-2048-crt", None): 2500,
    }
    assert (reading.left_out, reading.warnings) == ((), ())


@pytest.mark.parametrize(
    ("name", "jobs", "rates"),
    [
        ("multi-cut.txt", 2, {16: 20e6, 64: 16e6, 256: 8e6, 1024: 4e6}),
        ("mail-wrapped.txt", 1, GCM),
        ("markdown-table.md", 1, {16: 10e6, 64: 9e6, 256: 7e6, 1024: 4e6}),
        ("111-evp-multi.txt", 2, {1024: 6e6}),
    ],
)
def test_rates_and_jobs(fit, name, jobs, rates):
    assert series(fit(case(name))) == [("aes-256-gcm", jobs, rates)]


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ",")])
def test_a_table_that_went_through_a_spreadsheet(fit, separator, mark):
    text = "type|16 bytes|64 bytes\naes-256-gcm|160000.00k|576000.00k\n"
    text = text.replace(".", mark).replace("|", separator)
    assert series(fit(text)) == [("aes-256-gcm", 1, {16: 10e6, 64: 9e6})]


def test_a_users_table_under_a_title_with_a_length_is_not_openssls(fit):
    text = "Results at 64 bytes\n| operation | ops_per_sec |\n| mac | 1.25k |\n"
    assert series(fit(text)) == [("mac", None, {None: 1250})]


def test_multi_is_summed_from_whatever_part_was_kept(fit):
    _, _, _, *progress = case("multi-cut.txt").splitlines(keepends=True)
    assert series(fit("".join(progress))) == series(fit(case("multi-cut.txt")))
    _, *output, _ = case("111-evp-multi.txt").splitlines(keepends=True)
    assert series(fit("".join(output))) == [("aes-256-gcm", 2, {1024: 6e6})]
    # From here on, each result follows the start of the next length.
    with pytest.raises(zcap.InputError, match="cut off"):
        fit("".join(progress[3:]))


def test_a_row_with_no_header_may_be_a_total(fit):
    data = fit(case("multi-last-line.txt"))
    assert "Give the job count" in warning(data, "profile_doubt")
    assert "aes-256-gcm at 64 bytes" in warning(data, "above_published")
    data = fit("openssl speed -multi 8 -evp aes-256-gcm\n" + case("multi-last-line.txt"))
    assert series(data) == [("aes-256-gcm", 8, {size: 8 * rate for size, rate in GCM.items()})]
    assert not warning(data, "profile_doubt") + warning(data, "above_published")
    assert "job count" in warning(fit(f"openssl speed -multi $(nproc)\n{RSA}"), "profile_doubt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (case("multi-mb.txt"), "-mb output is not read"),
        ("Forked child 0\n" + ROW.replace("aes-256-gcm", "evp"), "does not name its cipher"),
        (ROW.replace("aes-256-gcm", "evp"), "does not name its cipher"),
        ("+F9:13:20000.000000:40000.000000:25000.000000\n", "only in its progress lines"),
    ],
)
def test_what_cannot_be_read_says_why(fit, text, message):
    with pytest.raises(zcap.InputError, match=message):
        fit(text)


@pytest.mark.parametrize(
    "line",
    [
        "sha256 160000.00k 576000.00k",
        "sha256 8192000.00k",
        "| sha256 | 160000.00k | | 1792000.00k | 4096000.00k | 8192000.00k | 9830400.00k |",
        ROW.replace("aes-256-gcm", "sha256").strip() + " <- slow",
        ROW.replace("aes-256-gcm", "sha256").strip() + " 1000.00k",
        "Doing sha256 for 3s on 16 size blocks: ^C",
        "rsa 2048 bits 0.000500s 0.000050s",
    ],
)
def test_no_line_is_dropped_silently(fit, line):
    assert {row["section"] for row in fit(f"{HEADER}{ROW}{line}\n")["left_out"]} == {"line 3"}


def test_post_quantum_rows_of_mr_are_not_cut_short(fit):
    data = fit(case("35-pq-mr.txt"))
    assert [rates[None] for _, _, rates in series(data)] == [20e3, 40e3, 25e3, 3000, 800, 4000]
    assert (warning(data, "damaged"), data["left_out"]) == ("", [])


def test_only_the_run_with_an_engine_is_the_cards(fit):
    text = case("software-then-engine.txt")
    assert [rates[None] for name, _, rates in series(fit(text)) if "sign" in name] == [2500, 500]
    for texts in ([text], [f"$ {run}" for run in text.split("$ ")[1:]]):
        data = fit(*texts, device=["software", "cex8a"])
        found = {(m["operation"], m["device"]): m["points"][0]["measured"] for m in data["models"]}
        assert (found["rsa-2048-crt", "cex8a"], found["rsa-2048-sign", "software"]) == (2500, 500)


def test_evp_and_the_built_in_test_are_two_series_and_evp_leads(fit):
    text = case("evp-and-plain.txt")
    bare = [line for line in text.splitlines(keepends=True) if line[0] != "$"]
    for paste in (text, "".join(bare), bare[0] + bare[1] + bare[3]):
        assert [rates[8192] for _, _, rates in series(fit(paste))] == [500_000, 12_500]


@pytest.mark.parametrize(
    "command",
    [
        "openssl speed -provider ibmca -provider default",
        "openssl speed -propquery ?provider=ibmca",
        "openssl speed -aead",
        "openssl speed -misalign 1",
        "OPENSSL_s390xcap='kma:0:0' openssl speed",
        "export OPENSSL_CONF=/etc/ibmca.cnf\n$ openssl speed",
    ],
)
def test_runs_with_other_settings_are_not_averaged_however_close(fit, command):
    runs = [f"$ {start} -evp aes-256-gcm\n{HEADER}{ROW}" for start in ("openssl speed", command)]
    assert len(fit("".join(runs))["models"]) == 2
    assert len(fit(runs[1] * 2)["models"]) == 1


def test_runs_that_differ_for_no_reason_shown_are_not_averaged(fit):
    text = case("encrypt-decrypt-appended.txt")
    lines = text.splitlines(keepends=True)
    for texts in (
        [text],
        ["".join(lines[:3]), "".join(lines[3:])],
        ["".join(lines[:3]) + lines[5]],
    ):
        data = fit(*texts)
        assert [rates[8192] for _, _, rates in series(data)] == [500_000, 1_500_000]
        assert "-decrypt" in warning(data, "profile_doubt")


def test_commands_above_all_their_output_go_to_their_own_runs(fit):
    output = case("encrypt-decrypt-appended.txt")
    script = "openssl speed -evp aes-128-cbc; openssl speed -decrypt -evp aes-128-cbc\n"
    assert [one[0] for one in series(fit(script + output))] == [
        "aes-128-cbc",
        "aes-128-cbc-decipher",
    ]
    loop = "for i in 1 2; do\n  openssl speed -decrypt -evp aes-128-cbc\ndone\n"
    assert {one[0] for one in series(fit(loop + output))} == {"aes-128-cbc-decipher"}


def test_a_key_of_three_primes_is_another_operation(fit):
    found = {name: rates[None] for name, _, rates in series(fit(case("primes.txt")))}
    assert (found["rsa-4096-sign"], found["rsa-4096-sign-3-primes"]) == (100, 120)
    unstated = fit(f"Generate multi-prime RSA key for rsa2048\n{RSA}", device="cex8a")["models"][0]
    assert (unstated["operation"], unstated["device"]) == ("rsa-2048-sign-multi-primes", None)


@pytest.mark.parametrize("device", [None, "cpacf"])
@pytest.mark.parametrize("first_line", [0, 1])
def test_work_that_the_clock_missed_is_flagged(fit, device, first_line):
    text = "".join(case("engine-cpu-timed.txt").splitlines(keepends=True)[first_line:])
    data = fit(text, device=device)
    [(_, _, rates)] = series(data)
    assert (rates[16], rates[8192], data["models"][0]["flags"]) == (4e6, 1.2e6, ["cpu-timed"])
    assert "plans will not use them" in warning(data, "not_elapsed")


def test_an_engine_that_did_not_load_is_doubted(fit):
    text = f'openssl speed -elapsed -engine ibmca rsa2048\ninvalid engine "ibmca"\n{RSA}'
    assert "could not load the engine ibmca" in warning(fit(text), "profile_doubt")


@pytest.mark.parametrize(
    ("build", "machine"),
    [
        (case("x86-111.txt").splitlines()[1], "other"),
        ("compiler: gcc -fPIC -pthread\n-O3 -DL_ENDIAN -DOPENSSL_PIC", "other"),
        ("compiler: gcc -m64 -mcpu=power8 -DB_ENDIAN", "other"),
        ("compiler: aarch64-linux-gnu-gcc -O2", "other"),
        ("CPUINFO: OPENSSL_armcap=0xbd", "other"),
        ("$ uname -m\nx86_64", "other"),
        ("options:bn(64,64) rc4(16x,int) des(int)", "other"),
        ("compiler: gcc -m64 -march=z14 -DB_ENDIAN -DAES_ASM", "z16"),
        ("compiler: /opt/x86_64/bin/s390x-linux-gnu-gcc -DB_ENDIAN", "z16"),
    ],
)
def test_the_architecture_is_told_by_the_build(fit, build, machine):
    data = fit(f"OpenSSL 1.1.1w  11 Sep 2023\n{build}\n{HEADER}{ROW}", machine="z16")
    assert data["models"][0]["machine"] == machine
    assert bool(warning(data, "not_ibm_z")) == (machine == "other")


def test_a_build_line_belongs_to_the_table_under_it_unless_none_follows(fit):
    def machines(text):
        return [model["machine"] for model in fit(text, machine="z16")["models"]]

    on_z, on_x86 = "compiler: gcc -march=z14\n", "compiler: gcc -DAESNI_ASM\n"
    assert machines(f"{on_z}{HEADER}{ROW}{on_x86}{HEADER}{ROW}") == ["z16", "other"]
    assert machines(f"{HEADER}{ROW}OpenSSL 3.0.2 15 Mar 2022\n{on_x86}") == ["other"]
