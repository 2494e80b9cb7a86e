"""One workload's order in each failure. It is sized for its usual peak, so it may fail one."""

from zcap._errors import either
from zcap._planning.hardware import MachineOptions
from zcap._planning.result import Plan, routings_of
from zcap._planning.site.failures import failures, layout
from zcap._planning.site.host import Host, Job, Site, largest, ordered
from zcap._planning.site.order import once_ordered
from zcap._planning.site.result import NO_FAILURE
from zcap._reports.document import Block, Bullets, Heading, Paragraph
from zcap._reports.failures import HEADING, failure_table, remedies
from zcap._reports.order import features_text, keeping_today
from zcap._words import counted
from zcap._workloads.options import options_of

_EVENTS = {
    "adapter": "the loss of an adapter",
    "feature": "the loss of a feature",
    "storm": "a reconnect storm",
}
_SURVIVING = "Surviving means at most 100% busy at the peak."
_STORM = "In a reconnect storm, no session is resumed, and any held connections all come back."
_NO_CASE = "This work uses no card and no session cache, so no loss of either applies to it."


def failure_sections(plan: Plan) -> tuple[list[Block], list[Block]]:
    """Return what to add for failures, which stands beside the order, and the section on them."""
    site = _as_site(plan)
    (host,) = site.hosts
    needs = ordered(host.today.sizing)
    if keeps := keeping_today(host.today.sizing.cp):  # the smaller of the two that are offered
        needs[keeps.engine] = keeps.required or 0
    holds = once_ordered(host, needs)
    found = failures(site, {host.name: [host.today]}, {host.name: holds})
    cases = [each.failure for each in found if each.failure.case != NO_FAILURE]
    if not cases:
        return [], [Heading("Failures"), Paragraph(_NO_CASE)]
    notes = [*remedies(cases), _SURVIVING, *[_STORM] * any(c.case == "storm" for c in cases)]
    section: list[Block] = [Heading(HEADING), failure_table(cases), Bullets(notes)]
    most = largest(holds, *(each.needs for each in found))
    if most == holds or most != once_ordered(host, most):  # nothing to add, or no model for it
        return [], section
    events = either([_EVENTS[case.case] for case in cases if not case.survives], "and")
    more = [counted(most[kind] - n, kind) for kind, n in holds.items() if most[kind] > n]
    model = host.as_hardware(most).model
    whole = [f"model {model}"] * bool(model)
    whole += features_text(layout(site, host, [host.today], most).features)
    advice = f"To survive {events} too, at up to 100% busy, add {either(more, 'and')}"
    in_all = f" The whole order is then {either(whole, 'and')}." if whole else ""
    return [Paragraph(f"That is for the usual peak. {advice}.{in_all}")], section


def _as_site(plan: Plan) -> Site:
    route = routings_of(plan).chosen
    request, of_machine = route.loads[0].request, options_of(MachineOptions)
    own = {name: value for name, value in request.given.items() if name not in of_machine}
    shared = {name: value for name, value in request.given.items() if name in of_machine}
    job = Job(request.workload.name, own, failover=False)
    host = Host(request.hardware.machine, shared, route.context, [job], [])
    return Site("", [host], title=None, years=0, start=None, failure_target=1.0, warnings=[])
