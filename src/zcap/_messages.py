"""The words of every warning. Each says what is wrong, and what the user can do about it.

A template's key is the warning's code, and after a dot the case, where a code has several. In a
template, $name is an option, and {name} one of the finding's figures.
"""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any

import numpy as np

from zcap._errors import Message, Remark, either, some
from zcap._findings import Finding
from zcap._units import format_bytes
from zcap._words import NOUNS, per_sec

# Each code in brief, for a sweep, which has no room for figures, and for the manual.
IN_BRIEF = {
    "saturated": "The hardware given cannot carry the load; install the order.",
    "level_too_slow": "No model at that capacity level is big enough; name a faster level.",
    "machine_limit": "One machine cannot hold the order; spread the work over more.",
    "concurrency": "Too few tasks run at once to reach the rate; allow more.",
    "outgrows_concurrency": "The rate will outgrow the tasks; allow more by then.",
    "latency_goal": "The hardware given misses the goal; install the order.",
    "latency_unreachable": "No hardware meets the goal; raise it.",
    "standby_unfit": "A standby cannot run another machine's work; remove the cause given.",
    "dotted_number": "A dot may group thousands; write the number without it.",
    "unread_sheet": "A sheet was left out; show it, and title its columns with keys.",
    "unused_key": "A key has no effect; remove it.",
    "not_taken_over": "A replacement lacks the old workload's growth or storm; give its own.",
    "replaced_exceeds_today": "The replaced work exceeds today's load; check both.",
    "msu_past_rating": "Today's MSU exceed the model's rating; check both.",
    "baseline": "The baseline's records are damaged or partial; follow the message.",
    "software_rsa": "RSA runs in software; configure the cards named.",
    "dhe_software": "DHE runs in software; use ECDHE.",
    "disputed_routing": "Accelerators may not take RSA-PSS; check in RMF that they do.",
    "no_poll_thread": "Replies from cards wait for a timer; turn on polling or interrupts.",
    "key_resets": "MQ's key resets are costly; raise SSLRKEYC.",
    "linux_assumed": "The cost is z/OS's; measure yours with `zcap collect tls`.",
    "above_published": "A rate is far above IBM's; state its jobs and cards, or confirm it.",
    "no_cards": "Several jobs ran on an unknown number of cards; state it.",
    "not_elapsed": "OpenSSL may have divided by CPU time; measure with `-elapsed`.",
    "not_ibm_z": "The rates are another architecture's; measure on IBM Z.",
    "emulated": "The figures are an emulator's; use real hardware.",
    "poor_fit": "The fit misses a point by over 10%; measure again.",
    "repeats_differ": "Rows for the same test disagree; label them, or keep one.",
    "floor": "The hardware may do more than was measured; measure as the message says.",
    "one_length": "One length cannot give a cost per byte; measure a second.",
    "unknown_column": "A column's title looks misspelt; rename it.",
    "profile_doubt": "A row in use is in doubt; settle it as the message says.",
    "profile_context": "A row's device, machine or platform is missing or differs; state it.",
    "profile_unused": "Rows cannot be used; correct their names, or measure again.",
    "stand_in": "Another operation's rate stands in; measure this one.",
    "extrapolated": "The length is outside those measured; measure it.",
    "damaged": "Part of a file is unreadable or contradicts itself; fetch it again.",
    "unused_file": "A file holds nothing of use; give the kind named.",
    "partial_records": "The records show only part of the cards' load; add those named.",
    "machine_assumed": "Systems were assigned to machines by inference; check the result.",
    "counted_once": "Repeated records count once; separate those of different systems.",
    "not_sized": "Some work is in no plan; add the nearest workload.",
    "log_format": "A web log lacks a field; use a format from docs/records.md.",
    "unverified_format": "This format has met no real record; check one figure.",
}

_SPREAD = "spread the work over more machines."
_KEPT = "Plans keep IBM's figure until you"
_FAR_ABOVE = "The rate of {names:some} is far above the published one."
_RUN_ELAPSED = "Run openssl speed -elapsed ... > FILE 2>&1."
_NO_LINUX_FIGURE = (
    "is z/OS's, as none is published for Linux; measure yours with `zcap collect tls`, and give "
    "it as $profile."
)
_IN_SOFTWARE = (
    "so RSA runs in software at many times the CPU time; configure {mode}s ($card_mode {mode})."
)
_USE_NUMBERS = "The formats in docs/records.md count connections exactly."
_FOR_CARDS = "For {cards} of {machine},"

TEMPLATES = {
    # A plan that cannot be met.
    "saturated": "The hardware given carries {share:part} of this load; install the order first.",
    "saturated.existing": "This work runs today, yet by zcap's costs the hardware given carries "
    "{share:part} of it. Before you order, check that it runs on no other hardware, and give its "
    "real load as $current_msu, $current_ifls or $baseline.",
    "level_too_slow": "No {machine} at the capacity level {level} is big enough, so the order has "
    "faster CPs; leave $capacity out, or name a faster level.",
    "machine_limit.processors": "The order needs more processors than a {machine} holds; use "
    "cheaper cryptography, or " + _SPREAD,
    "machine_limit.adapters": "The order needs {needed:,.0f} adapters, and a {machine} "
    "{assumed:takes} {limit}; use shorter keys or more resumption, or " + _SPREAD,
    "machine_limit.domains": "The LPARs need {needed} domains on each adapter, and a {machine} "
    "takes {limit}; split them over separate sets of cards.",
    "machine_limit.lpars": "The site has {needed} LPARs on a {machine}, which takes {limit}; "
    + _SPREAD,
    "concurrency": "$concurrency allows {most:rate} at most, whatever the hardware; the rate needs "
    "at least {tasks:,.0f} concurrent tasks.",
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
    "unused_key.message_size": "$message_size has no effect without $bytes_per_sec or a $payload; "
    "give one of those, or remove it.",
    "not_taken_over": "It does not take over the {keys:and} of {old}, which it replaces; give it "
    "its own.",
    "replaced_exceeds_today": "The replaced work is more than today's whole load on the "
    "{resource:noun}s, so nothing is left for other work; check both figures.",
    "msu_past_rating": "$current_msu is more than the {rating:,.0f} MSU that a {model} can "
    "deliver; check both.",
    "baseline": "{problem}",
    # A workload that costs more than it need, or than it seems to.
    "software_rsa": "No card is used, " + _IN_SOFTWARE,
    "software_rsa.signing": "z/OS signs on {mode}s only, " + _IN_SOFTWARE,
    "software_rsa.fips": "In FIPS mode z/OS sends RSA to {mode}s only, " + _IN_SOFTWARE,
    "dhe_software": "DHE runs in software; $key_exchange ecdhe costs about 97% less CPU time.",
    "disputed_routing": "TLS 1.3 signs with RSA-PSS, which goes to the accelerators by IBM's notes "
    "on z/OS 2.5, but not by its PKCS #11 guide; check RMF's CRT rate before you rely on them.",
    "no_poll_thread": "With neither polling thread nor AP interrupts, a card's reply waits for a "
    "{tick_ms:g} ms timer; turn one of them on.",
    "key_resets": "Key resets take {share:.0%} of the CP time; raise SSLRKEYC ($key_reset), or see "
    "with `zcap compare` whether TLS 1.3, which has none, costs less.",
    "linux_assumed.handshakes": "The CPU time of TLS handshakes " + _NO_LINUX_FIGURE,
    "linux_assumed.traffic": "The CPU time of TLS traffic " + _NO_LINUX_FIGURE,
    # Measurements that may be wrong.
    "above_published.cards": f"{_FAR_ABOVE} {_KEPT} say how many cards shared the work, in a cards "
    "column or with zcap fit --cards.",
    "above_published.jobs": f"{_FAR_ABOVE} {_KEPT} say how many jobs shared the work, in a jobs "
    "column or by keeping the openssl command line in the file.",
    "above_published.confirm": f"{_FAR_ABOVE} {_KEPT} correct its unit or its jobs, or give the "
    "row the flag confirmed.",
    "above_published.counted": f"{_FAR_ABOVE} Plans use it, since the row counts its cards; check "
    "that count.",
    "no_cards": "The rate of {operation} is taken as one card's; if more cards shared the work, "
    "add a cards column, or give zcap fit --cards.",
    "not_elapsed": "{source} shows no sign of -elapsed. CPU time leaves out the work of a card or "
    "the kernel, so its rates are far too high, and plans will not use them. " + _RUN_ELAPSED,
    "not_elapsed.maybe": "{source} shows no sign of -elapsed, so if a card or the kernel did the "
    "work of {names:some}, those rates are too high. " + _RUN_ELAPSED,
    "not_ibm_z": "{source} was not measured on IBM Z (see its compiler or CPUINFO line), so plans "
    "will not use it; run openssl speed on the system that you are sizing.",
    "emulated": "The figures of {names:some} come from an emulator, and say nothing of IBM Z; "
    "measure on real hardware.",
    "poor_fit": "The fit misses a point of {names:some}; check those rows, or measure again on a "
    "quiet system.",
    "repeats_differ": "{slow.operation} gives {slow.ops_per_sec:rate} ({slow:place}) and "
    "{fast.ops_per_sec:rate} ({fast:place}), which were averaged as repeats; if they are different "
    "tests, tell them apart by device, machine, jobs or system.",
    "repeats_differ.rivals": "{used:place} gives {used.cpu_us:,.0f} us, and {other:place} gives "
    "{other.cpu_us:,.0f} us for the same options. The plan takes the first; keep only the rows of "
    "the system that you are planning.",
    "profile_doubt": "{doubt}",
    "profile_doubt.runs": "Runs of the same operation differ in {files:and} ({tests:and}), so they "
    "are not averaged, and a plan uses only one of them; keep only the run that you mean, or put "
    "each run's command above it, as only that shows an option such as -decrypt.",
    "profile_doubt.multi": "{source} has a row that may be the total of several jobs, as -multi "
    "prints no header or job count with it, but it was read as one job's. Give the job count by "
    "putting the command, such as `openssl speed -multi 8 -evp NAME`, on a line above it.",
    "profile_doubt.engine": "OpenSSL could not load the engine {engine} in {source}, so those "
    "rates are not the engine's. Check it with `openssl engine -t`, and measure again.",
    "profile_doubt.ratio": "{row:place} gives {ratio:.2g} times the model's CP time; check that "
    "the row states its options and device, and leaves out other work.",
    "dotted_number.table": "{source}: {typed} is read as {read:g}; if its dots group thousands, "
    "write {other}, and the other figures likewise.",
    "unknown_column": "{source}: column {title} is kept as a note only; if it means {meant}, "
    "{renaming}.",
    # Measurements that say too little.
    "floor": "The rate of {names:some} is only a floor, so the hardware may do more{rows:note}; "
    "measure again on a quiet system, with more jobs.",
    "floor.cards": "The rate of {row.operation} in {row.source} is only a floor{rows:note}, so the "
    "plan takes IBM's if there is a higher one; measure quiet cards with {jobs} or more jobs each, "
    "and state the jobs.",
    "floor.one_job": "{row.source} has {row.operation} with one job only, so the card's capacity "
    "is scaled by IBM's gain from parallel jobs; measure with more $jobs.",
    "floor.poll_timer": "The rate of {names:some} is not the card's capacity: {why}. "
    f"{_KEPT} measure again without the timer.",
    "floor.cp_time": "{row:place} may overstate the CP time{rows:note}; measure again on a quiet "
    "system.",
    "floor.smt": "{row.source} was measured with {row.jobs} jobs under SMT, so it may give a "
    "thread's time where a plan counts whole cores; measure again with one job.",
    "one_length": "One length cannot tell setup from cost per byte; measure a second for "
    "{names:some}.",
    "stand_in": "No rate was published for {operation}, so {other} stands in, with a wider range; "
    "measure it and use a profile.",
    "extrapolated": "{operation} was measured from {shortest:bytes} to {longest:bytes} bytes, so "
    "the answer is extrapolated; measure the length that you need.",
    "profile_context": "{row.source} does not name a device and a rated machine for "
    "{row.operation}, so its rate is taken as it stands; give them with `zcap fit --device "
    "--machine`.",
    "profile_context.device": "No device is given for {names:some}, so a plan cannot size cards "
    "from them, and takes ciphers and hashes as CPACF's; add a device column, or --device cex8a "
    "(or cex8c, cpacf, software).",
    "profile_context.machine": "No machine is given in {files:some}, so a plan cannot scale the "
    "figures to another; add a machine column, or --machine.",
    "profile_context.platform": "{row.source} has {row.operation} under {row.platform}, whose "
    "library calls cost differently; add $platform {row.platform}, or measure on this platform.",
    "profile_context.software": "{row.source} was measured with RSA in software, but this plan "
    "sends RSA to cards. For the system as you measured it, give $card_mode none; or make it use "
    "the cards, and measure again.",
    # Measurements that are not used.
    "profile_unused": "No row of the $profile fits this plan's operations, devices and platform, "
    "so all figures are IBM's; `zcap fit` shows what it holds.",
    "profile_unused.asked": "The profile has no usable rows with {asked:and}, so the published "
    "ones are used; `zcap fit` shows what it holds.",
    "profile_unused.swamped": "The collector's own cost swamped every point of {names:some}, so "
    "plans ignore them; measure longer lengths.",
    "profile_unused.operation": "No plan uses an operation called {operation}; did you mean "
    "{meant}?",
    "profile_unused.name": "{row:place}: a plan cannot use this {column}: {cause}",
    "profile_unused.mixed": "No plan uses rows that ran on several types of card at once "
    "({names:some}); measure each type alone, with `zcap collect --device`.",
    # A system's records.
    "damaged": "{problem}",
    "damaged.more": "{file} has {count:,} more damaged parts; fetch it again.",
    "damaged.figures": "The rates, times and UTIL% contradict each other in {rows}, first for card "
    "{card} at {place}. They are kept as printed; compare them with the original report.",
    "damaged.cut_short": "{file} is cut short, so rates were worked out from its progress lines; "
    "paste the whole output to be sure of having every result.",
    "unused_file": "{problem}",
    "partial_records.lpar": _FOR_CARDS + " some intervals hold only some LPARs' own work, so the "
    "whole card may be busier; add a report with the machine's totals, or every LPAR's.",
    "partial_records.long": _FOR_CARDS + " the peak is a mean over up to {length}, so the real "
    "peak may be far higher; use intervals of an hour or less (in RMF, leave out DINTV).",
    "partial_records.end": _FOR_CARDS + " the last interval has no row. That still counts as "
    "installed, so check that no card has failed or been removed.",
    "partial_records.mode": _FOR_CARDS + " the files give no mode, so imbalance and the loss of a "
    "card are not judged; run zcryptstats with --output JSON.",
    "machine_assumed.same": "{systems:and} are taken to be one machine, as their cards or rates "
    "are alike; if they are not, analyze their files separately.",
    "machine_assumed.apart": "The files name no CPC for {systems:and}, and no matching figures "
    "show a shared one, so each counts as a machine of its own. If that is wrong, add each "
    "system's SMF 70-1, or give the report of one system only.",
    "machine_assumed.moved": "{system} moved from serial number {old} to {new}, so all of its work "
    "is planned there. If it has moved back, give later records too.",
    "counted_once.rows": "{count:,} rows repeat a card and interval with other figures, first at "
    "{place}; the busier row is kept. If systems on two machines have one name, analyze their "
    "files separately.",
    "counted_once.lines": "{file} holds {count:,} lines a second time, and they count once. If "
    "they are another server's, give each server's log as a file of its own.",
    "log_format.ports": "By its clients' ports, the server held {count:,.0f} connections open. If "
    "so, those from before the log inflate its first minute; if not, ports were reused and the "
    "rate is too low. " + _USE_NUMBERS,
    "log_format.corrected": "The log does not mark new connections. Going by HAProxy's count of "
    "open ones, and taking the log as one process's, there were {changes:and}. " + _USE_NUMBERS,
    "log_format.duration": "{file}, line {line}: one request of {size} adds {per_sec}/s to the "
    "peak, as the log does not say how long it took. Log durations as docs/records.md shows, or "
    "remove that line.",
    "not_sized": "zcap cannot size {work:or}. If that work will grow, add the nearest workload to "
    "the site file.",
    "not_sized.nothing": "The files show no TLS work that zcap can size, so the site file holds "
    "{instead}. Give {sources} too, or write the workloads in yourself.",
    "unverified_format": "The reading of {kinds:and} has never met a real record: it follows "
    "published layouts. Check one figure against a report of your own.",
}


def _one(figure: Any) -> float:
    return float(np.max(figure))


def _note(rows: Iterable[Any]) -> str:
    """Quote what the collector noted of the first measurement that has a note."""
    return next((f" ({row.extra['note']})" for row in rows if row.extra.get("note")), "")


_WRITERS: dict[str, Callable[[Any], Any]] = {
    "": lambda figure: figure,
    "part": lambda share: f"only {_one(share):.0%}" if _one(share) else "only a part",
    "rate": lambda rate: per_sec(_one(rate)),
    "ms": lambda ms: "without limit" if np.isnan(ms).any() else f"{_one(ms):.3g} ms",
    "bytes": format_bytes,
    "noun": NOUNS.__getitem__,
    "or": either,
    "and": lambda names: either(names, "and"),
    "some": some,
    "takes": lambda assumed: "is assumed to take" if assumed else "takes",
    "place": lambda row: f"{row.source}, {row.section}",
    "note": _note,
}


def _written(figure: Any, how: str) -> Any:
    if how in _WRITERS:
        return _WRITERS[how](figure)
    return format(figure if isinstance(figure, int) else _one(figure), how)


def worded(finding: Finding) -> Remark:
    """Put a finding into words, without its subject."""
    fields = Formatter()
    parts = list(fields.parse(TEMPLATES[finding.case]))
    template = "".join(text + "{}" * (name is not None) for text, name, _, _ in parts)
    figures = (
        _written(fields.get_field(name, (), finding.figures)[0], how or "")
        for _, name, how, _ in parts
        if name
    )
    message = Message(template, *figures)
    return Remark(finding.code, message if message != message.keyed else str(message))


def warning(case: str, /, **figures: Any) -> Remark:
    """Word a finding at once, where no sweep makes that too slow."""
    return worded(Finding(case, figures))
