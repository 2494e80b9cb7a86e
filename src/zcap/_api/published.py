"""`zcap.catalog` and `zcap.model`: the published measurements, and one operation's model."""

import os
import warnings
from typing import TYPE_CHECKING

from zcap._catalog.select import Filters
from zcap._catalog.tables import table_name, table_records
from zcap._errors import InputError, with_keys
from zcap._models.cost import Model, with_warnings
from zcap._models.prediction import Choice, choose, deciphered
from zcap._units import parse_encoding, parse_flag

if TYPE_CHECKING:
    import pandas as pd


def catalog(
    operation: str | None = None,
    *,
    machine: str | None = None,
    platform: str | None = None,
    device: str | None = None,
    interface: str | None = None,
    key_mode: str | None = None,
    jobs: int | None = None,
    cards: int | None = None,
    category: str | None = None,
    section: str | None = None,
    table: str | None = None,
) -> "pd.DataFrame":
    """Return the published operation rates that pass the filters, one a row.

    `operation` may hold `*`, as in "rsa-*". `device` may be a card mode, such as "accelerator".
    `table` names another published table, such as "tls" or "capacity".
    Raises InputError if a filter matches nothing.
    """
    import pandas as pd

    filters = {
        "operation": operation,
        "machine": machine,
        "platform": platform,
        "device": device,
        "interface": interface,
        "key_mode": key_mode,
        "jobs": jobs,
        "cards": cards,
        "category": category,
        "section": section,
    }
    return pd.DataFrame(table_records(table_name(table), filters))


def model(
    operation: str,
    *,
    machine: str | None = None,
    platform: str | None = None,
    device: str | None = None,
    interface: str | None = None,
    key_mode: str | None = None,
    jobs: int | None = None,
    cards: int | None = None,
    decipher: bool = False,
    profile: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
) -> Model:
    """Return the fitted cost of one operation: `model("aes-256-gcm").ops_per_sec("16K")`.

    Where several series match, it takes z/OS; then CPACF, accelerator, coprocessor, EP11; then
    ICSF, native; then clear, protected, secure keys; then the fewest cards and jobs. The model's
    repr says which it took, and `catalog(operation)` lists them all. `decipher` applies IBM's
    percentages for AES and TDES on CPACF.

    Rows of `profile` come first. Falling back to the catalog, using a stand-in, and asking about
    a length outside the measured ones each give a UserWarning. `encoding` is the profile's.
    """
    filters = {
        "machine": machine,
        "platform": platform,
        "device": device,
        "interface": interface,
        "key_mode": key_mode,
        "jobs": jobs,
        "cards": cards,
    }
    choice = choose_model(operation, filters, profile, encoding)
    try:
        chosen = deciphered(choice) if parse_flag(decipher) else choice.model
    except InputError as error:
        raise InputError(str(with_keys(error))) from None
    for warning in choice.warnings:
        warnings.warn(warning.message, stacklevel=2)
    return with_warnings(chosen)


def choose_model(
    operation: str, filters: Filters, profile: str | os.PathLike[str] | None, encoding: str | None
) -> Choice:
    """Pick and fit a series, from the profile's file if one is given."""
    encoding = None if encoding is None else parse_encoding(encoding)
    if profile is None:
        return choose(operation, filters, None)
    from zcap._api.profiles import load_profile

    return choose(operation, filters, load_profile(profile, encoding))
