"""The README's and the manual's examples run as written and print what they show, as does --help.

A `text` block is part of the last command's output. A `toml` block that starts with a comment such
as "# Save as site.toml" or "# Add to site.toml, below TEXT" is put there.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from places import ROOT

from zcap.__main__ import main
from zcap._cli import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOWING_OUTPUT = ("README", "tutorial", "plan", "sites")
BLOCK = re.compile(r"^```(sh|python|text|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def run_line(cli, line):
    program, *arguments = shlex.split(line.partition(" #")[0])
    assert program == "zcap", f"only zcap commands can be checked: {line}"
    return cli(*arguments)


def put_in_place(code):
    if found := re.match(r"# (Save as|Add to) ([\w.-]+)(?:, below (.*))?\n", code):
        path, below = Path(found[2]), found[3]
        old = path.read_text("utf-8") if found[1] == "Add to" else ""
        assert not below or f"{below}\n" in old
        new = old.replace(f"{below}\n", f"{below}\n{code}", 1) if below else f"{old}\n{code}"
        path.write_text(new, "utf-8")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, checkout, cli):
    names, printed = {}, None
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "toml":
            put_in_place(code)
        elif language == "text" and page.stem in SHOWING_OUTPUT and printed is not None:
            assert all(part in printed for part in code.split("...\n")), printed
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run = run_line(cli, line)
                assert run.status == 0, (line, run.err)
                assert run.out or run.err, line
                printed = run.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_shows_todays_answer_and_lists_every_page(cli):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert cli("plan", "--workload", "tls", "--rate", "15000").out in readme
    assert all(f"(docs/{page.name})" in readme for page in PAGES[1:])


@pytest.mark.parametrize("command", COMMANDS)
def test_help_teaches_with_examples_in_80_ascii_columns(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.argv", ["zcap", command, "--help"])
    with pytest.raises(SystemExit, match="0"):
        main()
    text = capsys.readouterr().out
    assert re.search(rf"^ +(zcap {command}|python -m zcap.{command})\b", text, re.MULTILINE)
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("command", ["plan", "compare", "sweep", "catalog", "predict", "validate"])
def test_examples_in_help_run(command, checkout, cli):
    lines = re.findall(r"^ +(zcap .*)", cli(command, "--help").out, re.MULTILINE)
    assert lines
    for line in lines:
        if "--profile" not in line:
            assert run_line(cli, line).status == 0, line
