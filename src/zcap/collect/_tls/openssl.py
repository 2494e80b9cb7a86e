"""The system's libssl through cffi, with the providers and policy of its configuration file.

Python's ssl module can choose neither a TLS 1.3 suite nor a hybrid group. A provider such as ibmca
loads libica, so only child processes load this library.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zcap._errors import InputError, either
from zcap.collect._native import Failure, buffer, declare, open_first
from zcap.collect._tls.cases import HYBRID_CURVES, Case, curve_name, key_type

DECLARATIONS = """
typedef struct ssl_st SSL;
typedef struct ssl_ctx_st SSL_CTX;
typedef struct ssl_method_st SSL_METHOD;
typedef struct ssl_cipher_st SSL_CIPHER;
typedef struct ssl_session_st SSL_SESSION;
typedef struct x509_st X509;
typedef struct X509_name_st X509_NAME;
typedef struct asn1_string_st ASN1_TIME;
typedef struct evp_pkey_st EVP_PKEY;
typedef struct evp_pkey_ctx_st EVP_PKEY_CTX;
typedef struct evp_md_st EVP_MD;
typedef struct engine_st ENGINE;
typedef struct ossl_lib_ctx_st OSSL_LIB_CTX;
typedef struct ossl_init_settings_st OPENSSL_INIT_SETTINGS;

int OPENSSL_init_ssl(uint64_t options, OPENSSL_INIT_SETTINGS *settings);
char *OpenSSL_version(int kind);
int EVP_default_properties_is_fips_enabled(OSSL_LIB_CTX *library);
unsigned long ERR_get_error(void);
char *ERR_reason_error_string(unsigned long code);

EVP_PKEY_CTX *EVP_PKEY_CTX_new_id(int kind, ENGINE *engine);
int EVP_PKEY_keygen_init(EVP_PKEY_CTX *context);
int EVP_PKEY_CTX_ctrl_str(EVP_PKEY_CTX *context, char *name, char *value);
int EVP_PKEY_keygen(EVP_PKEY_CTX *context, EVP_PKEY **key);
int i2d_PrivateKey(EVP_PKEY *key, unsigned char **der);
EVP_PKEY *d2i_AutoPrivateKey(EVP_PKEY **key, unsigned char **der, long length);
EVP_MD *EVP_sha256(void);
X509 *X509_new(void);
X509_NAME *X509_NAME_new(void);
int X509_NAME_add_entry_by_txt(X509_NAME *name, char *field, int kind, unsigned char *text,
    int length, int place, int set);
int X509_set_subject_name(X509 *certificate, X509_NAME *name);
int X509_set_issuer_name(X509 *certificate, X509_NAME *name);
ASN1_TIME *X509_getm_notBefore(X509 *certificate);
ASN1_TIME *X509_getm_notAfter(X509 *certificate);
ASN1_TIME *X509_gmtime_adj(ASN1_TIME *time, long seconds);
int X509_set_pubkey(X509 *certificate, EVP_PKEY *key);
int X509_sign(X509 *certificate, EVP_PKEY *key, EVP_MD *digest);
int i2d_X509(X509 *certificate, unsigned char **der);
X509 *d2i_X509(X509 **certificate, unsigned char **der, long length);

SSL_METHOD *TLS_method(void);
SSL_CTX *SSL_CTX_new(SSL_METHOD *method);
long SSL_CTX_ctrl(SSL_CTX *context, int command, long number, void *pointer);
int SSL_CTX_set_cipher_list(SSL_CTX *context, char *names);
int SSL_CTX_set_ciphersuites(SSL_CTX *context, char *names);
int SSL_CTX_use_certificate(SSL_CTX *context, X509 *certificate);
int SSL_CTX_use_PrivateKey(SSL_CTX *context, EVP_PKEY *key);
SSL *SSL_new(SSL_CTX *context);
int SSL_set_fd(SSL *connection, int descriptor);
int SSL_accept(SSL *connection);
int SSL_connect(SSL *connection);
int SSL_read(SSL *connection, void *data, int length);
int SSL_write(SSL *connection, void *data, int length);
int SSL_has_pending(SSL *connection);
int SSL_shutdown(SSL *connection);
void SSL_free(SSL *connection);
long SSL_ctrl(SSL *connection, int command, long number, void *pointer);
char *SSL_get_version(SSL *connection);
SSL_CIPHER *SSL_get_current_cipher(SSL *connection);
uint16_t SSL_CIPHER_get_protocol_id(SSL_CIPHER *cipher);
char *SSL_group_to_name(SSL *connection, int group);
int SSL_session_reused(SSL *connection);
SSL_SESSION *SSL_get1_session(SSL *connection);
int SSL_set_session(SSL *connection, SSL_SESSION *session);
void SSL_SESSION_free(SSL_SESSION *session);
"""
_FIPS_IN_1_1 = "int FIPS_mode(void);"
# Python's socket objects would cost a server as much as TCP itself does.
_SOCKETS = """
int accept4(int listener, void *address, void *length, int flags);
ssize_t read(int descriptor, void *data, size_t length);
ssize_t write(int descriptor, void *data, size_t length);
"""

# Macros of OpenSSL's headers.
CONSTANTS = {
    "OPENSSL_INIT_LOAD_CONFIG": 0x40,
    "OPENSSL_VERSION": 0,
    "EVP_PKEY_RSA": 6,
    "EVP_PKEY_EC": 408,
    "MBSTRING_ASC": 0x1001,
    "TLS1_2_VERSION": 0x0303,
    "TLS1_3_VERSION": 0x0304,
    "SSL_MODE_RELEASE_BUFFERS": 0x10,
    "SSL_CTRL_MODE": 33,
    "SSL_CTRL_SET_READ_AHEAD": 41,
    "SSL_CTRL_SET_GROUPS_LIST": 92,
    "SSL_CTRL_SET_DH_AUTO": 118,
    "SSL_CTRL_SET_MIN_PROTO_VERSION": 123,
    "SSL_CTRL_SET_MAX_PROTO_VERSION": 124,
    "SSL_CTRL_GET_NEGOTIATED_GROUP": 134,
}

_SONAMES = ("libssl.so.4", "libssl.so.3", "libssl.so.1.1")
_VERSIONS = {"1.2": CONSTANTS["TLS1_2_VERSION"], "1.3": CONSTANTS["TLS1_3_VERSION"]}
_GROUPS = {
    "p256": "prime256v1",
    "p384": "secp384r1",
    "p521": "secp521r1",
    "x25519": "X25519",
    "x448": "X448",
    "x25519mlkem768": "X25519MLKEM768",
    "secp256r1mlkem768": "SecP256r1MLKEM768",
}
_DAY_S = 86400


def declared() -> Any:
    return declare(DECLARATIONS + _FIPS_IN_1_1 + _SOCKETS)


@dataclass(frozen=True)
class Identity:
    """A throwaway key and its self-signed certificate, in DER. Neither is written to disk."""

    key: bytes
    certificate: bytes


class OpenSsl:
    """The loaded library. `lib` has its functions."""

    def __init__(self, library: str | None) -> None:
        self.ffi = declared()
        self.lib = self._load(library)
        if not hasattr(self.lib, "SSL_CTX_set_ciphersuites"):
            raise InputError(
                f"{library or 'This libssl'} is not the libssl of OpenSSL 1.1.1 or later; "
                "name one with --library."
            )
        loaded = self.lib.OPENSSL_init_ssl(CONSTANTS["OPENSSL_INIT_LOAD_CONFIG"], self.ffi.NULL)
        self.require(loaded, "read its configuration")

    def _load(self, library: str | None) -> Any:
        loaded, problems = open_first(self.ffi, [library] if library else _SONAMES)
        if loaded is not None:
            return loaded
        raise InputError(
            f"Cannot load OpenSSL ({problems[0]}); install it, or give --library the path of a "
            f"{either(_SONAMES)}."
        )

    @cached_property
    def version(self) -> str:
        text = self.ffi.string(self.lib.OpenSSL_version(CONSTANTS["OPENSSL_VERSION"])).decode()
        return " ".join(text.split()[:2])

    def in_fips_mode(self) -> bool:
        if hasattr(self.lib, "EVP_default_properties_is_fips_enabled"):
            return bool(self.lib.EVP_default_properties_is_fips_enabled(self.ffi.NULL))
        return bool(self.lib.FIPS_mode())

    def failure(self, action: str, status: str = "error") -> Failure:
        """Word the library's own reason why it could not do something."""
        number = self.ffi.errno
        texts = [self.lib.ERR_reason_error_string(code) for code in iter(self.lib.ERR_get_error, 0)]
        reasons = dict.fromkeys(self.ffi.string(text).decode() for text in texts if text)
        why = ", ".join(reasons) or (os.strerror(number) if number else "it gives no reason")
        return Failure(status, f"{self.version} cannot {action} ({why})")

    def require(self, result: Any, action: str) -> Any:
        """Pass on a pointer or a positive number. Anything else is the library's refusal."""
        if not result or (isinstance(result, int) and result < 0):
            raise self.failure(action, "unavailable")
        return result

    def _to_der(self, encode: Any, value: Any) -> bytes:
        place = self.ffi.new("unsigned char **")
        length = self.require(encode(value, place), "export the throwaway key")
        return bytes(self.ffi.buffer(place[0], length))

    def _from_der(self, decode: Any, der: bytes) -> Any:
        content = buffer(self.ffi, der)
        place = self.ffi.new("unsigned char **", content)
        return self.require(decode(self.ffi.NULL, place, len(der)), "load the throwaway key")

    def new_identity(self, bits: int) -> Identity:
        lib, action = self.lib, f"make a {bits}-bit {key_type(bits).upper()} key"
        kind, setting, value = (
            ("EVP_PKEY_RSA", b"rsa_keygen_bits", f"{bits}")
            if key_type(bits) == "rsa"
            else ("EVP_PKEY_EC", b"ec_paramgen_curve", f"P-{bits}")
        )
        maker = self.require(lib.EVP_PKEY_CTX_new_id(CONSTANTS[kind], self.ffi.NULL), action)
        made = self.ffi.new("EVP_PKEY **")
        self.require(lib.EVP_PKEY_keygen_init(maker), action)
        self.require(lib.EVP_PKEY_CTX_ctrl_str(maker, setting, value.encode()), action)
        self.require(lib.EVP_PKEY_keygen(maker, made), action)

        certificate = lib.X509_new()
        name = lib.X509_NAME_new()
        lib.X509_NAME_add_entry_by_txt(name, b"CN", CONSTANTS["MBSTRING_ASC"], b"zcap", -1, -1, 0)
        lib.X509_set_subject_name(certificate, name)
        lib.X509_set_issuer_name(certificate, name)
        lib.X509_gmtime_adj(lib.X509_getm_notBefore(certificate), 0)
        lib.X509_gmtime_adj(lib.X509_getm_notAfter(certificate), _DAY_S)
        lib.X509_set_pubkey(certificate, made[0])
        self.sign(made[0], certificate)
        return Identity(
            self._to_der(lib.i2d_PrivateKey, made[0]), self._to_der(lib.i2d_X509, certificate)
        )

    def load(self, identity: Identity) -> tuple[Any, Any]:
        """Decode the key and the certificate as a server does, which picks the key's provider."""
        return (
            self._from_der(self.lib.d2i_AutoPrivateKey, identity.key),
            self._from_der(self.lib.d2i_X509, identity.certificate),
        )

    def sign(self, key: Any, certificate: Any) -> None:
        self.require(self.lib.X509_sign(certificate, key, self.lib.EVP_sha256()), "sign")

    def context(self, case: Case, identity: Identity | None = None) -> Any:
        """Make a client's context, or with `identity` a server's, that offers only this case."""
        lib, suite = self.lib, case.suite
        context = self.require(lib.SSL_CTX_new(lib.TLS_method()), "start")

        def control(name: str, number: int = 0, text: str | None = None) -> int:
            pointer = self.ffi.NULL if text is None else self.ffi.new("char[]", text.encode())
            return int(lib.SSL_CTX_ctrl(context, CONSTANTS[f"SSL_CTRL_{name}"], number, pointer))

        for bound in ("SET_MIN_PROTO_VERSION", "SET_MAX_PROTO_VERSION"):
            self.require(control(bound, _VERSIONS[suite.protocol]), f"use TLS {suite.protocol}")
        is_old = suite.protocol == "1.2"
        choose = lib.SSL_CTX_set_cipher_list if is_old else lib.SSL_CTX_set_ciphersuites
        self.require(choose(context, suite.openssl_name.encode()), f"use {suite.openssl_name}")
        # As web servers do: one read for a record, and no buffers for an idle connection.
        control("SET_READ_AHEAD", 1)
        control("MODE", CONSTANTS["SSL_MODE_RELEASE_BUFFERS"])
        control("SET_DH_AUTO", 1)
        if case.curve:
            groups = [_GROUPS[case.curve]]
            if is_old and case.key_type == "ecc":  # the list must hold the certificate's curve too
                groups.append(_GROUPS[f"p{case.key_bits}"])
            if not control("SET_GROUPS_LIST", text=":".join(dict.fromkeys(groups))):
                hint = ", which came with OpenSSL 3.5" * (case.curve in HYBRID_CURVES)
                raise Failure("unavailable", f"{self.version} does not offer {groups[0]}{hint}")
        if identity:
            key, certificate = self.load(identity)
            action = f"use a {case.key_bits}-bit key"
            self.require(lib.SSL_CTX_use_certificate(context, certificate), action)
            self.require(lib.SSL_CTX_use_PrivateKey(context, key), action)
        return context

    def check(self, connection: Any, case: Case, resumed: bool) -> None:
        """Raise Failure unless a connection is what its row will say."""
        lib = self.lib
        code = lib.SSL_CIPHER_get_protocol_id(lib.SSL_get_current_cipher(connection))
        protocol = self.ffi.string(lib.SSL_get_version(connection)).decode()
        was_resumed = bool(lib.SSL_session_reused(connection))
        facts = {
            "protocol": (protocol, f"TLSv{case.suite.protocol}"),
            "cipher suite": (f"{code:04X}", case.suite.code),
            "handshake": tuple("resumed" if it else "full" for it in (was_resumed, resumed)),
        }
        # A resumed TLS 1.2 connection exchanges no keys, and OpenSSL 1.1.1 cannot name the group.
        exchanged = case.curve and not (was_resumed and case.suite.protocol == "1.2")
        if exchanged and not self.version.startswith("OpenSSL 1."):
            command = CONSTANTS["SSL_CTRL_GET_NEGOTIATED_GROUP"]
            group = lib.SSL_ctrl(connection, command, 0, self.ffi.NULL)
            name = lib.SSL_group_to_name(connection, group)
            found = self.ffi.string(name).decode() if name else "unknown"
            facts["group"] = (curve_name(found), case.curve)
        for fact, (found, wanted) in facts.items():
            if found != wanted:
                raise Failure("wrong-answer", f"a connection's {fact} was {found}, not {wanted}")
