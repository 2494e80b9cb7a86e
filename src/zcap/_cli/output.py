"""`--format`, `--output` and `--plot`, which every command handles alike."""

import contextlib
import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from zcap._cli.progress import progress
from zcap._cli.streams import PlainText, printing
from zcap._cli.streams import note as note
from zcap._errors import InputError, either, suggest
from zcap._files import replacing, was_read
from zcap._reports.document import Document, Table
from zcap._reports.flat import save_csv, write_csv, write_xlsx
from zcap._reports.text import markdown_lines, terminal_lines
from zcap._units import ENCODING_HELP

if TYPE_CHECKING:
    from zcap._reports.charts.files import Chart
    from zcap._reports.page.blocks import Page


def file_option(flag: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(flag, type=Path, metavar="FILE", help=text)


format_option = click.option(
    "--format", "format_name", metavar="FORMAT", help="table (the default), json, csv or markdown."
)
output_option = file_option("--output", "Write to FILE; its extension picks the format.")
plot_option = file_option("--plot", "Also draw the result, as .png, .svg or .pdf.")
encoding_option = click.option("--encoding", metavar="NAME", help=ENCODING_HELP)
Writer = Callable[[Path], None]

_PICTURES = (".png", ".svg", ".pdf")
_FORMAT_OF = {".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown"}
_WIDEST_TEXT = 120


@dataclass(frozen=True)
class Result:
    """A command's result in each shape. Only the shape that is asked for gets built."""

    document: Callable[[], Document]  # table and markdown
    table: Callable[[], Table]  # csv and plain xlsx
    data: Callable[[], Any] = dict  # json
    json_text: Callable[[], Iterable[str]] | None = None  # in place of `data`, if it may be huge
    writers: Mapping[str, Writer] = field(default_factory=dict)  # by extension
    charts: Callable[[], Sequence["Chart"]] | None = None  # --plot
    page: Callable[[], "Page"] | None = None  # html, if the document and charts are not enough
    notes: Sequence[str] = ()  # warnings for stderr, unless a printed report or JSON has them


def emit(
    result: Result,
    format_name: str | None,
    output: Path | None,
    plot: Path | None = None,
) -> None:
    """Print the result, write it to `output`, or both if both options are given."""
    chosen = (format_name or "table").lower()
    if chosen in ("xlsx", "html"):
        raise InputError(f"--format {chosen} cannot be printed; use --output FILE.{chosen}.")
    if chosen not in _FORMAT_OF.values():
        raise InputError(
            f"--format {format_name} is unknown; {suggest(chosen, _FORMAT_OF.values())}"
        )
    printed = output is None or format_name is not None
    shape = {"json": "data", "csv": "table"}.get(chosen, "document")
    with progress("Working"):
        _save(result, output, plot)
        if printed:
            built: dict[str, Any] = {shape: partial(lambda made: made, getattr(result, shape)())}
            result = replace(result, **built)
    for path in filter(None, (output, plot)):
        note(f"Wrote {path}")
    if printed:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 80
        with printing():
            _render(result, chosen, max(40, min(width, _WIDEST_TEXT)), sys.stdout)
    for message in result.notes if chosen == "csv" or not printed else ():
        note(f"zcap: {message}")


def _save(result: Result, output: Path | None, plot: Path | None) -> None:
    """Write the files that were asked for. None takes its place until all are complete."""
    jobs = [("--output", output, _writer(result, output))] if output is not None else []
    jobs += [("--plot", plot, _plotter(result, plot))] if plot is not None else []
    for option, path, _ in jobs:
        if was_read(path):
            raise InputError(f"{option} {path} is also an input file; choose another name.")
    with contextlib.ExitStack() as stack:
        for _, path, write in jobs:
            write(stack.enter_context(replacing(path)))


def _writer(result: Result, output: Path) -> Writer:
    def as_text(format_name: str, path: Path) -> None:
        with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            _render(result, format_name, 80, file)

    writers: dict[str, Writer] = {
        **{extension: partial(as_text, name) for extension, name in _FORMAT_OF.items()},
        ".csv": lambda path: save_csv(result.table(), path),
        ".xlsx": lambda path: write_xlsx(result.table(), path),
        ".html": partial(_write_page, result),
        **result.writers,
    }
    extension = ".html" if output.suffix.lower() == ".htm" else output.suffix.lower()
    if extension not in writers:
        picture = ", or --plot for a picture" * bool(result.charts and extension in _PICTURES)
        raise InputError(
            f"--output {output} has no extension that this command writes; use "
            f"{either(writers)}{picture}."
        )
    return writers[extension]


def _plotter(result: Result, plot: Path) -> Writer:
    extension = plot.suffix.lower()
    if extension not in _PICTURES:
        raise InputError(f"--plot {plot} has no extension of a picture; use {either(_PICTURES)}.")

    def write(path: Path) -> None:
        from zcap._reports.charts import files

        charts = result.charts() if result.charts else []
        files.save(charts, path, extension[1:])
        if len(charts) > files.MOST_CHARTS:
            note(
                f"{plot} has only the first {files.MOST_CHARTS} of {len(charts)} plots; "
                "--output FILE.html has them all."
            )

    return write


def _write_page(result: Result, path: Path) -> None:
    from zcap._cli.command_line import quoted_words
    from zcap._reports.page.blocks import plain_page
    from zcap._reports.page.render import write_page

    command = quoted_words()
    if result.page:
        page = result.page()
    else:
        page = plain_page(" ".join(command[:2]), result.document(), [])
        with contextlib.suppress(InputError):  # a result with nothing to plot still has its page
            page = plain_page(page.title, page.blocks, result.charts() if result.charts else [])
    write_page(page, command, path)


def chart_sets() -> Any:
    """Return the module that picks each result's charts. It loads matplotlib, which is slow."""
    from zcap._reports.charts import sets

    return sets


def _render(result: Result, format_name: str, width: int, stream: TextIO) -> None:
    file = PlainText(stream)
    if format_name == "json" and result.json_text:
        file.writelines(result.json_text())
    elif format_name == "json":
        print(json.dumps(result.data(), indent=2, allow_nan=False), file=file)
    elif format_name == "csv":
        write_csv(result.table(), file)
    elif format_name == "markdown":
        print(*markdown_lines(result.document()), sep="\n", file=file)
    else:
        print(*terminal_lines(result.document(), width), sep="\n", file=file)
