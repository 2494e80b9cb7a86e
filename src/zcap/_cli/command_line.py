"""The command that is running, written so that a shell would run it again."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

import click

_NOT_OF_THE_PAGE = ("format_name", "plot")
_PLAIN_ON_WINDOWS = re.compile(r"[\w%+=:./\\-]+")


def quoted_words() -> list[str]:
    """Return the words of the command, each quoted for this system's shell."""
    context = click.get_current_context()
    words = ["zcap", context.info_name or ""]
    for parameter in sorted(
        context.command.params, key=lambda each: isinstance(each, click.Option)
    ):
        name = parameter.name or ""
        typed = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if typed and name not in _NOT_OF_THE_PAGE:
            value = context.params[name]
            for item in value if isinstance(value, tuple) else [value]:
                words += _words(parameter, item)
    return [quote(word, windows=os.name == "nt") for word in words]


def _words(parameter: click.Parameter, value: Any) -> Iterator[str]:
    text = str(value)
    if isinstance(parameter, click.Argument):
        yield f"./{text}" if text.startswith("-") and text != "-" else text
    elif isinstance(value, bool):
        yield from parameter.opts[:1] if value else parameter.secondary_opts[:1]
    else:
        yield from (parameter.opts[0], text)


def quote(word: str, windows: bool) -> str:
    """Quote one word for a POSIX shell, or for cmd and PowerShell, which share double quotes."""
    if windows:
        return word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"{}"'.format(word.replace('"', '""'))
    return shlex.quote(word)
