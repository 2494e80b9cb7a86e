"""Showing on a terminal that long work is under way."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

_QUIET_S = 1.0


@contextlib.contextmanager
def progress(label: str, files: Sequence[str] = ()) -> Iterator[Callable[[int], None] | None]:
    """Show a bar once the block has run for a second. Yield a function that takes bytes read."""
    if not sys.stderr.isatty():
        yield None
        return
    sized = files and all(map(os.path.isfile, files))
    total, done = sum(map(os.path.getsize, set(files))) if sized else None, 0
    bars: list[Any] = []

    def show() -> None:
        from rich.console import Console  # too slow to import for a quick answer
        from rich.progress import Progress, TimeElapsedColumn

        columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task(label, total=total, completed=done)
        bar.start()
        bars.append(bar)

    def advance(length: int) -> None:
        nonlocal done
        done += length
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done)

    timer = threading.Timer(_QUIET_S, show)
    timer.start()
    try:
        yield advance
    finally:
        timer.cancel()
        timer.join()
        for bar in bars:
            bar.stop()
