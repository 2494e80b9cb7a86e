"""The command line: each command parses, calls the API and prints."""

import glob
import os
from collections.abc import Sequence
from importlib import import_module

import typer

from zcap import __version__
from zcap._cli.streams import note, prepare_streams, printing
from zcap._errors import InputError, suggest
from zcap._files import noting_inputs

# Each command is the function `command` of the module with its name.
COMMANDS = (
    "plan",
    "compare",
    "sweep",
    "catalog",
    "predict",
    "fit",
    "validate",
    "analyze",
    "discover",
    "collect",
    "export",
)

_HELP = """Size CPs and Crypto Express cards for cryptographic workloads on IBM Z.

\b
Examples:
  zcap plan --workload tls --rate 15000
  zcap plan --workload mq-ams --rate 5000 --policy privacy
  zcap predict aes-256-gcm --bytes 16K
"""


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    """Build the application with the named commands."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(help=_HELP, invoke_without_command=True)
    def top(
        context: typer.Context,
        version: bool = typer.Option(False, "--version", help="Show the version and exit."),
    ) -> None:
        if version or context.invoked_subcommand is None:
            print(f"zcap {__version__}" if version else context.get_help())
            raise typer.Exit

    for name in names:
        command = import_module(f"zcap._cli.{name}").command
        app.command(name, cls=getattr(command, "help_class", None))(command)
    return app


def _with_files(arguments: Sequence[str]) -> list[str]:
    """Expand wildcards for the commands that take many files, as shells on Windows do not."""
    if not arguments or arguments[0] not in ("analyze", "discover", "fit"):
        return list(arguments)
    return [
        found
        for word in arguments
        for found in ("*" in word and not os.path.exists(word) and sorted(glob.glob(word)))
        or [word]
    ]


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    prepare_streams()
    first = arguments[0] if arguments else "--help"
    try:
        if first not in COMMANDS and not first.startswith("-"):
            raise InputError(f"{first} is not a command; {suggest(first, COMMANDS)}")
        # Loading only the command that runs keeps start-up short.
        command = typer.main.get_command(build_app([first] if first in COMMANDS else COMMANDS))
        # Not command.main, which exits with 1 on a closed pipe: that means "cannot be met" here.
        with (
            noting_inputs(),
            printing(),
            command.make_context("zcap", _with_files(arguments)) as context,
        ):
            command.invoke(context)
        return 0
    except typer.Exit as end:
        return end.exit_code
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = "There is not enough memory for this; give less input at a time."
    except OSError as error:
        message = f"Cannot use {error.filename or 'a file'}: {error.strerror}."
    except Exception as error:
        # Typer does not export the class of its usage errors.
        if not hasattr(error, "format_message"):
            raise
        message = error.format_message()
    note(f"zcap: {message}")
    return 2
