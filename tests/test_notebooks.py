"""The notebooks hold today's outputs, and results display as tables.

To run the notebooks and store their outputs: `ZCAP_REFRESH=1 pytest tests/test_notebooks.py`.
"""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from html_pages import Parsed
from nbclient import NotebookClient
from places import ROOT

import zcap

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
# Pixels differ between machines, so a plot is compared by its words and the extent of its data.
SETUP = """
import io
from matplotlib.figure import Figure
from PIL import Image

def small_png(figure):
    whole, small = io.BytesIO(), io.BytesIO()
    figure.savefig(whole, format="png", dpi=84)
    few_colours = Image.open(whole).convert("RGB").quantize(24, Image.FASTOCTREE)
    few_colours.save(small, "png", optimize=True)
    return small.getvalue()

def in_words(figure, printer, _):
    ax = figure.axes[0]
    words = [ax.get_title("left"), *ax.get_legend_handles_labels()[1]]
    words += [text.get_text() for text in ax.texts]
    printer.text("; ".join([*words, "up to {:.3g} by {:.3g}".format(*ax.dataLim.max)]))

%matplotlib inline
formatters = get_ipython().display_formatter.formatters
formatters["image/png"].for_type(Figure, small_png)
formatters["text/plain"].for_type(Figure, in_words)
"""


def shown(cell):
    return [output.get("text") or output.data["text/plain"] for output in cell.get("outputs", [])]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebooks_outputs_are_current(path, tmp_path, monkeypatch):
    # The kernel is this interpreter, whatever kernels and settings the user has.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    stored, fresh = nbformat.read(path, 4), nbformat.read(path, 4)
    fresh.cells.insert(0, nbformat.v4.new_code_cell(SETUP))
    place = {"metadata": {"path": path.parent}}
    NotebookClient(fresh, timeout=300, record_timing=False, resources=place).execute()
    del fresh.cells[0]
    if os.environ.get("ZCAP_REFRESH"):
        stored.cells = fresh.cells
        nbformat.write(stored, path)
    for old, new in zip(stored.cells, fresh.cells, strict=True):
        assert shown(old) == shown(new), "Refresh it: ZCAP_REFRESH=1 pytest tests/test_notebooks.py"
        outputs = old.get("outputs", [])
        assert outputs or old.cell_type != "code"
        assert not any(output.get("name") == "stderr" for output in outputs)
        pictures = [each for output in outputs if (each := output.get("data", {}).get("image/png"))]
        assert len(pictures) == old.source.count("plots.")
        assert all(len(picture) < 16_000 for picture in pictures)
    assert ROOT.as_posix() not in path.read_text("utf-8")


def test_what_the_ams_notebook_says_of_5000_messages_holds():
    plan = zcap.plan("mq-ams", machine="z16", rate=5000, accelerators=1, coprocessors=1)
    card = plan.cards.accelerator
    assert card.rmf.sum_pct == pytest.approx(152.7, abs=5)
    assert card.rmf.me_pct < 73.8 and card.rmf.crt_pct > 78.9
    assert 0.4 < card.utilization < 0.6


@pytest.mark.parametrize(
    ("result", "row"),
    [
        (lambda: zcap.compare("tls", rate=15_000, key_bits=[2048, 4096]), ["B", "key_bits=4096"]),
        (lambda: zcap.model("aes-256-gcm", interface="native"), ["64", "4,890,433"]),
        (lambda: zcap.model("rsa-2048-crt"), ["-", "1,912"]),
        (lambda: zcap.fit(ROOT / "examples/measurements.csv"), ["64", "8,072,251"]),
        (lambda: zcap.analyze(ROOT / "examples/rmf-report.txt"), ["3", "CEX7A"]),
    ],
)
def test_results_display_as_tables(result, row):
    shown = Parsed(result()._repr_html_())
    assert row in [cells[: len(row)] for cells in shown.rows]
    assert not shown.tags & {"html", "body", "script", "img"}


def test_a_plan_displays_its_answer():
    assert "Order model 8561-704" in Parsed(zcap.plan("tls", rate=15_000)._repr_html_()).text


def test_a_users_text_stays_text_in_a_notebook(tmp_path):
    table = tmp_path / "own.csv"
    table.write_text("operation,bytes,ops_per_sec\n<b>x</b>,64,1000\n<b>x</b>,4096,500\n")
    fit = zcap.fit(table)
    for result in (fit, fit.models[0]):
        shown = Parsed(result._repr_html_())
        assert "<b>x</b>" in shown.text and "b" not in shown.tags
