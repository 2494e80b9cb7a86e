"""One machine's records as a baseline, with what they leave open."""

from zcap._analysis import share
from zcap._analysis.advice import listed, noun
from zcap._analysis.baseline import mode_baseline
from zcap._analysis.findings import Findings
from zcap._errors import InputError, Message, either
from zcap._inputs.baseline import Baseline
from zcap._models.scaling import card_generation

_MORE_DAMAGE = "More of the baseline is damaged; `zcap analyze` lists it."
_HOW_READ = {
    share.NEWER_CARD: "Today's {noun} load is scaled from the published rates of a {measured}.",
    share.OLDER_CARD: (
        "The installed {noun}s are older than the {measured} that IBM measured, but count as whole "
        "cards; they may do much less."
    ),
    share.BY_BUSY_TIME: (
        "The records do not say which operations the {noun}s ran, so today's load is inferred from "
        "their busy time, which is the top of its range."
    ),
    share.BY_RATE: (
        "The records give only request rates for the {noun}s, so each request is taken as an "
        "RSA-2048 private-key operation; larger keys would make today's load higher."
    ),
}


def to_baseline(findings: Findings) -> Baseline:
    """The findings must be of one machine."""
    source = ", ".join(file.name for file in findings.files)
    machines = list(dict.fromkeys(group.use.machine for group in findings.groups))
    if len(machines) > 1:
        several = "The baseline holds {} machines, {}; choose one with $cpc."
        raise InputError(Message(several, len(machines), either(machines, "and")))
    groups = {g.use.mode: g for g in findings.groups if g.use.mode and g.use.cards}
    if not groups:
        lack = (
            "does not give the cards' modes; run zcryptstats with --output JSON"
            if findings.cards
            else "holds no card's figures; give the whole crypto report, zcryptstats or lszcrypt"
        )
        raise InputError(f"The baseline {source} {lack}.")
    types = (card.use.type for group in groups.values() for card in group.installed)
    return Baseline(
        {mode: mode_baseline(group, source) for mode, group in groups.items()},
        source,
        frozenset(map(card_generation, types)) - {0},
        tuple(
            _HOW_READ[group.method].format(noun=noun(mode), measured=share.measured_accelerator())
            for mode, group in groups.items()
            if group.use.load and group.method in _HOW_READ
        ),
        tuple(listed(findings.warnings, _MORE_DAMAGE)),
    )
