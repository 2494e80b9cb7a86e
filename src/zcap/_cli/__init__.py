"""The command line: each command parses, calls the API and prints."""

import glob
import os
from collections.abc import Sequence
from importlib import import_module

import click

from zcap import __version__
from zcap._cli.streams import note, prepare_streams, printing
from zcap._errors import InputError, suggest
from zcap._files import noting_inputs

# Each command is `command` of the module with its name.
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


def _program(names: Sequence[str]) -> click.Group:
    """Build the program with the named commands."""

    @click.group(
        help=_HELP,
        commands={name: import_module(f"zcap._cli.{name}").command for name in names},
        invoke_without_command=True,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    @click.version_option(__version__, message="zcap %(version)s")
    @click.pass_context
    def program(context: click.Context) -> None:
        if context.invoked_subcommand is None:
            print(context.get_help())

    return program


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
        command = _program([first] if first in COMMANDS else COMMANDS)
        # Not command.main, which exits with 1 on a closed pipe: that means "cannot be met" here.
        with (
            noting_inputs(),
            printing(),
            command.make_context("zcap", _with_files(arguments)) as context,
        ):
            command.invoke(context)
        return 0
    except click.exceptions.Exit as end:
        return end.exit_code
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = "There is not enough memory for this; give less input at a time."
    except OSError as error:
        message = f"Cannot use {error.filename or 'a file'}: {error.strerror}."
    except click.ClickException as error:
        message = error.format_message()
    note(f"zcap: {message}")
    return 2
