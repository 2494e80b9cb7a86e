"""What stands behind a plan: its named sums, its assumptions and its warnings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from zcap._findings import Finding
from zcap._models.estimate import Estimate, Numbers

Deferred = str | Callable[[], str]  # a sentence that quotes figures cannot be made of arrays


class Source(NamedTuple):
    """Where a figure stands."""

    key: str  # of data/sources.csv, or a citation or a user's file in full
    section: str
    row: str = ""


class Step(NamedTuple):
    label: str
    figure: Estimate
    unit: str
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Assumption:
    """An assumption, which holds `when` says so. That is an array in a sweep."""

    code: str
    message: Deferred
    when: Numbers = True

    def text(self) -> str:
        return self.message if isinstance(self.message, str) else self.message()

    def __reduce__(self) -> tuple[Any, ...]:
        return Assumption, (self.code, self.text() if self.when else "", self.when)


@dataclass
class Derivation:
    steps: dict[str, Step] = field(default_factory=dict)  # by label, in order
    assumptions: list[Assumption] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def step(self, label: str, figure: Estimate, unit: str, *sources: Source) -> Estimate:
        """Record a sum, and return its result for later sums to quote as one number."""
        self.steps.setdefault(label, Step(label, figure, unit, sources))
        return figure.result()

    def assume(self, sentence: Deferred, when: Numbers = True, code: str = "assumed") -> None:
        """Record an assumption. One that could change the order has a `code` of its own."""
        self.assumptions.append(Assumption(code, sentence, when))

    def warn(self, case: str, when: Numbers = True, /, **figures: Any) -> None:
        self.findings.append(Finding(case, figures, when=when))

    def include(self, other: "Derivation") -> None:
        for label, step in other.steps.items():
            self.steps.setdefault(label, step)
        self.assumptions += other.assumptions
        self.findings += other.findings

    @property
    def sources(self) -> list[Source]:
        return [source for step in self.steps.values() for source in step.sources]
