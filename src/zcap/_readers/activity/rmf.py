"""Text that may hold RMF's crypto reports and screens, among any others."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from zcap._catalog.activity import Activity
from zcap._errors import either
from zcap._readers.activity.monitor3 import TITLE, MonitorScreens
from zcap._readers.activity.postprocessor import Postprocessor
from zcap._readers.activity.printed import HAS_FIGURE, Figures, is_cut
from zcap._readers.formats import HOW_TO_REPORT
from zcap._readers.source import Source

# The Postprocessor spaces out the letters of a report's title.
_REPORT_TITLE = re.compile(r"[01\-+]?\s*((?:[A-Z/] +){7,}[A-Z])(?:\s|$)")
_OTHER_SCREEN = re.compile(r"\s*RMF\s+(?:V[0-9]R[0-9]+|[0-9]\.[0-9])\s+(\S+(?: \S+)*)")
_CRYPTO_TITLE = "CRYPTOHARDWAREACTIVITY"
_OF_INTEREST = re.compile(r"CEX|CRYPTO|Crypto|ICSF|SYSTEM|RMF|[A-Z] [A-Z] [A-Z]")
_RULE = re.compile(r"[- ]+(?:LPAR|TOTAL)[- A-Z]*")
# The quoting of a mail, or the line numbers of ISPF's editor.
_MARGIN = re.compile(r"^(?:(?:> ?)+| ?[0-9]{6}(?: |$))", re.MULTILINE)
_REMEMBERED = 100
_NAMED_REPORTS = 5


def _has_margin(text: str) -> bool:
    at = max(text.find("UTIL%", 0, 2**16), text.find("--CPC---", 0, 2**16))
    return at >= 0 and bool(_MARGIN.match(text, text.rfind("\n", 0, at) + 1))


def read_rmf(
    source: Source, activity: Activity, readers: Sequence[Callable[[int, str], None]] = ()
) -> None:
    """Read every crypto report and screen in a text. `readers` see its lines in the same pass."""
    figures = Figures()
    report, screens = Postprocessor(activity, figures), MonitorScreens(activity, figures)
    # Every page repeats its title, banners and column titles, so each is recognised only once.
    rules: set[str] = set()
    repeated: dict[str, Callable[[int], None]] = {}
    on_screen = margined = mixed = False
    others: dict[str, None] = {}
    for first, text in source.line_batches():
        # A crypto screen's title is in mixed case, but no report is read by its case.
        if "y" in text:  # one letter is quickly found to be absent
            mixed = mixed or "System ID" in text or "Lpar Busy" in text
        if mixed and not (on_screen or TITLE.search(text)):
            text = text.upper()
        for read in readers:
            read(first, text)
        if text.isspace() or not (report.reading or on_screen or _OF_INTEREST.search(text)):
            continue
        if margined := margined or _has_margin(text):
            text = _MARGIN.sub("", text)
        cut = not text.endswith("\n") and is_cut(text)
        lines = text.replace("\f", "").split("\n")
        numbered = enumerate(lines, first)
        for number, line in numbered:
            if "." in line:
                if not cut and (count := report.read_cards(lines, number - first, number)):
                    if count > 1:
                        next(islice(numbered, count - 2, None))
                    continue
            elif not line or line in rules:
                continue
            elif line in repeated and not on_screen:
                repeated[line](number)
                continue
            words = line.split()
            if not words:
                continue
            if cut and report.reading and HAS_FIGURE.search(line) and "SIZE" not in line:
                report.reject(number, words)
            elif report.read_row(line, words, number):
                continue
            elif words[0][:2] == "--" and _RULE.fullmatch(line):
                if len(rules) < _REMEMBERED:
                    rules.add(line)
            elif len(words) > 7 and len(words[3]) == 1 and (title := _REPORT_TITLE.match(line)):
                report.new_page()
                on_screen = False
                if len(repeated) < _REMEMBERED:
                    repeated[line] = lambda _: report.new_page()
                if len(others) < _NAMED_REPORTS:
                    others[" ".join(w.replace(" ", "") for w in re.split("  +", title[1]))] = None
            elif "Crypto" in line and (title := TITLE.search(line)):
                report.new_page()
                screens.new_screen(line, title, number)
                on_screen = True
            elif words[0] == "RMF" and (title := _OTHER_SCREEN.match(line)):
                on_screen = False
                if len(others) < _NAMED_REPORTS:
                    others[f"Monitor III {title[1][:30]}"] = None
            elif on_screen and "CRYPTOGRAPHIC" not in line and "SYSTEM ID" not in line:
                screens.read(line, words, number, cut)
            else:
                on_screen = False
                report.read_other(line, words, number)
                if len(repeated) < _REMEMBERED and ("UTIL%" in words or "CRYPTOGRAPHIC" in words):
                    repeated[line] = partial(report.read_other, line, words)
    report.close()
    screens.close()
    if activity.file.kinds or any(name.replace(" ", "") == _CRYPTO_TITLE for name in others):
        activity.file.holds = (
            "a crypto report with no row that can be read; check that RMF gathers CRYPTO and "
            "that the whole report was transferred"
        )
    elif others:
        activity.file.holds = f"other RMF reports ({either(others, 'and')}); {HOW_TO_REPORT}"
