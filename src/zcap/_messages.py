"""The words of every warning. Each says what is wrong, and what the user can do about it.

In a template, $name is an option, and {name} one of the finding's figures.
"""

from collections.abc import Callable
from string import Formatter
from typing import Any

import numpy as np

from zcap._errors import Message, Remark, either
from zcap._findings import Finding
from zcap._words import NOUNS, per_sec

WARNINGS = {
    # A plan that cannot be met.
    "saturated": "The hardware given carries {share:part} of this load; install the order first.",
    "level_too_slow": "No {machine} at the capacity level {level} is big enough, so the order has "
    "faster CPs; leave $capacity out, or name a faster level.",
    "no_model": "The order needs more processors than a {machine} holds; use cheaper cryptography, "
    "or spread the work over more machines.",
    "card_limit": "The order needs {needed:whole} adapters, and a {machine} {assumed:takes} "
    "{limit}; use shorter keys or more resumption, or spread the work over more machines.",
    "domain_limit": "The LPARs need {needed} domains on each adapter, and a {machine} takes "
    "{limit}; split them over separate sets of cards.",
    "lpar_limit": "The site has {needed} LPARs on a {machine}, which takes {limit}; spread them "
    "over more machines.",
    "concurrency": "$concurrency allows {most:rate} at most, whatever the hardware; the rate needs "
    "at least {tasks:whole} concurrent tasks.",
    "outgrows_concurrency": "In month {month} the rate passes the {most:rate} that $concurrency "
    "allows, whatever the hardware; raise it by then.",
    "latency_goal": "On the hardware given, p95 is {p95_ms:ms}, past the $latency_goal of "
    "{goal_ms:ms}; install the order first.",
    "latency_unreachable": "No hardware of this kind meets the $latency_goal of {goal_ms:ms}: "
    "however much is added, p95 is {p95_ms:ms}. Raise the goal, or use faster processors or "
    "cheaper cryptography.",
    "standby_unfit": "The work of {source} cannot be sized here, so the order leaves it out: "
    "{cause}",
    # A plan's input.
    "dotted_number": "{key} {typed} is read as {read}; if the dot groups thousands, write {other}.",
    "unread_sheet": "The sheet {sheet} is left out of the plan; if it belongs to the site, show it "
    "and title its columns with keys.",
    "unused_key": "{key} has no effect, as it is for {takers:or} workloads only; remove it.",
    "not_taken_over": "It does not take over the {keys:and} of {old}, which it replaces; give it "
    "its own.",
    "replaced_exceeds_today": "The replaced work is more than today's whole load on the "
    "{resource:noun}s, so nothing is left for other work; check both figures.",
    "msu_past_rating": "$current_msu is more than the {rating:whole} MSU that a {model} can "
    "deliver; check both.",
    "profile_unused": "No row of the $profile fits this plan's operations, devices and platform, "
    "so all figures are IBM's; `zcap fit` shows what it holds.",
    "baseline": "{problem}",
}


def _one(figure: Any) -> float:
    return float(np.max(figure))


_WRITERS: dict[str, Callable[[Any], str]] = {
    "": str,
    "whole": lambda figure: f"{_one(figure):,.0f}",
    "part": lambda share: f"only {_one(share):.0%}" if _one(share) else "only a part",
    "rate": lambda rate: per_sec(_one(rate)),
    "ms": lambda ms: "without limit" if np.isnan(ms).any() else f"{_one(ms):.3g} ms",
    "noun": NOUNS.__getitem__,
    "or": either,
    "and": lambda names: either(names, "and"),
    "takes": lambda assumed: "is assumed to take" if assumed else "takes",
}


def worded(finding: Finding) -> Remark:
    """Put a finding into words, without its subject."""
    parts = list(Formatter().parse(WARNINGS[finding.code]))
    template = "".join(text + "{}" * (name is not None) for text, name, _, _ in parts)
    figures = (_WRITERS[how or ""](finding.figures[name]) for _, name, how, _ in parts if name)
    return Remark(finding.code, Message(template, *figures))
