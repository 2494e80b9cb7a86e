"""Stored files, the direction of imports, and the program as a process."""

import ast
import graphlib
import os
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from places import EXAMPLES, FIXTURES

import zcap

SOURCE = Path(zcap.__file__).parent
MODULES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}
HEADLINE = ["plan", "--workload", "tls", "--rate", "15000"]
LAYERS = [
    "_cli",
    "_reports",
    "_api",
    "_results",
    "_sizing",
    "_inputs",
    "_workloads",
    "_models",
    "_catalog",
]


def test_a_site_file_of_version_1_still_opens_whole():
    """The fixture stands for files that users have stored, so it is never edited."""
    site = zcap.plan(FIXTURES / "site-v1.toml").to_dict()
    rates = {workload["name"]: round(workload["rate"]) for workload in site["workloads"]}
    assert rates == {"PIN translation": 12000, "terminals": 3000, "clearing": 600, "archive": 6104}


def test_a_site_that_release_0_1_discovered_still_opens_whole():
    plan = zcap.plan(FIXTURES / "sites" / "discovered-by-0.1.toml")
    stored = tomllib.loads((FIXTURES / "sites" / "discovered-by-0.1.toml").read_text("utf-8"))
    rates = {workload["name"]: workload["rate"] for workload in stored["workloads"]}
    assert {each.name: each.rate for each in plan.workloads} == pytest.approx(rates)


def imports(path):
    """Yield the modules of zcap that a file imports, in a function or for types alone too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("zcap."):
            for name in node.names:
                inner = f"{node.module}.{name.name}"
                yield inner if inner in MODULES else node.module


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    barred = set(LAYERS[: LAYERS.index(layer)]) | ({"_readers"} if layer != "_api" else set())
    for path in (SOURCE / layer).rglob("*.py"):
        assert not barred & {name.split(".")[1] for name in imports(path)}, path


def test_reports_never_size_and_sizing_words_nothing():
    for name, path in MODULES.items():
        used = {module.split(".")[1] for module in imports(path)}
        if name.startswith(("zcap._reports", "zcap.plots")):
            assert "_sizing" not in used, path
        if name.startswith("zcap._sizing") and path.stem != "explain":
            assert not used & {"_messages", "_words"}, path


def test_there_is_no_import_circle():
    graph = {name: set(imports(path)) - {name} for name, path in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize(
    "result",
    [
        lambda: zcap.plan("tls", rate=5000, protocol="1.3", accelerators=2, coprocessors=1),
        lambda: zcap.plan(EXAMPLES / "mq-hub.toml"),
    ],
)
def test_a_plan_can_be_pickled(result):
    plan = result()
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy, repr(copy)) == (plan, repr(plan))
    assert copy.to_dict(explain=True) == plan.to_dict(explain=True)


def types_in(value):
    yield type(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from types_in(item)


@pytest.mark.parametrize(
    "result",
    [
        lambda: zcap.plan("tls", rate=15_000, latency_goal=0.5, accelerators=1),
        lambda: zcap.plan(EXAMPLES / "site.csv"),
        lambda: zcap.compare("tls", rate=5, vs=[{"key_bits": 5}, {"protocol": "1.3"}]),
        lambda: zcap.compare(EXAMPLES / "site.csv", vs=[{"machine": "z14", "protocol": "1.3"}]),
        lambda: zcap.discover(EXAMPLES / "discover" / "rmf.txt"),
    ],
)
def test_a_result_as_a_dict_holds_only_plain_types(result):
    """YAML and XML-RPC refuse a subclass of str or float."""
    assert set(types_in(result().to_dict())) <= {dict, list, str, int, float, bool, type(None)}


def test_plan_loads_no_heavy_library():
    code = f"import sys, zcap._cli; zcap._cli.run({HEADLINE}); print(*sys.modules)"
    out = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "numpy" in out.split()
    assert not {"pandas", "scipy", "matplotlib", "jinja2"} & set(out.split())


def test_a_users_text_survives_a_windows_code_page(tmp_path):
    site = tmp_path / "site.csv"
    site.write_text("name,workload,rate\nZ\u00fcrich \u6771\u4eac,tls,15000\n", encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "cp437", "PYTHONUTF8": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "zcap", "plan", site, "--details"],
        capture_output=True,
        env=environment,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Z\u00fcrich \\u6771\\u4eac" in done.stdout.decode("cp437")


def test_a_misspelt_command_gets_the_nearest(cli):
    run = cli("plna")
    assert (run.status, run.err) == (2, "zcap: plna is not a command; did you mean plan?\n")


def test_an_install_without_dependencies_says_what_is_missing():
    code = "import sys, zcap.__main__; sys.modules['click'] = None; zcap.__main__.main()"
    done = subprocess.run([sys.executable, "-c", code, "plan"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs click" in done.stderr


def test_wildcards_work_without_a_shell(cli):
    files = cli("analyze", EXAMPLES / "rmf-*.txt", "--format", "json").json["rows"]
    assert files == cli("analyze", EXAMPLES / "rmf-report.txt", "--format", "json").json["rows"]
