"""The options of `plan`, `compare` and `sweep`, made from their one declaration."""

from collections.abc import Iterable
from pathlib import Path

import click

from zcap._errors import InputError, either, flag
from zcap._inputs.keys import MACHINE_KEYS, SITE_KEYS, help_of, meaning, option_names, owners
from zcap._results.plan import Plan
from zcap._workloads import WORKLOADS

_OUTPUT = "Output"

file_argument = click.argument("file", required=False, type=Path)
details_option = click.option("--details", is_flag=True, help="Print the whole report.")


def plan_options(repeatable: bool = False) -> list[click.Parameter]:
    """Return a flag for each option. Its value stays text, for the option's own parser."""
    found: list[click.Parameter] = []
    for name in option_names():
        metavar = meaning(name).metavar
        flags = flag(name) if metavar else f"{flag(name)}/--no-{flag(name)[2:]}"
        multiple = repeatable or name == "baseline"
        found.append(
            click.Option(
                [flags], default=None, metavar=metavar, multiple=multiple, help=help_of(name)
            )
        )
    return found


def refuse_workload_as_file(file: Path | None) -> None:
    if file and str(file) in WORKLOADS and not file.exists():
        raise InputError(f"{file} is not a file; to size that workload, write --workload {file}.")


def input_warnings(plans: Iterable[Plan]) -> list[str]:
    """Return the warnings of input that may be misread, which no output may leave unsaid."""
    grave = ("dotted_number", "unread_sheet")
    return list(
        dict.fromkeys(w.message for plan in plans for w in plan.warnings if w.code in grave)
    )


class GroupedHelp(click.Command):
    """Lists a command's options under the workloads that take them."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(context)):
                groups.setdefault(_group_of(parameter.name or ""), []).append(row)
        for title in sorted(groups, key=lambda title: (title == _OUTPUT, title.startswith("For"))):
            with formatter.section(title):
                formatter.write_dl(groups[title])


def _group_of(name: str) -> str:
    if name not in option_names():
        return _OUTPUT
    if name in (*MACHINE_KEYS, "cpc"):
        return "The machine"
    if name in (*SITE_KEYS, "growth"):
        return "Growth and failures"
    takers = owners(name)
    return f"For {either(takers, 'and')}" if 0 < len(takers) < len(WORKLOADS) else "Any workload"
