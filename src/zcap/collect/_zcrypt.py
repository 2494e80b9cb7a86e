"""The ioctls of the kernel's zcrypt device, through cffi."""

import errno
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from zcap._errors import InputError
from zcap.collect._keys import rsa_key
from zcap.collect._native import Call, Failure, buffer, declare

DECLARATIONS = """
struct ica_rsa_modexpo {
    unsigned char *inputdata; unsigned int inputdatalength;
    unsigned char *outputdata; unsigned int outputdatalength;
    unsigned char *b_key, *n_modulus;
};
struct ica_rsa_modexpo_crt {
    unsigned char *inputdata; unsigned int inputdatalength;
    unsigned char *outputdata; unsigned int outputdatalength;
    unsigned char *bp_key, *bq_key, *np_prime, *nq_prime, *u_mult_inv;
};
struct zcrypt_device_status_ext {
    unsigned int hwtype:8, qid:16, online:1, functions:6, reserved:1;
};
struct zcrypt_device_matrix_ext { struct zcrypt_device_status_ext device[65536]; };
"""
# ioctl is variadic. On Linux on Z that is the same call, but cffi would prepare it anew each time.
_IOCTL = "int ioctl(int descriptor, unsigned long request, void *argument);"

# Macros of asm/zcrypt.h.
CONSTANTS = {
    "ICARSAMODEXPO": 0xC0007A05,
    "ICARSACRT": 0xC0007A06,
    "ZCRYPT_DEVICE_STATUS": 0xC0007A5F,
    "ZCRYPT_QDEPTH_MASK": 0x81007A59,
    "ZCRYPT_PERDEV_REQCNT": 0x84007A5A,
    "Z90STAT_DOMAIN_INDEX": 0x80047A47,
    "MAX_ZDEV_CARDIDS_EXT": 256,
}

_NODES = ("/dev/z90crypt", "/dev/zcrypt", "/udev/z90crypt")
_MEANINGS = {
    errno.ENODEV: "no online accelerator or CCA coprocessor takes this key size",
    errno.EINVAL: "the card or the hypervisor rejected the request",
    errno.EIO: "the driver gave up after retrying",
    errno.ENOTTY: "the device does not know this request",
    errno.EPERM: "this request is masked on the device node",
    errno.EOPNOTSUPP: "this request is not allowed on a restricted device node",
}


@dataclass(frozen=True)
class Queue:
    """One domain of one card, as the driver reports it."""

    card: int
    domain: int
    hwtype: int
    online: bool
    functions: int  # 4 CCA, 2 accelerator, 1 EP11; higher bits may be set too


def find_node(given: str | None) -> str:
    """Choose the device node: the one given, else libica's choice."""
    present = (node for node in _NODES if os.path.exists(node))
    return given or os.environ.get("LIBICA_CRYPT_DEVICE") or next(present, _NODES[0])


class Zcrypt:
    """An open device node. Each request raises Failure if the driver refuses it."""

    def __init__(self, node: str) -> None:
        self.ffi = declare(DECLARATIONS + _IOCTL)
        self._libc = self.ffi.dlopen(None)
        try:
            self._descriptor = os.open(node, os.O_RDWR)
        except PermissionError as error:
            raise InputError(
                f"No permission to open {node}; run as root, or as a user who may read and write "
                f"it (see `ls -l {node}`)."
            ) from error
        except OSError as error:
            raise InputError(
                f"Cannot open {node} ({error.strerror}); assign a Crypto Express domain to this "
                "LPAR or guest and run `modprobe zcrypt`, or name the node with --device."
            ) from error

    def _explain(self, _code: int) -> str:
        number = self.ffi.errno
        meaning = _MEANINGS.get(number, os.strerror(number))
        return f"the driver returned {errno.errorcode.get(number, number)} ({meaning})"

    def _send(self, *arguments: Any) -> None:
        if code := self._libc.ioctl(*arguments):
            raise Failure("error", self._explain(code))

    def _ask(self, request: str, c_type: str) -> Any:
        reply = self.ffi.new(c_type)
        self._send(self._descriptor, CONSTANTS[request], reply)
        return reply

    def queues(self) -> list[Queue]:
        matrix = self._ask("ZCRYPT_DEVICE_STATUS", "struct zcrypt_device_matrix_ext *")
        words = memoryview(self.ffi.buffer(matrix)).cast("I")  # nearly all of 65,536 are empty
        return [
            Queue(entry.qid >> 8, entry.qid & 255, entry.hwtype, entry.online == 1, entry.functions)
            for entry in (matrix.device[index] for index, word in enumerate(words) if word)
            if entry.hwtype
        ]

    def default_domain(self) -> int:
        return int(self._ask("Z90STAT_DOMAIN_INDEX", "int *")[0])

    def request_counts(self) -> list[int]:
        """By card, for the default domain only. These have 32 bits, and stick or wrap."""
        cards = CONSTANTS["MAX_ZDEV_CARDIDS_EXT"]
        return list(self._ask("ZCRYPT_PERDEV_REQCNT", f"unsigned int[{cards}]"))

    def backlogs(self) -> list[int]:
        """By card, for the default domain only: requests on the card or waiting, in one byte."""
        cards = CONSTANTS["MAX_ZDEV_CARDIDS_EXT"]
        return list(self._ask("ZCRYPT_QDEPTH_MASK", f"unsigned char[{cards}]"))

    def rsa(self, bits: int, kinds: Sequence[str]) -> Call:
        """Prepare a cycle of RSA requests, each crt, me-public or me-private."""
        key = rsa_key(bits)
        requests, results, owned = {}, {}, []
        for kind in set(kinds):
            numbers: tuple[bytes, ...]
            if kind == "crt":
                p, q, dp, dq, q_inverse = key.crt_parts()
                code, struct, numbers = "ICARSACRT", "modexpo_crt", (dp, dq, p, q, q_inverse)
            else:
                code, struct, numbers = "ICARSAMODEXPO", "modexpo", key.me_parts(kind)[::-1]
            given, expected = key.example(kind)
            source, *parts = (buffer(self.ffi, number) for number in (given, *numbers))
            output = buffer(self.ffi, key.length)
            fields = [source, key.length, output, key.length, *parts]
            request = self.ffi.new(f"struct ica_rsa_{struct} *", fields)
            requests[kind] = (self._descriptor, CONSTANTS[code], request)
            results[kind] = output, expected
            owned.append(fields)

        def is_right() -> bool:
            for kind, (output, _) in results.items():
                output[0 : key.length] = bytes(key.length)
                self._send(*requests[kind])
            return all(bytes(output) == expected for output, expected in results.values())

        cycle = [requests[kind] for kind in kinds]
        return Call(self.ffi, self._libc.ioctl, cycle, self._explain, is_right, owned)
