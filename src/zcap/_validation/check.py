"""One comparison, and the planner as the checks call it."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from zcap._api.planning import plan
from zcap._catalog.figures import Row
from zcap._results.plan import Plan

Role = Literal["calibration", "independent"]


@dataclass(frozen=True)
class Check:
    """A published figure and the model's.

    A calibration point shaped the model, so agreeing with it shows only that the sums are right.
    The error of a percentage is in points, and that of any other figure in percent.
    """

    name: str
    published: float
    model: float
    unit: str
    role: Role
    tolerance: float
    source: str
    required: bool = True  # False: the model is known not to cover this, so a miss is only shown
    bound: Literal["near", "at most", "above"] = "near"

    @property
    def error(self) -> float:
        if self.unit == "%":
            return self.model - self.published
        return 100 * (self.model / self.published - 1)

    @property
    def status(self) -> str:
        met = {
            "near": abs(self.error) <= self.tolerance,
            "at most": self.model <= self.published,
            "above": self.model > self.published,
        }[self.bound]
        return "ok" if met else "FAIL" if self.required else "miss"

    def to_dict(self) -> dict[str, Any]:
        error_unit = "points" if self.unit == "%" else "%"
        return {
            **asdict(self),
            "error": self.error,
            "error_unit": error_unit,
            "status": self.status,
        }


def planned(workload: str, **options: Any) -> Plan:
    """Plan as a user would. A rate of 1 does where only `max_rate` or a unit's cost counts."""
    return plan(workload, **{"rate": 1, **options})


def known(figure: float | None) -> float:
    assert figure is not None  # every check asks for a figure that applies to its plan
    return figure


def cp_us(workload: str, **options: Any) -> float:
    return known(planned(workload, **options).cp.us_per_unit)


def max_rate(workload: str, **options: Any) -> float:
    return known(planned(workload, **options).max_rate)


def change_pct(new: float, old: float) -> float:
    return 100 * (new / old - 1)


def cited(row: Row) -> str:
    return f"{row['source']}, {row.get('section') or 'page ' + row['page']}"
