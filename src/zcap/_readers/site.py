"""A site file (TOML, CSV or xlsx) as sections of keys, before any value has a meaning."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from zcap._errors import InputError
from zcap._inputs.keys import (
    MACHINE_KEYS,
    SITE_KEYS,
    SYNONYMS,
    key_names,
    keys_holding,
    unknown_key,
)
from zcap._inputs.sections import Mistakes, Section, SiteFile
from zcap._inputs.site_options import FORMAT_VERSION
from zcap._models.series import is_series
from zcap._readers.columns import Layout, snake_case
from zcap._readers.formats import WrongFileError, formats_of, read_as
from zcap._readers.grids import MAX_COLUMNS, check_limit
from zcap._readers.site_settings import Settings
from zcap._readers.source import Source, open_source
from zcap._readers.table import NOT_GIVEN, TOTAL, Cell, Row, UserTable, grid_tables, read_grids
from zcap._units import DOTTED_THOUSANDS, MAX_DIGITS, parse_count, parse_data_rate, parse_number

MAX_TOML_BYTES = 4 * 2**20
MAX_DEPTH = 10
_UNNAMED = "the site"
MAX_WORKLOADS = 5000
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}+"|'[^'\n]{0,99}+')[ \t]*+){50}""")
_LONG_NUMBER = re.compile(rf"(?<![\w.,])[0-9][0-9a-fA-Fxo_.,]{{{MAX_DIGITS}}}")
_SHARES = keys_holding("SHARE")
_LARGE = keys_holding("RATE", "MSU", "PRICE")
_FRACTIONAL = (*_LARGE, *keys_holding("US", "TIME", "IFLS", "FACTOR"), *_SHARES)
_WHOLE = (*keys_holding("BITS", "SIZE"), "concurrency", "connections", "key_reuse")
_LABELS = ("name", "cpc", "lpar", "workload")
_ROUNDING = 0.01  # by which a sum may differ from its rows
_LEADING_NUMBER = re.compile(r"[+-]?[0-9](?:[0-9.,]|\s(?=[0-9]{3}))*(?:e[+-]?[0-9]+)?", re.I)


def read_site(site: Any, encoding: str | None = None) -> SiteFile:
    """Read a file, a dict, a DataFrame or a discovery, with any mistakes that leave it readable."""
    if hasattr(site, "site_keys"):
        site = site.site_keys()
    if isinstance(site, Mapping):
        file = _of_tables(site, _UNNAMED)
    elif hasattr(site, "columns"):
        file = _of_frame(site)
    else:
        with open_source(site, encoding) as source:
            file = read_as("site", source, otherwise=read_table)
            # A table of another kind reads as a site that is full of mistakes.
            kind = next(formats_of(source), None)
            if kind and "site" not in kind.readers and (file.mistakes or not file.workloads):
                raise WrongFileError(source, kind)
        file = replace(file, folder=os.path.dirname(file.path))
    name = file.path
    check_limit(
        len(file.workloads) + len(file.machines), MAX_WORKLOADS, "workloads and machines", name
    )
    # Before anything else, as a newer file's keys would all look like mistakes.
    for section in (file.top, *file.workloads):
        try:
            version = parse_count(section.values.get("format_version", FORMAT_VERSION))
        except InputError:
            continue  # reported with the other mistakes
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name} has format_version {version}, and this zcap reads up to "
                f"{FORMAT_VERSION}; upgrade zcap."
            )
    if not file.workloads:
        how = "a row with a workload and a rate" if file.is_table else "a [[workloads]] table"
        missing = f"there is no workload; add {how}."
        Mistakes(name, [*file.mistakes, missing]).raise_any()
    return file


def read_toml(source: Source) -> SiteFile:
    """Read a site in TOML."""
    name, text = source.name, source.text()
    check_limit(len(text) / 2**20, MAX_TOML_BYTES // 2**20, "MiB", name)
    too_deep = InputError(
        f"{name} nests lists or tables past the limit of {MAX_DEPTH} deep; a site needs 2."
    )
    too_long = InputError(f"{name} has a number past the limit of {MAX_DIGITS} digits.")
    if _DEEP_KEY.search(text):
        raise too_deep
    if _LONG_NUMBER.search(text):
        raise too_long
    try:
        pasted = text.replace("\u00a0", " ")  # from a web page
        document = tomllib.loads(pasted, parse_float=_float)
        check_limit(len(set(_all_keys(document, MAX_DEPTH))), MAX_COLUMNS, "different keys", name)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {_syntax(error, text)}") from None
    except RecursionError:
        raise too_deep from None
    return _of_tables(document, name)


def _of_tables(document: Mapping[str, Any], name: str) -> SiteFile:
    mistakes: list[str] = []
    top = _keys(document, "", mistakes)
    lists: dict[str, list[Section]] = {"machine": [], "workload": []}
    for kind, sections in lists.items():
        if _holds_tables(top.get(kind)):
            mistakes.append(f"[[{kind}]] is not a table of a site; write [[{kind}s]].")
            top.setdefault(f"{kind}s", top.pop(kind))
        tables = top.pop(f"{kind}s", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            mistakes.append(f"{kind}s is not a list of tables; start each with [[{kind}s]].")
            continue
        for number, table in enumerate(tables, start=1):
            called = next((v for k, v in table.items() if snake_case(k) == "name"), None)
            place = f"{kind} {called!r}" if called else f"{kind} {number}"
            sections.append(Section(place, _keys(table, place, mistakes)))
    for key in [
        key for key, value in top.items() if _holds_tables(value) and key not in key_names()
    ]:
        del top[key]
        mistakes.append(
            f"[{key}] is not a table of a site; use [[workloads]] or [[machines]], and put keys "
            "for all of them above the first table."
        )
    return SiteFile(name, Section("", top), lists["machine"], lists["workload"], False, mistakes)


def _float(text: str) -> float | str:
    """Keep 12.250 as it was typed: to much of the world it is over twelve thousand."""
    return text if DOTTED_THOUSANDS.fullmatch(text.removeprefix("+")) else float(text)


def _all_keys(value: Any, depth: int) -> Iterator[str]:
    """Yield the keys at every level, or raise RecursionError past a depth."""
    if depth < 0:
        raise RecursionError
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _all_keys(item, depth - 1)


def _holds_tables(value: Any) -> bool:
    return any(isinstance(item, dict) for item in (value if isinstance(value, list) else [value]))


def _keys(table: Mapping[str, Any], place: str, mistakes: list[str]) -> dict[str, Any]:
    """Spell keys as Python does, so that key-bits, as on the command line, is key_bits."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = snake_case(str(key)) or repr(key)
        if name in values:
            mistakes.append(f"{place}{': ' * bool(place)}{name} is given twice; remove one.")
        values[name] = value
    return values


def _syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    at = re.search(r"line (\d+)", str(error))
    lines = text.rstrip().split("\n")
    line = lines[min(int(at[1]), len(lines)) - 1 if at else -1].strip()
    if "overwrite" in str(error):
        advice = "give each key once in its table"
    elif "\\" in line:
        advice = "write a path with / in place of \\"
    elif re.search("[\u2018\u2019\u201c\u201d]", line):
        advice = 'use plain quotes (")'
    else:
        advice = 'write key = value, with quotes round all but a plain number, as in "70%"'
    return f"{error} in {line[:60]!r}; {advice}."


def read_table(source: Source) -> SiteFile:
    """Read a site in CSV or xlsx."""
    name = source.name
    known = list(dict.fromkeys(["name", "workload", "rate", *key_names()]))
    aliases = SYNONYMS | {"type": "workload"}
    layout = Layout(known, (), _FRACTIONAL, _WHOLE, aliases, large=_LARGE, strict=True)
    settings = Settings(layout, _cell_text)
    grids = [settings.take(grid) for grid in read_grids(source, layout)]
    rows = []
    for table in grid_tables(grids, name, layout):
        unread = _misspelt_columns(table, settings.mistakes)
        rows += [(*row, unread) for row in _without_totals(table, settings.mistakes)]
    file = _of_rows(rows, name, settings.values, settings.mistakes)
    return replace(file, unread_sheets=settings.unread_sheets)


def _of_frame(frame: Any) -> SiteFile:
    """Read a DataFrame as a table. Its index names the rows, if it is of names."""
    if frame.index.name or (
        "name" not in map(snake_case, map(str, frame.columns))
        and frame.index.inferred_type == "string"
    ):
        frame = frame.rename_axis(frame.index.name or "name").reset_index()
    keys = [SYNONYMS.get(key, key) for key in map(snake_case, map(str, frame.columns))]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy()
    rows = [
        {k: cell for k, cell in zip(keys, row, strict=True) if cell is not None} for row in cells
    ]
    own = [row for row in rows if not TOTAL.fullmatch(str(row.get("name", "")))]
    return _of_rows([(f"row {n}", row, {}) for n, row in enumerate(own, 1)], _UNNAMED, {}, [])


def _of_rows(
    rows: Iterable[tuple[str, dict[str, Any], Mapping[str, InputError]]],
    name: str,
    top: dict[str, Any],
    mistakes: list[str],
) -> SiteFile:
    """Sort rows, each with its place and unread keys, into workloads, machines and the top."""
    machines, workloads = [], []
    for where, values, unread in rows:
        called, cpc = (str(values.get(key, "")) for key in ("name", "cpc"))
        of_workload = values.keys() - {*MACHINE_KEYS, *SITE_KEYS, "name", "cpc", "notes"}
        if of_workload or (called and called.casefold() != cpc.casefold()):
            place = f"workload {called!r} ({where})" if called else where
            workloads.append(Section(place, {"name": where, **unread, **values}))
        elif cpc:
            values["name"] = values.pop("cpc")
            machines.append(Section(f"machine {cpc!r} ({where})", values))
        else:
            values.pop("notes", None)
            twice = (key for key in values if top.get(key, values[key]) != values[key])
            mistakes += [f"{where}: {key} is given twice; remove one." for key in twice]
            top |= values
    return SiteFile(name, Section("", top), machines, workloads, True, mistakes)


def _misspelt_columns(table: UserTable, mistakes: list[str]) -> dict[str, InputError]:
    """Report unknown columns. Return the keys that they may mean, which no row then lacks."""
    sheet, unread = f"sheet {table.sheet}, " if table.sheet else "", {}
    for column in table.unknown:
        title = table.titles[column]
        if _holds_row_numbers(table, column):
            continue
        if re.fullmatch(r"column_\d+", column):
            mistakes.append(f"{sheet}column {title} has no title; name it, or call it notes.")
            continue
        message, meant = unknown_key(column)
        mistakes.append(f"{sheet}column {title!r}: {message}")
        if meant and meant not in table.titles:
            unread[meant] = InputError("")
    return unread


def _holds_row_numbers(table: UserTable, column: str) -> bool:
    """Tell a first column of row numbers, such as pandas writes, from a misspelt key."""
    untitled = column in ("column_1", "unnamed_0", "index", "no")
    return untitled and all((row.text(column) or "0").isdigit() for row in table.rows)


def _without_totals(table: UserTable, mistakes: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row's place and values, but for the rows that add others up."""
    rows = [(table.place(row), dict(_cells(table, row))) for row in table.rows]
    labels = [[str(values.get(key, "")) for key in _LABELS] for _, values in rows]
    is_total = [any(map(TOTAL.fullmatch, texts)) for texts in labels]
    rates = [_rate(values) for _, values in rows]
    listed = sum(rate for rate, total in zip(rates, is_total, strict=True) if not total)
    above: list[float] = []
    for (where, values), texts, total, rate in zip(rows, labels, is_total, rates, strict=True):
        # "PROD Total" may be a workload's name, unless it is the sum of the rows just above.
        worded = any(map(TOTAL.fullmatch, " ".join(texts).split()))
        sums = enumerate(accumulate(reversed(above)) if worded else (), start=1)
        summed = next((count for count, added in sums if abs(rate - added) < _ROUNDING * rate), 0)
        in_doubt = rate > (1 + _ROUNDING) * listed if total else summed == 1
        if in_doubt and "workload" in values:
            mistakes.append(
                f"{where} could be a total or a workload; remove a total, or rename a workload."
            )
        elif not (total or summed):
            above.append(rate)
            yield where, values


def _rate(values: Mapping[str, Any]) -> float:
    """Return a row's rate or traffic, or 0 if it has none that is a plain figure."""
    try:
        return parse_data_rate(values.get("rate", values.get("bytes_per_sec")))
    except InputError:
        return 0.0


def _cells(table: UserTable, row: Row) -> Iterator[tuple[str, Any]]:
    """Yield each known cell as text for an option's parser, or as the error that it is."""
    for column, cell in row.cells.items():
        if column in table.unknown:
            continue
        if cell.text.lower() in NOT_GIVEN:
            # Elsewhere it means "does not apply". A load that is not known is still there.
            if column.startswith("current_"):
                fix = "write today's figure, or leave the cell empty if there is no such load."
                yield column, InputError(f"{cell.text!r} is not a figure; {fix}")
            continue
        try:
            yield column, _cell_text(column, table.titles[column], cell, table.delimiter)
        except InputError as error:
            yield column, error


def _cell_text(key: str, title: str, cell: Cell, delimiter: str | None = None) -> str:
    text = (
        _with_point(cell, delimiter)
        if key in (*_FRACTIONAL, *_WHOLE) and not is_series(cell.text)
        else cell.text
    )
    return _as_percent(text) if key in _SHARES and "%" in title else text


def _as_percent(text: str) -> str:
    """Read 20 under "Growth (%)" as 20%."""
    if "%" in text:
        return text
    if 0 < abs(parse_number(text)) < 1:
        raise InputError(f"{text!r} could be a percentage or a fraction here; add a % sign.")
    return f"{text}%"


def _with_point(cell: Cell, delimiter: str | None) -> str:
    """Respell a figure with the decimal point that options are read with."""
    match = _LEADING_NUMBER.match(cell.text)
    if not match or (cell.decimal == "." and not cell.is_number):
        return cell.text
    # Where nothing proves the mark, 15,000 is read as on the command line; but semicolons are
    # what a spreadsheet with decimal commas saves.
    if cell.decimal is None and "." not in match[0] and delimiter != ";":
        return cell.text
    number = match[0] if cell.is_number else f"{parse_number(match[0], cell.decimal):.15g}"
    # A fourth decimal shows the options' parsers that this dot is known not to group thousands.
    return f"{number}{'0' * bool(DOTTED_THOUSANDS.fullmatch(number))}{cell.text[match.end() :]}"
