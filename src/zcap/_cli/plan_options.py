"""The options of `plan`, `compare` and `sweep`, made from their one declaration."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from zcap._errors import InputError, either, flag
from zcap._inputs.keys import MACHINE_KEYS, SITE_KEYS, help_of, meaning, option_names, owners
from zcap._results.plan import Plan
from zcap._workloads import WORKLOADS

Command = TypeVar("Command", bound=Callable[..., None])
_OUTPUT = "Output"


def with_plan_options(repeatable: bool = False) -> Callable[[Command], Command]:
    """Give a command that takes `**options` a flag for each plan option.

    Values arrive as text, or None, for the same parsers that Python and files use. With
    `repeatable`, each arrives as a list.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        positional = [p for p in own if p.kind is not p.KEYWORD_ONLY]
        added = [_parameter(name, repeatable) for name in option_names()]
        parameters = [*positional, *added, *own[len(positional) :]]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        command.help_class = GroupedHelp  # type: ignore[attr-defined]
        return command

    return decorate


def _parameter(name: str, repeatable: bool) -> inspect.Parameter:
    spec = meaning(name)
    kind: Any = list[str] if repeatable or name == "baseline" else str
    declaration = flag(name)
    if spec.metavar is None:
        kind = list[bool] if repeatable else bool
        declaration += f"/--no-{declaration[2:]}"
    info = typer.Option(declaration, help=help_of(name), metavar=spec.metavar, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, info]
    )


def refuse_workload_as_file(file: Path | None) -> None:
    if file and str(file) in WORKLOADS and not file.exists():
        raise InputError(f"{file} is not a file; to size that workload, write --workload {file}.")


def input_warnings(plans: Iterable[Plan]) -> list[str]:
    """Return the warnings of input that may be misread, which no output may leave unsaid."""
    grave = ("dotted_number", "unread_sheet")
    return list(
        dict.fromkeys(w.message for plan in plans for w in plan.warnings if w.code in grave)
    )


FileArgument = Annotated[
    Path | None,
    typer.Argument(metavar="FILE", help="A site: many workloads, as TOML, CSV or xlsx."),
]
DetailsOption = Annotated[bool, typer.Option("--details", help="Print the whole report.")]


class GroupedHelp(TyperCommand):
    """Lists a command's options under the workloads that take them."""

    def format_options(self, context: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(context):
            if parameter.param_type_name == "option" and (
                row := parameter.get_help_record(context)
            ):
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
