"""docs/reference.md names all that zcap has, and nothing else.

Its options and warnings are written from the code: `ZCAP_REFRESH=1 pytest tests/test_reference.py`.
"""

import ast
import os
import re
from importlib import import_module

import click
import openpyxl
import pytest
from places import EXAMPLES, ROOT

import zcap
import zcap.plots
from zcap._cli import COMMANDS
from zcap._inputs import keys
from zcap._messages import IN_BRIEF, TEMPLATES
from zcap._results.tables import TABLES
from zcap._workloads import WORKLOADS
from zcap.collect._parser import build

PAGE = ROOT / "docs" / "reference.md"
SIZING = ("plan", "compare", "sweep")
LISTED = [command for command in COMMANDS if command != "collect"]


def section(title):
    return re.search(rf"^## {title}\n(.*?)(?=^## |\Z)", PAGE.read_text("utf-8"), re.M | re.S)[1]


def names_in(title):
    """Return the words in backticks, with each `a_{b,c}` spelt out."""
    found = set()
    for span in re.findall("`([^`]+)`", section(title)):
        spelt = [""]
        for at, part in enumerate(re.split("[{}]", span)):
            spelt = [s + each for s in spelt for each in (part.split(",") if at % 2 else [part])]
        found |= set(re.findall(r"\w+", " ".join(spelt)))
    return found


def group_of(name):
    if name in keys.SITE_KEYS:
        return "The whole plan"
    if name in (*keys.MACHINE_KEYS, "cpc"):
        return "The machine"
    takers = keys.owners(name)
    return f"For {', '.join(takers)}" if 0 < len(takers) < len(WORKLOADS) else "Any workload"


def _with_default(option):
    shown = option.show_default and f" (default: {option.default})."
    return option.help[:-1] + shown if shown else option.help


def collector_rows():
    """List the flags by the collectors that take them. docs/measuring.md explains them."""
    takers, rows = {}, {}
    for name, parser in build()._subparsers._group_actions[0].choices.items():
        for flag in (action.option_strings[-1] for action in parser._actions):
            takers.setdefault(flag, []).append(name)
    for flag, names in takers.items():
        rows.setdefault(", ".join(names), []).append(f"`{flag}`")
    return [f"- {names}: {', '.join(flags)}" for names, flags in rows.items()]


def options_text():
    groups, flags = {}, {}
    for name in keys.key_names():
        mark = "" if keys.meaning(name).is_flag else "\N{DAGGER}"
        groups.setdefault(group_of(name), []).append(f"- `{name}`{mark}: {keys.help_of(name)}")
    for command in LISTED:
        for option in import_module(f"zcap._cli.{command}").command.params:
            name = option.opts[0][2:].replace("-", "_")
            if isinstance(option, click.Option) and not (
                command in SIZING and name in keys.key_names()
            ):
                flags.setdefault(name, {})[command] = _with_default(option)
    for name, helps in flags.items():
        takers = "all" if list(helps) == LISTED else ", ".join(helps)
        said = "" if name in keys.key_names() else f": {next(iter(helps.values()))}"
        groups.setdefault("Flags by command", []).append(f"- `{name}` ({takers}){said}")
    groups["Flags of [zcap collect](measuring.md)"] = collector_rows()
    return "\n".join(f"### {title}\n\n" + "\n".join(rows) + "\n" for title, rows in groups.items())


def warnings_text():
    return "".join(f"- `{code}`: {text}\n" for code, text in IN_BRIEF.items())


@pytest.mark.parametrize(
    ("title", "start", "written"),
    [("Options", "\n### ", options_text), ("Warnings", "\n- ", warnings_text)],
)
def test_what_is_written_from_the_code_is_up_to_date(title, start, written):
    old = section(title)
    new = old[: old.index(start) + 1] + written() + "\n" * old.endswith("\n\n")
    if os.environ.get("ZCAP_REFRESH"):
        PAGE.write_text(PAGE.read_text("utf-8").replace(old, new), "utf-8")
    assert section(title) == new, "Refresh it: ZCAP_REFRESH=1 pytest tests/test_reference.py"


def test_one_file_words_every_warning():
    assert {case.partition(".")[0] for case in TEMPLATES} == set(IN_BRIEF)
    makers, cases = set(), set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            called = ast.unparse(node.func).split(".")[-1] if isinstance(node, ast.Call) else ""
            if called == "Remark":
                makers.add(path.name)
            elif called in ("Finding", "warn", "warning") and isinstance(
                node.args[0], ast.Constant
            ):
                cases.add(case := node.args[0].value)
                given = {keyword.arg for keyword in node.keywords}
                if called != "Finding" and None not in given:
                    assert set(re.findall(r"{(\w+)", TEMPLATES[case])) == given, case
    assert makers == {"_messages.py", "notes.py", "advice.py"}  # subjects; `analyze`'s answer
    assert len(cases) > 50 and cases <= set(TEMPLATES)


def keys_of(value, depth=99):
    """Yield the keys of some JSON, but not those that are options or are made of other keys."""
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, depth)
    elif isinstance(value, dict) and depth:
        for key, item in value.items():
            yield key
            free = key in ("inputs", "changes", "implied", "cp_parts", "difference", "extra")
            if not free and not (key in ("before", "after") and "workload" in value):
                yield from keys_of(item, depth - 1)


@pytest.fixture(scope="module")
def results():
    return {
        "plan": zcap.plan("tls", rate=15_000),
        "compare": zcap.compare(EXAMPLES / "mq-hub.toml", vs=[{"protocol": "1.3"}]),
        "discover": zcap.discover(*sorted((EXAMPLES / "discover").glob("rmf*"))),
        "analyze": zcap.analyze(EXAMPLES / "rmf-report.txt"),
        "fit": zcap.fit(EXAMPLES / "measurements.csv"),
        "model": zcap.model("aes-256-gcm"),
    }


def test_every_key_of_a_plan_is_named_and_the_top_keys_of_the_rest(results, cli):
    data = {name: result.to_dict() for name, result in results.items()}
    data["predict"] = cli("predict", "aes-256-gcm", "--format", "json").json
    whole = ("plan", "compare")
    found = {key for name in data for key in keys_of(data[name], 99 if name in whole else 1)}
    assert found - names_in("JSON") == set()
    # The examples do not give every key, but each one named is at least a word of the source.
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    known = {*keys_of(list(data.values())), *re.findall(r"\w+", source)}
    assert names_in("JSON") - known <= {"_pct"}


def test_every_python_name_is_named(results):
    public = {*zcap.__all__, *zcap.plots.__all__, *TABLES, "timeline"}
    for name in ("discover", "analyze", "fit", "model"):
        public |= {each for each in dir(results[name]) if each[0] != "_"} - set(
            results[name].to_dict()
        )
    assert public - names_in("Python") == set()


def test_the_named_cells_are_those_of_the_workbooks(cli, tmp_path):
    plan = "plan --workload tls --rate 5000 --bytes-per-sec 1MB/s --accelerators 2"
    cells = set()
    for command in (f"{plan} --coprocessors 1 --ep11-cards 1", "export"):
        assert cli(*command.split(), "--output", tmp_path / "book.xlsx").status == 0
        book = openpyxl.load_workbook(tmp_path / "book.xlsx", read_only=True)
        cells |= {re.sub(r"_\d+$", "_1", name) for name in book.defined_names}
        book.close()
    assert {name for name in names_in("Cells") if name.startswith(("in_", "out_"))} == cells
