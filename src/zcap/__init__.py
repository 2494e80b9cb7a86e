"""Size CPs and Crypto Express cards for cryptographic workloads on IBM Z."""

import sys

# A copied clone runs without pip's check, and many distributions' python3 is older. This file is
# the first that Python reads, so Python 3.6 must be able to parse all of it.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.stderr.write(
        f"zcap: this needs Python 3.11 or newer, not {sys.version.split()[0]}; install python3.11 "
        "and python3.11-cffi (RHEL), or python311 and python311-cffi (SLES), and run python3.11. "
        "docs/measuring.md has other systems.\n"
    )
    sys.exit(2)

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zcap._errors import InputError

if TYPE_CHECKING:
    from zcap._api.analysis import analyze
    from zcap._api.comparing import compare
    from zcap._api.discovery import discover
    from zcap._api.export import export
    from zcap._api.fitting import fit
    from zcap._api.planning import plan
    from zcap._api.published import catalog, model
    from zcap._api.sweeping import sweep

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "analyze",
    "catalog",
    "compare",
    "discover",
    "export",
    "fit",
    "model",
    "plan",
    "sweep",
]

# Imported on first use: `python -m zcap.collect` has to run without numpy.
_HOMES = {
    "analyze": "analysis",
    "catalog": "published",
    "compare": "comparing",
    "discover": "discovery",
    "export": "export",
    "fit": "fitting",
    "model": "published",
    "plan": "planning",
    "sweep": "sweeping",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"zcap._api.{_HOMES[name]}"), name)
    if name == "plots":
        return import_module("zcap.plots")
    raise AttributeError(f"module 'zcap' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
