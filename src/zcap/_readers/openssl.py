"""The output of `openssl speed` as measurements: text or -mr, pasted or cut short.

A run prints progress lines, then tables. The tables are read where they exist, and progress
lines stand in for what was cut off. They also show which clock the rates were divided by.
"""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

from zcap._catalog.measurement import Measurement
from zcap._catalog.reading import LeftOut, Reading, joined
from zcap._messages import warning
from zcap._readers.measurements import FASTEST_PER_SEC, SLOWEST_PER_SEC
from zcap._readers.openssl_names import bulk_operation
from zcap._readers.openssl_paste import printed_lines
from zcap._readers.openssl_runs import Rate, Run, Test, read_runs

# Every result has one of these, so a large table of another kind is passed over at once.
_ANY_SIGN = re.compile(r"\d ?bytes|[.,]\d\dk|\.\d{4,6}s|Doing |\+(DT|F\d*:)|The 'numbers'|Forked")
_SURE_SIGN = re.compile(
    r"Doing .* for \d+ ?s|\+(DTP?|F\d*):|The 'numbers'|Forked child|Got: \+"
    r"|type \d+ bytes|evp \d+\.\d\dk"
)
_BUSY_SHARE = 0.9  # CPU time this close to the planned time is as good as elapsed time
_CHANGE_THE_TEST = ("misalign", "propquery", "provparam", "config")

_Result = tuple[Test, Rate]


def read_speed(text: str, source: str) -> Reading | None:
    """Read every run in the text, or return None if it is not `openssl speed` output."""
    if not _ANY_SIGN.search(text):
        return None
    lines = printed_lines(text)
    runs = read_runs(lines, cut_at=text.count("\n") + 1)
    for earlier, later in itertools.pairwise(runs):
        # Where the two output streams were saved apart, progress lines follow their table.
        if not (earlier.progress or later.table or later.command) and _agree(earlier, later):
            earlier.progress, later.progress = later.progress, {}
            earlier.elapsed |= later.elapsed
            earlier.engine = earlier.engine or later.engine
    reading = joined(_reading(run, source) for run in runs)
    if reading.rows or any(run.table for run in runs):
        return reading
    has_command = any(" -" in run.command and run.unread for run in runs)
    if not has_command and not any(_SURE_SIGN.match(line) for _, line in lines):
        return None
    nothing = LeftOut(source, "line 1", "", "cut off before any result")
    return Reading(left_out=reading.left_out or (nothing,))


def _agree(tabled: Run, other: Run) -> bool:
    return any(
        _near(_total(rates[: tabled.processes or 1]), tabled.table[test], 0.2)
        for test, rates in other.progress.items()
        if test in tabled.table
    )


def _near(one: Rate, other: Rate, tolerance: float) -> bool:
    return math.isclose(one.ops_per_sec, other.ops_per_sec, rel_tol=tolerance)


def _total(rates: Sequence[Rate]) -> Rate:
    return rates[0] if len(rates) == 1 else Rate(sum(r.ops_per_sec for r in rates), rates[0].line)


def _stand_ins(run: Run) -> tuple[list[_Result], list[_Result]]:
    """Return the results that no table gives, or gives less exactly; and those too unsure."""
    workers = run.processes or 1
    # With its start trimmed off, a run of -multi pairs each result with the wrong length.
    in_step = all(starts <= workers for test, starts in run.started.items() if test.bytes)
    found: list[_Result] = []
    unsure: list[_Result] = []
    whole = {test: rates for test, rates in run.from_children.items() if len(rates) == workers}
    for test, rates in (run.progress | whole).items():
        total, tabled = _total(rates[:workers]), run.table.get(test)
        # Progress lines give a curve's size, not its name.
        on_a_curve = test.name.startswith(("ecdsa-", "ecdh-"))
        other_curves = on_a_curve and re.search(r"brp|ec\w+b\d", run.command)
        if tabled and tabled.coarse and len(rates) >= workers and _near(total, tabled, 0.2):
            found.append((test, total))
        elif not (run.started or run.processes or on_a_curve) and (tabled or len(rates) > 1):
            found += [(test, rate) for rate in (rates[:-1] if tabled else rates)]  # earlier runs
        elif tabled or _is_renamed(run, test, total) or (run.table and other_curves):
            continue
        elif test not in whole and (len(rates) < workers or other_curves or not in_step):
            unsure.append((test, total))
        else:
            found.append((test, total))
            if on_a_curve and not run.table:
                unsure += [(test, rate) for rate in rates[workers:]]
    return found, unsure


def _is_renamed(run: Run, test: Test, rate: Rate) -> bool:
    """Tell whether the table has a test's result under another name."""
    return any(
        other.bytes == test.bytes and other not in run.progress and _near(tabled, rate, 0.002)
        for other, tabled in run.table.items()
    )


def _timing(run: Run, test: Test, rate: Rate) -> dict[str, str]:
    """Say which clock a rate was divided by."""
    if run.elapsed or run.processes or run.options("elapsed"):
        return {"timing": "elapsed"}  # the workers of -multi always use elapsed time
    # The lengths of a cipher, or the sign and verify of a key, run on the same device.
    stem = test.name if test.bytes else test.name.rpartition("-")[0] + "-"
    siblings = (rates for other, rates in run.progress.items() if other.name.startswith(stem))
    timed = (
        rate if rate.share is not None else (run.progress.get(test) or next(siblings, [rate]))[-1]
    )
    if timed.share is None:
        return {"timing": "cpu" if run.command else "unknown"}
    if timed.share >= _BUSY_SHARE:
        return {"timing": "busy"}
    return {"timing": "cpu", "cpu_share": f"{timed.share:.4g}"}


def _is_built_in(run: Run, test: Test) -> bool:
    """Tell whether a cipher or hash was timed by speed's own loop, and not through -evp."""
    no_evp = bool(run.command) and not run.options("(?:evp|hmac|cmac)")
    return test.bytes is not None and (" " in test.name or no_evp)


def _operation(run: Run, test: Test) -> str:
    if test.bytes is not None:
        decrypts = bool(run.options("decrypt")) and not _is_built_in(run, test)
        return bulk_operation(test.name, decrypts)
    primes = run.count("primes")
    if test.name.startswith("rsa-") and (primes > 2 or run.multi_prime):
        return f"{test.name}-{primes or 'multi'}-primes"
    return test.name


def _variant(run: Run, test: Test) -> str:
    """Say what, besides its engine, sets a test apart from others of the same name."""
    options = [f"-{name} {value}" for name in _CHANGE_THE_TEST for value in run.options(name)]
    options += [f"-{name}" for name in ("aead", "mb") if test.bytes and run.options(name)]
    built_in = ["without -evp"] if _is_built_in(run, test) else []
    return " ".join([*built_in, *options, *run.variables()])


def _doubts(run: Run, test: Test, source: str) -> Iterator[str]:
    seen_alone = run.sizes or run.progress or run.command
    if not run.processes and (run.options("multi") or (test.bytes and not seen_alone)):
        yield warning("profile_doubt.multi", source=source).message
    if run.engine_failed:
        yield warning("profile_doubt.engine", source=source, engine=run.engine).message


def _reading(run: Run, source: str) -> Reading:
    found, unsure = _stand_ins(run)
    exact = {test for test, _ in found if test in run.table and run.table[test].coarse}
    results = [*(one for one in run.table.items() if one[0] not in exact), *found]
    engines = [run.engine] if run.engine else run.options("engine") or run.options("provider")
    unread = [*run.unread]
    reason = "cut off before a result that can be named and summed"
    unread += [(rate.line, _operation(run, test), reason) for test, rate in unsure]
    if not run.progress:
        reason = "-mr names this test only in its progress lines; save those too, with 2>&1"
        unread += [(line, "", reason) for line in run.nameless]
    rows = []
    for test, rate in results:
        if not SLOWEST_PER_SEC <= rate.ops_per_sec <= FASTEST_PER_SEC:
            failed = rate.ops_per_sec == 0
            reason = "the test failed" if failed else "no time was counted; run with -elapsed"
            unread.append((rate.line, _operation(run, test), reason))
            continue
        extra = {
            "library": run.library,
            "openssl_engine": None if run.engine_failed else "+".join(sorted(engines)),
            "openssl_variant": _variant(run, test),
            "command": run.command and f"openssl {run.command}",
            "doubt": " ".join(_doubts(run, test, source)),
        }
        rows.append(
            Measurement(
                _operation(run, test),
                test.bytes,
                rate.ops_per_sec,
                machine="other" if run.foreign else None,
                platform=None if run.foreign else "linux",
                device="other" if run.foreign else None,
                interface="openssl",
                jobs=(run.processes or 1) * (run.count("async_jobs") or 1),
                source=source,
                section=f"line {rate.line}",
                extra={key: text for key, text in extra.items() if text} | _timing(run, test, rate),
            )
        )
    left_out = [LeftOut(source, f"line {line}", name, why) for line, name, why in sorted(unread)]
    # The KEM and signature rows of -mr carry no name, so progress lines always stand in.
    is_cut = len(found) > len(exact) and not (run.machine_readable or run.nameless)
    warnings = (warning("damaged.cut_short", file=source),) if is_cut else ()
    return Reading(tuple(rows), tuple(left_out), warnings)
