"""The options that narrow measurements down, shared by `catalog` and `predict`."""

from collections.abc import Callable

import click

from zcap._errors import InputError

_FILTERS = (
    ("--operation", "NAME", "The same as OPERATION, such as aes-256-gcm."),
    ("--machine", "NAME", "Such as z15."),
    ("--platform", "NAME", "zos or linux."),
    ("--device", "NAME", "cpacf, cex7a (accelerator), cex7c (coprocessor) or cex7p (ep11)."),
    (
        "--interface",
        "NAME",
        "native (the bare instruction), icsf or cca; in a profile also libica, zcrypt or openssl.",
    ),
    ("--key-mode", "MODE", "clear, protected or secure."),
    ("--jobs", "N", "Jobs or threads at once: 1, 8 or 16."),
    ("--cards", "N", "Cards that shared the work: 1 or 2."),
)


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    for flag, metavar, text in reversed(_FILTERS):
        command = click.option(flag, metavar=metavar, help=text)(command)
    return click.argument("name", required=False, metavar="[OPERATION]")(command)


def one_operation(argument: str | None, option: str | None) -> str | None:
    """Return the operation, in whichever of the two ways it was given."""
    if argument is not None and option is not None and argument.lower() != option.lower():
        raise InputError(f"--operation {option} contradicts {argument}; name one operation.")
    return option if argument is None else argument
