"""Options and messages, which need no IBM Z."""

import ast
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import zcap
from zcap._files import data_rows
from zcap.collect._cli import main
from zcap.collect._targets import choose, mix_cycle

off_z = pytest.mark.skipif(platform.machine() == "s390x", reason="would start measuring")


@off_z
@pytest.mark.parametrize("command", ["libica", "zcrypt", "inventory", "monitor"])
def test_off_ibm_z_nothing_runs_and_no_file_is_touched(command, capsys, tmp_path):
    output = tmp_path / "earlier.csv"
    output.write_text("earlier\n", encoding="utf-8")
    assert main([command, "--allow-emulated", "--output", str(output)]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "needs Linux on IBM Z" in err
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["earlier\n"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("libcia", "did you mean libica"),
        ("--allow-emulated", "collect does not take --allow-emulated"),
        ("libica --operations sha512", "did you mean sha-512?"),
        ("libica --operations ,", "the list is empty"),
        ("libica --sizes 100", "aes-128-cbc cannot take 100 bytes; give multiples of 16"),
        ("libica --sizes 8 --operations xts", "16 bytes or more"),
        ("libica --sizes 1G", "give 1 to 16M"),
        ("libica --sizes 1,024", "no thousands separator"),
        ("libica --sizes big", "'big' is not a length"),
        ("libica --jobs 0", "give 1 to 256"),
        ("libica --jobs 1 8", "separate a list with commas"),
        ("libica --seconds nan", "is not a number"),
        ("libica --output results.xlsx", "use .csv"),
        ("libica --output no/such/folder.csv", "its folder does not exist"),
        ("zcrypt --operations aes", "collect zcrypt has no aes"),
        ("zcrypt --operations rsa-2048-mix-100", "did you mean rsa-2048-mix-50?"),
        ("zcrypt --key-bits 512", "use 1024, 2048, 3072 or 4096"),
        ("zcrypt --jobs 1,8 --max-jobs 4", "give only one"),
        ("tls --protocols 1.1", "the choices are 1.2 and 1.3"),
        ("tls --ciphers AES256-GCM", "did you mean AES256-GCM-SHA384?"),
        ("tls --curves mlkem768", "did you mean x25519mlkem768"),
        ("tls --operations handshake", "use tls-connection or tls-record"),
        ("tls --key-bits 512", "or 256, 384 or 521 for ECC"),
        ("tls --sizes 64K", "give 1 to 16K"),
        ("tls --protocols 1.2 --curves x25519mlkem768", "--curves x25519mlkem768 goes with none"),
        ("tls --protocols 1.2 --ciphers C030,1302", "--ciphers 1302 goes with none"),
        ("tls --ciphers C02C --key-bits 256,2048", "--key-bits 2048 goes with none"),
        ("monitor --interval 0", "out of range"),
        ("monitor --output day.json", "use .csv or .txt"),
    ],
)
def test_bad_options(line, expected, capsys):
    assert main(line.split()) == 2
    err = capsys.readouterr().err
    assert expected in err
    assert err.count("\n") == 1


@pytest.mark.parametrize("command", ["", "tls", "libica", "zcrypt", "inventory", "monitor"])
def test_help_has_examples_and_fits_a_terminal(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert main([command, "--help"] if command else []) == 0
    out = capsys.readouterr().out
    assert f"\n  zcap collect {command}" in out
    assert max(map(len, out.splitlines())) <= 80


def test_both_entry_points_need_only_the_standard_library():
    def run(*arguments):
        program = f"import sys; sys.path[:0] = {sys.path!r}; import runpy; "
        program += "sys.modules.update(dict.fromkeys(['numpy', 'click', 'rich', 'cffi'])); "
        program += f"runpy.run_module({arguments[0]!r}, run_name='__main__')"
        return subprocess.check_output([sys.executable, "-c", program, *arguments[1:]], text=True)

    assert "--sizes" in run("zcap.collect", "libica", "--help")
    assert run("zcap", "collect", "libica", "--help") == run("zcap.collect", "libica", "--help")


def test_parts_of_names_choose_operations():
    assert choose("libica", ["GCM", "sha-512", "aes-128-gcm"], None) == [
        "aes-128-gcm",
        "aes-256-gcm",
        "sha-512",
    ]
    assert choose("zcrypt", ["crt", "mix-80"], [2048]) == ["rsa-2048-crt", "rsa-2048-mix-80"]
    assert choose("zcrypt", ["rsa-3072-me", "rsa-2048-mix-80"], None) == [
        "rsa-3072-me-public",
        "rsa-3072-me-private",
        "rsa-2048-mix-80",
    ]


def test_names_are_the_catalogs():
    published = {row["operation"] for row in data_rows("operations.csv")}
    assert set(choose("libica", None, None)) - published == {
        "rsa-2048-me-private",  # IBM published neither
        "rsa-4096-me-private",
    }


def test_a_mix_is_spread_evenly():
    assert mix_cycle(50) == ["crt", "me-public"]
    assert mix_cycle(40) == ["crt", "crt", "me-public", "crt", "me-public"]
    assert mix_cycle(99).count("crt") == 1


def test_an_old_python_is_told_so_before_it_meets_anything_newer(monkeypatch, capsys):
    tree = ast.parse(Path(zcap.__file__).read_bytes(), feature_version=(3, 6))
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as caught:
        patch.setattr(sys, "version_info", (3, 6, 15))
        patch.setitem(sys.modules, "zcap._errors", None)  # importing it would now fail
        exec(compile(tree, "zcap", "exec"), {})
    assert caught.value.code == 2
    assert "needs Python 3.11 or newer" in capsys.readouterr().err
