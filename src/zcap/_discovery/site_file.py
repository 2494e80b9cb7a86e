"""A discovered site as a TOML file, with the origin of each value beside it, or as a dict."""

import json
import os
import re
import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from zcap._discovery.load_table import LoadTable, figure
from zcap._discovery.origins import volume
from zcap._discovery.result import Machine, Setting, Settings, Site, Workload
from zcap._words import counted, per_sec

_WIDTH, _COMMENT_COLUMN = 100, 28
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_INTRODUCTION = (
    "Made by `zcap discover`. Size it with `zcap plan FILE`. Each value has its source beside it.",
    "A line that starts with `assumed.` marks what no record gives, and a plan repeats it. Once "
    "you have put the right value in, delete that line.",
    "Work with existing = true is already in today's load, so a plan adds only its changes and "
    "growth. Where today's load is not given, it counts in full.",
)
_PLAIN = "A plain channel. To size it as if it had TLS, take the first # off each of its lines."


class SiteFile:
    """The file as it would stand in `folder`. With None, it names its baselines in full."""

    def __init__(self, site: Site, folder: str | None, table_name: str) -> None:
        self._site, self._folder, self._table_name = site, folder, table_name
        self.table = LoadTable(site)

    def text(self) -> str:
        return "".join(f"{_UNPRINTABLE.sub('?', line)}\n" for line in self._lines())

    def keys(self) -> dict[str, Any]:
        """Return what the file says, with each column of the table in place of its name."""
        site, mark = tomllib.loads(self.text()), f"{self._table_name}#"
        for table in (*site["machines"], *site["workloads"]):
            for key in ("rate", "bytes_per_sec", "current_msu"):
                if isinstance(table.get(key), str):
                    table[key] = self.table.series(table[key].removeprefix(mark))
        return site

    def _lines(self) -> Iterator[str]:
        site = self._site
        yield from (line for paragraph in _INTRODUCTION for line in _comment(paragraph))
        # The warning itself may quote a client's address, or name a user's folder.
        if any(warning.code == "damaged" for warning in site.warnings):
            yield "# Damaged parts of the files were left out."
        yield from ("", "format_version = 1")
        top = {
            "title": Setting(site.left_out and f"the site WITHOUT {site.left_out}", "see the end"),
            "start": Setting(self.table.month, "the month of the latest records"),
            "key_mode": Setting("clear", 'or "secure", where a coprocessor holds the private keys'),
        }
        yield from self._keys({key: setting for key, setting in top.items() if setting.value})
        for machine in site.machines:
            yield from ("", "[[machines]]", f"name = {_value(machine.name)}")
            yield from self._keys(machine.settings)
        busy = [workload for workload in site.workloads if not workload.is_idle]
        # Plain channels are a what-if, unless there is nothing else to plan.
        running = any(workload.existing for workload in busy)
        for workload in busy or [_placeholder(site.machines[0])]:
            lines = self._workload(workload)
            if running and not workload.existing:
                lines = iter([f"# {_PLAIN}", *(f"#{line}" for line in lines)])
            yield from ("", *lines)
        if site.unsized:
            yield from ("", "# Recorded, but not sized:")
        for entry in site.unsized:
            yield from _comment(
                f"{entry.name} on {entry.cpc}, {entry.reason}: "
                f"{counted(entry.connections, 'connection')} and {volume(entry.bytes)} in all, up "
                f"to {per_sec(entry.peak_rate, 'connection')} and "
                f"{volume(entry.peak_bytes_per_sec)}/s.",
                "- ",
            )

    def _workload(self, work: Workload) -> Iterator[str]:
        yield from ("[[workloads]]", *_comment(work.remark))
        names = {"name": work.name, "cpc": work.cpc, "lpar": work.lpar, "workload": work.kind}
        yield from (f"{key} = {_value(name)}" for key, name in names.items() if name)
        if work.existing:
            yield "existing = true"
        yield from self._keys(work.settings)

    def _keys(self, settings: Settings) -> Iterator[str]:
        for key, setting in settings.items():
            value = setting.value
            if title := self.table.title(setting):
                value = f"{self._table_name}#{title}"
            elif key == "resumption":
                value = f"{100 * value:.4g}%"
            elif key == "baseline" and value:
                value = [_from(self._folder, path) for path in value]
            if value is not None:
                line = f"{'# ' * bool(setting.switched_off)}{key} = {_value(value)}"
                notes = setting.origin, setting.remark, setting.switched_off
                words = ": ".join(filter(None, ["ASSUMED" * bool(setting.assumed), *notes]))
                yield f"{line:{_COMMENT_COLUMN - 1}} # {words}"
            if setting.assumed:
                yield f"assumed.{key} = {_value(setting.assumed)}"


def _placeholder(machine: Machine) -> Workload:
    why = (
        "The files show no workload, so one that needs nothing stands in for yours; give it a rate."
    )
    settings = (
        {"platform": Setting("linux", "the files are from Linux")} if machine.is_linux else {}
    )
    settings |= {"bytes_per_sec": Setting(1, "made up"), "rate": Setting(None, assumed=why)}
    return Workload("placeholder", machine.name, None, "tls", "", settings, existing=False)


def _from(folder: str | None, path: str) -> str:
    """Spell a path as a site file in `folder` must."""
    full = os.path.realpath(os.path.expanduser(path))
    if folder is None:
        return full
    home = os.path.realpath(os.path.expanduser(folder))
    # Only files that share a folder below the root are likely to be moved together.
    near = PurePath(full).parts[:2] == PurePath(home).parts[:2]
    spelt = os.path.relpath(full, home) if near else full
    return ("./" * spelt.startswith("~") + spelt).replace(os.sep, "/")


def _value(value: Any) -> str:
    if isinstance(value, list | str | bool):
        return json.dumps(value, ensure_ascii=False)
    return f"{round(value):_}" if value >= 10_000 else figure(value)


def _comment(text: str, bullet: str = "") -> Iterable[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=f"# {bullet}",
        subsequent_indent=f"# {' ' * len(bullet)}",
        break_long_words=False,
        break_on_hyphens=False,
    )
