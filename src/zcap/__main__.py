"""The `zcap` program."""

import atexit
import gc
import os
import signal
import sys


def main() -> None:
    """Run one command and exit with its status."""
    arguments = sys.argv[1:]
    if arguments[:1] == ["collect"]:
        # Forwarded before click is imported, so that a --no-deps install can collect.
        from zcap.collect._cli import main as collect

        sys.exit(collect(arguments[1:]))
    # By default these end the process at once, which would leave a scratch file behind.
    for number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has it ignored
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    # A plan is mostly start-up, which BLAS threads and frequent collections only slow down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        from zcap._cli import run

        sys.exit(run(arguments))
    except ModuleNotFoundError as error:
        print(
            f"zcap: this command needs {error.name}, which is not installed; only `zcap collect` "
            "works after `pip install --no-deps`, so install zcap without that option.",
            file=sys.stderr,
        )
        sys.exit(2)


if __name__ == "__main__":
    main()
