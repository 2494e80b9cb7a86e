"""What the libica and zcrypt wrappers share: cffi in ABI mode, and a C call ready to be timed."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from zcap._errors import InputError


class Failure(Exception):
    """Why one row could not be measured. `status` is the word that the row gets."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason


@cache
def declare(declarations: str) -> Any:
    """Parse C declarations. cffi is imported here so that --help works without it."""
    try:
        import cffi
    except ImportError as error:
        raise InputError(
            f"collect needs cffi ({error}); install it for this Python: python3-cffi (Debian, "
            "Ubuntu), python3.11-cffi (RHEL), python311-cffi (SLES), or `pip install cffi`."
        ) from error
    ffi = cffi.FFI()
    ffi.cdef(declarations + "int pthread_getconcurrency(void);")
    return ffi


def open_first(ffi: Any, names: Sequence[str]) -> tuple[Any, list[str]]:
    """Return the first library that loads, or None, and the loader's words on those that failed."""
    problems: list[str] = []
    for name in names:
        try:
            ctypes.CDLL(name)  # where this fails, cffi would search by running ldconfig and gcc
            return ffi.dlopen(name), problems
        except OSError as error:
            problems.append(str(error))
    return None, problems


def buffer(ffi: Any, content: bytes | int) -> Any:
    """Copy bytes, or make that many zeros, in memory that C may overwrite."""
    return ffi.from_buffer("unsigned char[]", bytearray(content))


@dataclass(frozen=True)
class Call:
    """A C function that returns 0 for success, with its arguments already converted."""

    ffi: Any
    function: Any
    arguments: Sequence[tuple[Any, ...]]  # used in turn, over and over
    explain: Callable[[int], str]  # words for any other return value
    is_right: Callable[[], bool]  # does the operation once, and compares with the known answer
    owned: object = None  # whatever the arguments point into, kept alive

    def idle(self) -> Any:
        """Return a function of the same type that does nothing, to time the call alone.

        The one chosen only returns a variable that is 0. The caller passes and clears all
        arguments on Linux, so a function may be given more than it reads.
        """
        return self.ffi.cast(
            self.ffi.typeof(self.function), self.ffi.dlopen(None).pthread_getconcurrency
        )

    def check(self) -> None:
        if not self.is_right():
            raise Failure("wrong-answer", "the result differs from the known answer")
