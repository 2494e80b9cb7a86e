"""Scaling a workload's CP time to what the user measured for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from zcap._catalog.figures import assumed_range
from zcap._catalog.machines import Ratings
from zcap._catalog.measurement import Measurement, is_collected
from zcap._models.derivation import Source
from zcap._models.estimate import SCALED, Estimate, total
from zcap._operations import card_mode
from zcap._workloads.costs import Costs
from zcap._workloads.demand import Demand, UnitCost, per_unit
from zcap._workloads.own_rows import as_measured, servers
from zcap._workloads.workload import Workload

_SUSPECT_RATIO = 5
_RIVAL_RATIO = 1.2
# What a user's own figure does away with: any figure, or one of the very same options.
_ASK_FOR_ANY, _ASK_FOR_SAME = ("linux_assumed.handshakes", "ziip_assumed"), ("post_quantum",)


@dataclass(frozen=True)
class OwnFigure:
    """A profile's row, with the options that it states and what the model gives for them."""

    row: Measurement
    workload: Workload
    ratings: Ratings  # of the processors that it ran on
    demands: Sequence[Demand]

    @property
    def kinds(self) -> Sequence[UnitCost]:
        return self.demands[0].kinds

    def modelled_us(self) -> Estimate:
        """Return the part of the model's time for one unit that the row scales."""
        means = [total([k.share * _scalable_us(k) for k in d.kinds]) for d in self.demands]
        return per_unit(self.demands, means)

    def ratio(self) -> Estimate:
        modelled_us = float(self.modelled_us().value)
        whole_us = per_unit(self.demands, [demand.cp_us for demand in self.demands]).value
        other_us = self.workload.app_cpu_us + whole_us - modelled_us
        measured_us = Estimate.of(self.row.cpu_us or 0.0)
        return (measured_us - other_us if other_us > 1e-9 else measured_us) / modelled_us


class _Match(NamedTuple):
    figure: OwnFigure
    same_options: bool
    exact: bool  # on the same processors too


def _scalable_us(kind: UnitCost) -> Estimate:
    whole, apart = kind.cp_us, kind.apart_us
    ends = whole.value - apart.value, whole.low - apart.low, whole.high - apart.high
    return Estimate(*ends, whole.rank)


def calibrated(
    demands: list[Demand], workload: Workload, figures: Sequence[OwnFigure], costs: Costs
) -> list[Demand]:
    """Scale each kind of unit by measured over modelled, for the row that is most like it."""
    first, *others = demands
    if first.follows != "rate":
        return demands
    chosen = [_best(kind, first, workload, figures, costs) for kind in first.kinds]
    kinds = [_scaled(kind, row, costs) for kind, row in zip(first.kinds, chosen, strict=True)]
    if all(chosen):
        exact = all(row and row.exact for row in chosen)
        answered = (*_ASK_FOR_ANY, *_ASK_FOR_SAME * exact)
        said = costs.derivation
        said.findings[:] = [each for each in said.findings if each.case not in answered]
        said.assumptions[:] = [each for each in said.assumptions if each.code not in answered]
    _point_out_software(first, workload, figures, costs)
    # The row also holds whatever else each unit brings, such as its payload.
    others = [
        replace(demand, kinds=[_scaled(kind, chosen[0], costs) for kind in demand.kinds])
        if demand.follows == "rate"
        else demand
        for demand in others
    ]
    return [replace(first, kinds=kinds), *others]


def _point_out_software(
    demand: Demand, workload: Workload, figures: Sequence[OwnFigure], costs: Costs
) -> None:
    """Warn if the plan puts on cards the key work that the user's server does in software."""
    same_key = [
        figure
        for figure in figures
        if getattr(figure.workload, "key_type", None) == getattr(workload, "key_type", None)
    ]
    in_software = [f.row for f in same_key if any(k.software and not k.requests for k in f.kinds)]
    measured_on_card = any(kind.requests for figure in same_key for kind in figure.kinds)
    by_choice = workload.key_mode == "clear" and any(kind.requests for kind in demand.kinds)
    if in_software and by_choice and not measured_on_card:
        costs.derivation.warn("profile_context.software", row=in_software[-1])


def _best(
    kind: UnitCost, demand: Demand, workload: Workload, figures: Sequence[OwnFigure], costs: Costs
) -> _Match | None:
    """Return the row that is most like one kind of unit."""
    names = workload.unit_options(costs)

    def of_this_kind(figure: OwnFigure) -> bool:
        return [(k.name, k.software) for k in figure.kinds] == [(kind.name, kind.software)]

    def alike(figure: OwnFigure) -> list[bool]:
        # A row of one kind alone measures that kind in any mix.
        free = workload.mix.option if workload.mix and of_this_kind(figure) else None
        same = (n == free or getattr(figure.workload, n) == getattr(workload, n) for n in names)
        # A row that names no device holds for any card.
        modes = {request.mode for request in kind.requests}
        same_cards = not (figure.row.device and modes) or modes == {card_mode(figure.row.device)}
        # The collector names every machine that it knows, so one without a name is another.
        known = bool(figure.row.machine) or not is_collected(figure.row)
        return [known and figure.ratings.same_speed(costs.ratings), same_cards, *same]

    def stretch(figure: OwnFigure) -> tuple[float, ...]:
        """Say how far the model must carry a row: the part that it cannot scale, then the rest."""
        theirs = figure.kinds[0]
        ours_us, theirs_us = (float(np.mean(k.cp_us.value)) for k in (kind, theirs))
        apart_us = float(np.mean(kind.apart_us.value) - np.mean(theirs.apart_us.value))
        return round(abs(apart_us) / ours_us, 1), round(abs(math.log(ours_us / theirs_us)), 2)

    def closeness(figure: OwnFigure) -> tuple[float, ...]:
        has_kind = kind.name in (k.name for k in figure.kinds)
        same = alike(figure)
        nearness = (-far for far in stretch(figure) * (not all(same)))
        return all(same), has_kind, sum(same), *nearness, -servers(figure.row)

    # The speed of RSA in software says nothing of the rest of a handshake, nor the reverse.
    in_software = any(other.software for other in demand.kinds)
    fitting = [
        figure
        for figure in figures
        if of_this_kind(figure) or any(k.software for k in figure.kinds) == in_software
    ]
    # Of equally good rows the last wins, as it is likely to be the newest.
    best = max(reversed(fitting), key=closeness, default=None)
    if best is None:
        return None
    same = alike(best)
    if all(same) and is_collected(best.row):
        _point_out_rivals(
            best.row, [f.row for f in fitting if closeness(f) == closeness(best)], costs
        )
    return _Match(best, all(same[1:]), all(same))


def _point_out_rivals(used: Measurement, equals: Sequence[Measurement], costs: Costs) -> None:
    """Warn if another row fits as well and says otherwise, as one of another library may."""
    for row in equals:
        least_us, most_us = sorted(each.cpu_us or 0.0 for each in (used, row))
        if most_us > _RIVAL_RATIO * least_us:
            costs.derivation.warn("repeats_differ.rivals", used=used, other=row)
            return


def _scaled(kind: UnitCost, chosen: _Match | None, costs: Costs) -> UnitCost:
    if chosen is None or kind.apart_us is kind.cp_us:
        return kind
    (figure, same_options, exact), derivation = chosen, costs.derivation
    row, model_us = figure.row, _scalable_us(kind)
    place = f"{row.source}, {row.section}"
    label = f"Your CP time over the model's, for the options of {row.section}"
    ratio = derivation.step(
        label, figure.ratio(), "", Source(row.source, row.section, row.operation)
    )
    likely = is_collected(row) or 1 / _SUSPECT_RATIO < ratio.value < _SUSPECT_RATIO
    derivation.warn("profile_doubt.ratio", not likely, row=row, ratio=ratio.value)
    derivation.assume(
        f"The CPU time is {'' if exact else 'scaled from '}your own figure ({place})."
    )
    derivation.assume(
        "`zcap collect tls` measures a busy server; one that sleeps between requests can spend up "
        "to twice as much on each.",
        is_collected(row),
    )
    time_us = Estimate.of(model_us.value) * ratio
    if exact:
        time_us = time_us + kind.apart_us.value if np.any(kind.apart_us.value) else time_us
        time_us = time_us.uncertain("laboratory")
    else:
        # What the row does not cover stays as uncertain as it was.
        own_us = figure.modelled_us()
        low = model_us.low / model_us.value * own_us.value / own_us.low
        high = model_us.high / model_us.value * own_us.value / own_us.high
        time_us = time_us.widened(np.minimum(low, 1), np.maximum(high, 1))
        if costs.platform == "linux" and not same_options:
            # The change from the row to this case is the one that z/OS shows.
            change = np.minimum(np.abs(1 - own_us.value / model_us.value), 1)
            ends = (1 + change * (end - 1) for end in assumed_range("other-platform"))
            time_us = time_us.widened(*ends)
        rank = np.where(model_us.rank > own_us.rank, model_us.rank, SCALED)
        time_us = time_us.uncertain("other-machine", rank)
        time_us = time_us + kind.apart_us if np.any(kind.apart_us.value) else time_us
    time_us = as_measured(time_us, (row,), derivation)
    time_us = costs.step(f"CP time by your figure, {kind.name}", time_us)
    bytes_us = np.minimum(kind.cpacf_bytes_us, time_us.value)
    return replace(kind, cp_us=time_us, cpacf_bytes_us=bytes_us)
