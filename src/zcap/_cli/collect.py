"""`zcap collect`. The program forwards to zcap.collect itself; this lists it in `zcap --help`."""

import click


@click.command()
@click.argument("arguments", nargs=-1)
def command(arguments: tuple[str, ...]) -> None:
    """Measure a Linux on Z system."""
    from zcap.collect._cli import main

    raise click.exceptions.Exit(main(list(arguments)))
