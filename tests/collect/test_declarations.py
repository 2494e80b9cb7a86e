"""The cffi declarations, held against the real headers by the s390x compiler."""

import json
import re

import pytest
from collect.emulation import MAJORS, System, compile_c

from zcap.collect import _libica, _zcrypt
from zcap.collect._tls import openssl

_LAYOUTS = """
import json, sys, cffi
from zcap.collect import _libica, _zcrypt
ffi = cffi.FFI()
ffi.cdef({"libica": _libica, "zcrypt": _zcrypt}[sys.argv[1]].DECLARATIONS)
typedefs, structs, _ = ffi.list_types()
layouts = {}
for name in typedefs + [f"struct {name}" for name in structs]:
    if fields := ffi.typeof(name).fields:
        layouts[name] = ffi.sizeof(name), [
            (field, info.offset, info.type.cname) for field, info in fields if info.bitsize < 0
        ]
print(json.dumps(layouts))
"""


def assertions(system, wrapper, constants):
    """Turn what cffi computes on s390x into claims for the compiler."""
    layouts = json.loads(system.finish(system.start_python("-c", _LAYOUTS, wrapper)).out)
    claims = [f"{name} == {value}" for name, value in constants.items()]
    for name, (size, fields) in layouts.items():
        claims.append(f"sizeof({name}) == {size}")
        for field, offset, c_type in fields:
            claims.append(f"offsetof({name}, {field}) == {offset}")
            claims.append(f"__builtin_types_compatible_p(typeof((({name} *)0)->{field}), {c_type})")
    return layouts, "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)


def check(tmp_path, source, major=3):
    path = tmp_path / "check.c"
    path.write_text(f"#include <stddef.h>\n{source}", encoding="utf-8")
    # cffi ignores const, which libica 4 added here and there, and arrays passed as pointers.
    return compile_c(path, major, "-fsyntax-only", "-DICA_FIPS", "-Dconst=", "-Wno-array-parameter")


def redeclared(declarations):
    """Declare each function again, which C allows only with the header's own types."""
    functions = re.findall(r"^(?!typedef)\w[\w *]*?\b(ica_\w+)(\([^;]*\));", declarations, re.M)
    text = declarations[declarations.index("unsigned int ica_open_adapter") :]
    in_header = "".join(f"void *exists_{name} = {name};\n" for name, _ in functions)
    return len(functions), f"#include ICA_API_H\n#include <openssl/obj_mac.h>\n{in_header}{text}"


@pytest.mark.parametrize("major", MAJORS)
def test_libica_functions_structs_and_constants_match_the_header(emulation, tmp_path, major):
    layouts, claims = assertions(System(tmp_path, major), "libica", _libica.CONSTANTS)
    count, functions = redeclared(_libica.DECLARATIONS)
    result = check(tmp_path, functions + claims, major)
    assert result.returncode == 0, result.stderr
    assert count == _libica.DECLARATIONS.count(");")
    assert len(layouts) == _libica.DECLARATIONS.count("}")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("ica_sha512(unsigned int part, uint64_t", "ica_sha512(unsigned int part, unsigned int"),
        ("ica_x25519_derive(", "ica_x25519_agree("),
    ],
)
def test_the_compiler_would_catch_a_wrong_declaration(emulation, tmp_path, right, wrong):
    result = check(tmp_path, redeclared(_libica.DECLARATIONS.replace(right, wrong))[1])
    assert result.returncode != 0
    assert wrong.partition("(")[0] in result.stderr


def test_openssl_functions_and_constants_match_the_headers(emulation, tmp_path):
    functions = re.findall(r"(\w+)\([^;]*\);", openssl.DECLARATIONS)
    source = "".join(
        [
            "#include <openssl/err.h>\n#include <openssl/ssl.h>\n",
            *(f"void *exists_{name} = {name};\n" for name in functions),
            openssl.DECLARATIONS,
            *(f'_Static_assert({k} == {v}, "{k}");\n' for k, v in openssl.CONSTANTS.items()),
        ]
    )
    result = check(tmp_path, source)
    assert result.returncode == 0, result.stderr
    assert len(functions) == openssl.DECLARATIONS.count(");")


def test_zcrypt_structs_and_request_codes_match_the_header(system, tmp_path):
    layouts, claims = assertions(system, "zcrypt", _zcrypt.CONSTANTS)
    result = check(tmp_path, f"#include <asm/zcrypt.h>\n{claims}")
    assert result.returncode == 0, result.stderr
    assert len(layouts) == _zcrypt.DECLARATIONS.count("}")


def test_bit_fields_set_by_c_read_the_same_through_cffi(system):
    system.add_card(0x00, "CEX8A")
    system.add_card(0xA3, "CEX7C", online=0)
    program = (
        "from zcap.collect._zcrypt import Zcrypt\n"
        "print([list(vars(queue).values()) for queue in Zcrypt('/dev/z90crypt').queues()])"
    )
    result = system.finish(system.start_python("-c", program))
    assert (result.status, result.err) == (0, "")
    assert result.out == "[[0, 5, 14, True, 34], [163, 5, 13, False, 36]]\n"
