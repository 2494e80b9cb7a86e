"""The whole analysis of a set of files."""

from dataclasses import dataclass

from zcap._analysis.advice import advise, coverage_warnings, file_warnings, libica_advice
from zcap._analysis.cards import Card, Group, find_cards, find_groups, find_services
from zcap._analysis.result import ServiceUse
from zcap._analysis.rows import Rows, build_rows
from zcap._catalog.activity import Activity, LibicaCalls, SourceFile
from zcap._errors import Remark


@dataclass(frozen=True)
class Findings:
    """What a report, a JSON document and a baseline are made from."""

    files: list[SourceFile]
    rows: Rows
    cards: list[Card]
    groups: list[Group]
    services: list[ServiceUse]
    libica: list[LibicaCalls]
    advice: list[Remark]
    warnings: list[Remark]


def examine(activity: Activity, cpc: str | None) -> Findings:
    """Analyze every machine, or only the one that `cpc` names."""
    warnings = list(file_warnings(activity.files))
    rows = build_rows(activity, cpc, warnings)
    cards = find_cards(rows)
    groups = find_groups(cards)
    warnings += coverage_warnings(groups)
    systems = None if cpc is None else rows.machines[rows.machine[0]].systems
    services = list(find_services(activity, systems))
    kinds = (kind for file in activity.files for kind in file.kinds)
    has_rmf = any(kind.startswith(("RMF", "SMF")) for kind in kinds)
    advice = [*libica_advice(activity.libica), *advise(groups, has_rmf)]
    return Findings(
        activity.files, rows, cards, groups, services, activity.libica, advice, warnings
    )
