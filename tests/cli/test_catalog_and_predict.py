import csv
import io

import pytest

import zcap
from zcap._catalog.tables import table_names


def test_catalog_lists_published_digits_within_80_columns(cli):
    listing = cli("catalog").out
    assert max(map(len, listing.splitlines())) <= 80
    assert "Section 3.3.10: z15, z/OS, CEX7A, ICSF, clear key" in listing
    assert "17,708,834" in listing
    assert "779.4" in listing


def test_catalog_filters_combine(cli):
    run = cli("catalog", "RSA-2048-*", "--device", "accelerator", "--jobs", 8, "--format", "csv")
    rates = {row["operation"]: row["ops_per_sec"] for row in csv.DictReader(io.StringIO(run.out))}
    assert {name: float(rate) for name, rate in rates.items()} == {
        "rsa-2048-crt": 15232,
        "rsa-2048-me-public": 133757,
        "rsa-2048-verify": 132677,
    }


def test_a_section_holds_its_subsections_but_not_its_namesakes():
    assert set(zcap.catalog(section="3.3.1").section) == {"3.3.1"}
    assert set(zcap.catalog(section="3.4").platform) == {"linux"}


@pytest.mark.parametrize("table", table_names())
def test_every_table_is_listed(cli, table):
    rows = cli("catalog", "--table", table, "--format", "json").json["rows"]
    assert len(rows) == len(zcap.catalog(table=table)) > 0
    assert cli("catalog", "--table", table).status == 0


def test_other_tables_are_filtered_and_keep_their_types(cli):
    run = cli("catalog", "--table", "tls", "--device", "cex7a", "--cards", 1, "--format", "json")
    (row,) = run.json["rows"]
    assert (row["connections_per_sec"], row["protocol"], row["cipher"]) == (13456, "1.2", "009D")


def test_the_catalog_as_csv_is_a_measurement_file(cli, tmp_path):
    path = tmp_path / "gcm.csv"
    assert cli("catalog", "aes-256-gcm", "--output", path).status == 0
    models = cli("fit", path, "--format", "json").json["models"]
    assert [len(model["points"]) for model in models] == [6] * 4


def test_predict_gives_basis_range_source_and_the_other_series(cli):
    result = cli("predict", "aes-256-gcm", "--bytes", "4K,16K,4M", "--format", "json").json
    measured, between, beyond = result["predictions"]
    assert (result["section"], result["interface"]) == ("3.2.2.1", "icsf")
    assert measured["measured_ops_per_sec"] == 692016
    assert [item["basis"] for item in result["predictions"]] == ["measured", "scaled", "assumed"]
    assert 167912 < between["ops_per_sec_low"] < between["ops_per_sec_high"] < 692016
    assert beyond["extrapolates"]
    assert [warning["code"] for warning in result["warnings"]] == ["extrapolated"]
    assert len(result["other_series"]) == 3


def test_predict_says_so_in_every_format(cli):
    arguments = ("predict", "--operation", "aes-256-cbc", "--bytes", "4M")
    text = cli(*arguments).out
    assert max(map(len, text.splitlines())) <= 80
    assert "extrapolated" in text
    assert "extrapolated" in cli(*arguments, "--format", "csv").err


def test_decipher_follows_the_published_percentages(cli):
    arguments = ("aes-256-cbc", "--interface", "native", "--bytes", "64,1M", "--decipher")
    small, large = cli("predict", *arguments, "--format", "json").json["predictions"]
    assert small["ops_per_sec"] == pytest.approx(16313183 * 1.15, rel=0.03)
    assert large["ops_per_sec"] == pytest.approx(3555 * 3.59, rel=0.03)
    assert large["basis"] == "scaled"


def test_sha_384_names_its_stand_in(cli):
    result = cli("predict", "sha-384", "--bytes", "4K", "--format", "json").json
    assert (result["stand_in"], result["predictions"][0]["basis"]) == ("sha-512", "assumed")
    with pytest.warns(UserWarning, match="sha-512 stands in"):
        assert zcap.model("sha-384").time_us(64) == zcap.model("sha-512").time_us(64)


@pytest.fixture
def made_up_profile(cli, tmp_path):
    table, profile = tmp_path / "made-up.csv", tmp_path / "profile.json"
    table.write_text(
        "operation,bytes,ops_per_sec,device,flags\n"
        "aes-256-gcm,1000,500000,cpacf,\naes-256-gcm,4000,200000,cpacf,\n"
        "sha-512,1000,5000,cpacf,emulated\nsha-512,4000,2000,cpacf,emulated\n",
        encoding="utf-8",
    )
    assert cli("fit", table, "--output", profile).status == 0
    return profile


def test_a_profile_comes_first_and_the_catalog_second(cli, made_up_profile):
    options = ("--bytes", 3000, "--profile", made_up_profile, "--format", "json")
    own = cli("predict", "aes-256-gcm", *options).json
    assert own["from_profile"]
    assert own["predictions"][0]["time_us"] == pytest.approx(4)  # 1 us + 1 ns a byte
    borrowed = cli("predict", "tdes-cbc", *options).json
    assert (borrowed["from_profile"], borrowed["warnings"][0]["code"]) == (False, "profile_unused")
    assert zcap.model("aes-256-gcm", profile=made_up_profile).setup_us == pytest.approx(1)


def test_emulated_rows_are_refused(cli, made_up_profile):
    run = cli("predict", "sha-512", "--profile", made_up_profile)
    assert (run.status, run.out) == (2, "")
    assert "emulation" in run.err


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("predict", "Name an operation"),
        ("predict aes-256-gmc", "did you mean aes-256-gcm?"),
        ("predict rsa-3072-crt", "rsa-1024-crt, rsa-2048-crt and rsa-4096-crt"),
        ("predict aes-256-gcm --device cex7c", "use cpacf"),
        ("predict aes-256-gcm --key-mode protcted", "did you mean protected"),
        ("predict aes-256-gcm --machine z13", "The nearest is z14"),
        ("predict aes-256-ecb --machine z16", "it was measured on z17"),
        ("predict rsa-2048-crt --jobs 4", "use 1, 8 or 16"),
        ("predict aes-256-gcm --bytes -5", "--bytes"),
        ("predict aes-256-gcm --bytes nan", "--bytes"),
        ("predict aes-256-gcm --bytes 16,384", "one length or several"),
        ("predict aes-256-gcm --bytes 1,5M", "one length or several"),
        ("predict rsa-2048-crt --bytes 1K", "leave bytes out"),
        ("predict aes-256-cbc --device coprocessor --decipher", "on CPACF"),
        ("predict sha-512 --operation tdes-cbc", "name one operation"),
        ("catalog --category pim", "did you mean pin"),
        ("catalog --table tsl", "tls"),
        ("catalog --table capacity --jobs 1", "no column jobs"),
        ("catalog zz*", "No operation matches"),
    ],
)
def test_bad_input_gets_one_line_of_advice(cli, line, advice):
    run = cli(*line.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert advice in run.err


def test_doubtful_rows_do_not_answer(cli, tmp_path):
    table = tmp_path / "made-up.csv"
    table.write_text("operation,bytes,ops_per_sec,flags\nsha-512,64,10,swamped\n", encoding="utf-8")
    result = cli("predict", "sha-512", "--bytes", 64, "--profile", table, "--format", "json").json
    assert result["predictions"][0]["measured_ops_per_sec"] == 387854
    assert [item["code"] for item in result["warnings"]] == ["profile_unused"]
