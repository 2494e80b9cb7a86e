"""libica 3 and 4 through cffi, with software fallback turned off.

Loading the library tries machine instructions and takes over SIGILL, so only child processes do it.
"""

import errno
import os
import re
from typing import Any

from zcap._errors import InputError
from zcap.collect._native import Failure, declare, open_first

DECLARATIONS = """
typedef struct {
    unsigned int major_version, minor_version, fixpack_version;
} libica_version_info;
typedef struct { unsigned int mech_mode_id, flags, property; } libica_func_list_element;
typedef struct { uint64_t runningLength; unsigned char sha256Hash[32]; } sha256_context_t;
typedef struct {
    uint64_t runningLengthHigh, runningLengthLow; unsigned char sha512Hash[64];
} sha512_context_t;
typedef struct { uint64_t runningLength; unsigned char sha3_256Hash[200]; } sha3_256_context_t;
typedef struct {
    uint64_t runningLengthHigh, runningLengthLow; unsigned char sha3_384Hash[200];
} sha3_384_context_t;
typedef struct {
    uint64_t runningLengthHigh, runningLengthLow; unsigned char sha3_512Hash[200];
} sha3_512_context_t;
typedef struct {
    unsigned int key_length; unsigned char *modulus, *exponent;
} ica_rsa_key_mod_expo_t;
typedef struct {
    unsigned int key_length; unsigned char *p, *q, *dp, *dq, *qInverse;
} ica_rsa_key_crt_t;
typedef struct ec_key_t ICA_EC_KEY;
typedef struct ica_ed25519_ctx ICA_ED25519_CTX;
typedef struct ica_x25519_ctx ICA_X25519_CTX;

unsigned int ica_open_adapter(int *handle);
unsigned int ica_get_version(libica_version_info *version);
unsigned int ica_get_functionlist(libica_func_list_element *list, unsigned int *count);
void ica_set_fallback_mode(int on);
void ica_set_offload_mode(int on);
void ica_set_stats_mode(int on);
int ica_fips_status(void);

unsigned int ica_sha256(unsigned int part, unsigned int length, unsigned char *input,
    sha256_context_t *context, unsigned char *digest);
unsigned int ica_sha384(unsigned int part, uint64_t length, unsigned char *input,
    sha512_context_t *context, unsigned char *digest);
unsigned int ica_sha512(unsigned int part, uint64_t length, unsigned char *input,
    sha512_context_t *context, unsigned char *digest);
unsigned int ica_sha3_256(unsigned int part, unsigned int length, unsigned char *input,
    sha3_256_context_t *context, unsigned char *digest);
unsigned int ica_sha3_384(unsigned int part, uint64_t length, unsigned char *input,
    sha3_384_context_t *context, unsigned char *digest);
unsigned int ica_sha3_512(unsigned int part, uint64_t length, unsigned char *input,
    sha3_512_context_t *context, unsigned char *digest);

unsigned int ica_3des_cbc(unsigned char *input, unsigned char *output, unsigned long length,
    unsigned char *key, unsigned char *iv, unsigned int direction);
unsigned int ica_aes_cbc(unsigned char *input, unsigned char *output, unsigned long length,
    unsigned char *key, unsigned int key_length, unsigned char *iv, unsigned int direction);
unsigned int ica_aes_xts(unsigned char *input, unsigned char *output, unsigned long length,
    unsigned char *key1, unsigned char *key2, unsigned int key_length, unsigned char *tweak,
    unsigned int direction);
unsigned int ica_aes_gcm(unsigned char *plaintext, unsigned long length, unsigned char *ciphertext,
    unsigned char *iv, unsigned int iv_length, unsigned char *aad, unsigned long aad_length,
    unsigned char *tag, unsigned int tag_length, unsigned char *key, unsigned int key_length,
    unsigned int direction);

unsigned int ica_rsa_mod_expo(int handle, unsigned char *input, ica_rsa_key_mod_expo_t *key,
    unsigned char *output);
unsigned int ica_rsa_crt(int handle, unsigned char *input, ica_rsa_key_crt_t *key,
    unsigned char *output);

ICA_EC_KEY *ica_ec_key_new(unsigned int nid, unsigned int *length);
int ica_ec_key_init(unsigned char *x, unsigned char *y, unsigned char *d, ICA_EC_KEY *key);
void ica_ec_key_free(ICA_EC_KEY *key);
int ica_ecdsa_sign(int handle, ICA_EC_KEY *key, unsigned char *digest, unsigned int digest_length,
    unsigned char *signature, unsigned int signature_length);
int ica_ecdsa_verify(int handle, ICA_EC_KEY *key, unsigned char *digest,
    unsigned int digest_length, unsigned char *signature, unsigned int signature_length);
int ica_ecdh_derive_secret(int handle, ICA_EC_KEY *own, ICA_EC_KEY *peer, unsigned char *secret,
    unsigned int secret_length);

int ica_ed25519_ctx_new(ICA_ED25519_CTX **context);
int ica_ed25519_ctx_del(ICA_ED25519_CTX **context);
int ica_ed25519_key_set(ICA_ED25519_CTX *context, unsigned char *private, unsigned char *public);
int ica_ed25519_sign(ICA_ED25519_CTX *context, unsigned char *signature, unsigned char *message,
    size_t length);
int ica_ed25519_verify(ICA_ED25519_CTX *context, unsigned char *signature, unsigned char *message,
    size_t length);
int ica_x25519_ctx_new(ICA_X25519_CTX **context);
int ica_x25519_ctx_del(ICA_X25519_CTX **context);
int ica_x25519_key_set(ICA_X25519_CTX *context, unsigned char *private, unsigned char *public);
int ica_x25519_derive(ICA_X25519_CTX *context, unsigned char *secret, unsigned char *peer);
"""

# Macros of ica_api.h and OpenSSL's obj_mac.h.
CONSTANTS = {
    "ICA_ENCRYPT": 1,
    "ICA_FIPS_MODE": 1,
    "SHA_MSG_PART_ONLY": 0,
    "ICA_FLAG_SHW": 4,  # CPACF
    "ICA_FLAG_DHW": 2,  # a card
    "SHA256": 3,
    "SHA384": 4,
    "SHA512": 5,
    "SHA3_256": 7,
    "SHA3_384": 8,
    "SHA3_512": 9,
    "DES3_CBC": 42,
    "AES_CBC": 61,
    "AES_GCM": 70,
    "AES_XTS": 71,
    "EC_DH": 85,
    "EC_DSA_SIGN": 86,
    "EC_DSA_VERIFY": 87,
    "RSA_ME": 90,
    "RSA_CRT": 91,
    "ED25519_SIGN": 101,
    "ED25519_VERIFY": 102,
    "X25519_DERIVE": 107,
    "NID_X9_62_prime256v1": 415,
    "NID_secp384r1": 715,
    "NID_secp521r1": 716,
}

_SONAMES = ("libica.so.4", "libica.so.3")
_MEANINGS = {
    errno.ENODEV: "no hardware took the request, and software fallback is off",
    errno.EPERM: "not allowed here: FIPS mode, a cards-only libica or an unsupported curve",
    errno.EACCES: "libica failed its FIPS self-test",
    errno.EINVAL: "libica rejected an argument",
    errno.EIO: "the hardware failed the request",
}


def explain(code: int) -> str:
    """Put a return code of libica into words."""
    if code not in errno.errorcode:
        return f"libica returned {code}"
    return f"libica returned {errno.errorcode[code]} ({_MEANINGS.get(code, os.strerror(code))})"


def succeed(code: int) -> None:
    if code:
        raise Failure("error", explain(code))


class Libica:
    """The loaded library and its adapter handle, which last as long as the child process."""

    def __init__(self, library: str | None = None, device: str | None = None) -> None:
        # ICAPATH=2 forces software whatever the fallback mode, and MSA hides instructions.
        for variable in ("ICAPATH", "MSA"):
            os.environ.pop(variable, None)
        if device:
            os.environ["LIBICA_CRYPT_DEVICE"] = device
        self.ffi = declare(DECLARATIONS)
        self._library = self._load(library)
        if not hasattr(self._library, "ica_set_fallback_mode"):
            raise InputError(
                f"{library or 'This libica'} has no ica_set_fallback_mode, so software could pass "
                "for hardware; install a current libica 3 or 4."
            )
        # Offloading sends CPACF's work to cards. Statistics make all jobs share one cache line.
        for setter in ("ica_set_fallback_mode", "ica_set_offload_mode", "ica_set_stats_mode"):
            if hasattr(self._library, setter):
                self.function(setter)(0)
        handle = self.ffi.new("int *")
        succeed(self.function("ica_open_adapter")(handle))
        self.handle: int = handle[0]

    def _load(self, library: str | None) -> Any:
        loaded, problems = open_first(self.ffi, [library] if library else _SONAMES)
        if loaded is not None:
            return loaded
        if library:
            raise InputError(f"--library: {problems[0]}; give the path of a libica.so.3 or .so.4.")
        # A library that is there but broken has more to say than one that is absent.
        broken = [text for text in problems if not re.match(r"libica\.so.*No such", text)]
        raise InputError(
            f"Cannot load {' or '.join(_SONAMES)}{f' ({broken[0]})' if broken else ''}; install "
            "the package libica (RHEL), or libica4 or libica3 (SLES, Ubuntu, Debian), or name the "
            "file with --library."
        )

    def function(self, name: str) -> Any:
        try:
            return getattr(self._library, name)
        except AttributeError:
            raise Failure("unavailable", f"this libica has no {name}") from None

    def version(self) -> tuple[int, ...]:
        found = self.ffi.new("libica_version_info *")
        succeed(self.function("ica_get_version")(found))
        return found.major_version, found.minor_version, found.fixpack_version

    def in_fips_mode(self) -> bool:
        status = getattr(self._library, "ica_fips_status", None)  # libica 3 may be built without
        return bool(status and status() & CONSTANTS["ICA_FIPS_MODE"])

    def mechanism_flags(self) -> dict[int, int]:
        """Return, by mechanism, the ICA_FLAG bits that say where libica can run it."""
        count = self.ffi.new("unsigned int *")
        succeed(self.function("ica_get_functionlist")(self.ffi.NULL, count))
        entries = self.ffi.new("libica_func_list_element[]", count[0])
        succeed(self.function("ica_get_functionlist")(entries, count))
        return {entry.mech_mode_id: entry.flags for entry in entries}
