"""Child processes, so that a crash or a hang in native code costs one row and no more."""

import contextlib
import math
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing import connection
from typing import Any, NoReturn, Self, TypeVar

from zcap._errors import InputError
from zcap.collect._native import Failure

# A child's work. It may call its argument to report a value and wait for the parent's reply.
Work = Callable[[Callable[[Any], Any]], Any]
T = TypeVar("T")

_REAP_S = 2.0


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class Children:
    """Forked processes that all do the same work. Leaving the `with` block ends them."""

    def __init__(self, work: Work, count: int, lifetime_s: float) -> None:
        self._pipes: dict[Any, int] = {}  # the parent's end, and the child's process id
        try:
            for _ in range(count):
                self._start(work, lifetime_s)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Failure("error", f"cannot start {count} jobs: {error.strerror}") from error
            raise

    def _start(self, work: Work, lifetime_s: float) -> None:
        ours, theirs = connection.Pipe()
        # Blocked in the child for good, and here until the child is on the list of those to end.
        with theirs, _ctrl_c_held():
            pid = os.fork()
            if pid == 0:
                for pipe in (ours, *self._pipes):
                    pipe.close()
                _serve(work, theirs, lifetime_s)
            self._pipes[ours] = pid

    def tell(self, value: object) -> None:
        self._send([value] * len(self._pipes))

    def number(self) -> None:
        """Tell each child its own number, from 0."""
        self._send(range(len(self._pipes)))

    def _send(self, values: Sequence[object]) -> None:
        for pipe, value in zip(self._pipes, values, strict=True):
            with contextlib.suppress(OSError):  # `gather` will say how it died
                pipe.send(value)

    def gather(self, timeout_s: float) -> list[Any]:
        """Wait for the next value from every child. Raise what stopped one, if anything did."""
        deadline = time.monotonic() + timeout_s
        waiting, values = list(self._pipes), []
        while waiting:
            ready: list[Any] = connection.wait(waiting, max(0, deadline - time.monotonic()))
            if not ready:
                raise Failure("hung", f"no answer within {timeout_s:.3g} s")
            for pipe in ready:
                waiting.remove(pipe)
                try:
                    value = pipe.recv()
                except (EOFError, OSError):
                    raise self._death(pipe) from None
                if isinstance(value, Exception):
                    raise value
                values.append(value)
        return values

    def _death(self, pipe: Any) -> Failure:
        pipe.close()
        code = os.waitstatus_to_exitcode(os.waitpid(self._pipes.pop(pipe), 0)[1])
        if code >= 0:
            return Failure("crashed", f"the job exited early with status {code}")
        name = {int(known): known.name for known in signal.Signals}.get(-code, f"signal {-code}")
        hint = " (this processor lacks an instruction)" if name == "SIGILL" else ""
        return Failure("crashed", f"the job was killed by {name}{hint}")

    @_ctrl_c_held()
    def close(self) -> None:
        pipes, self._pipes = self._pipes, {}
        for pipe, pid in pipes.items():
            os.kill(pid, signal.SIGKILL)
            pipe.close()
        # A process that is stuck in the kernel cannot die yet, and must not hold up the run.
        deadline = time.monotonic() + _REAP_S
        for pid in pipes.values():
            while not os.waitpid(pid, os.WNOHANG)[0] and time.monotonic() < deadline:
                time.sleep(0.001)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _serve(work: Work, pipe: Any, lifetime_s: float) -> NoReturn:
    def exchange(value: object) -> Any:
        pipe.send(value)
        return pipe.recv()

    try:
        import resource  # absent on Windows, where --help must still work

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Ends a child that hangs after its parent was killed.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(math.ceil(lifetime_s) + 1)
        try:
            result = work(exchange)
        except (Failure, InputError) as error:
            result = error
        except Exception as error:
            result = Failure("error", f"{type(error).__name__}: {error}")
        pipe.send(result)
    finally:
        os._exit(0)


def in_child(function: Callable[[], T], timeout_s: float) -> T:
    """Call a function in a process of its own, or raise Failure."""
    with Children(lambda _: function(), 1, timeout_s) as child:
        result: T = child.gather(timeout_s)[0]
    return result
