"""What the sizing formulas take, and the sheets on which they add up load over time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zcap._models.estimate import US_PER_S
from zcap._reports.workbook import formula as f
from zcap._reports.workbook.formula import Formula
from zcap._reports.workbook.sheet import DECIMAL, WHOLE, Book, Sheet, Style, Table, span
from zcap._words import NOUNS, plural

Varying = Sequence[Formula]  # one for each interval, or one for all
Figures = dict[str, Formula]  # by the name of the result, without its out_
Share = Callable[[Formula, Formula], Formula]

ENDS = {"": "", "_low": ", low", "_high": ", high"}  # of names, and of labels
NONE, NO_MODEL = "-", "no model"
NOTHING, STEADY = (f.of(0),), (f.of(1),)
UNLIMITED = f.of(1e8)  # as many tasks as make no difference


@dataclass(frozen=True)
class Work:
    """Units that arrive at one rate."""

    label: Any
    per_sec: Formula  # at its peak
    times_us: Mapping[str, Sequence[Any]]  # of one processor or card, for each of ENDS
    timers_us: Mapping[str, Any]  # on an accelerator, by RMF's timer
    rank: Any  # of its basis
    shape: Varying = STEADY
    tasks: Formula = UNLIMITED
    reach: Formula = UNLIMITED  # how many times its rate those tasks allow


@dataclass(frozen=True)
class Sizes:
    """The rows of a table of ratings from which one kind of processor is picked, in any order."""

    columns: Mapping[str, Formula]  # cps and pci, and where they are rated msu and model
    own: Formula  # 1 in the rows at its speed
    no_slower: Formula
    pci_each: Formula
    apply: Callable[[Share], Formula]  # to each row's PCI and its MSU, or else its count

    def place(self, count: Formula) -> Formula:
        return f.place_of(self.own * self.columns["cps"].equals(count), self.columns["cps"])


@dataclass(frozen=True)
class Machine:
    work: Sequence[Work]
    options: Mapping[str, Formula]  # the targets, spares and card rule
    sizes: Mapping[str, Sizes]
    given: Mapping[str, Formula]  # counts. A processor's is 0 where it is not known
    today: Mapping[str, Varying]  # see OpenMachine.today; processors in MSU or IFLs
    has_rmf: Formula
    floors: Mapping[str, Formula] = field(default_factory=dict)
    share_before: Formula | None = None  # of its CPs, if not that of today's MSU on those given
    least_rank: int = 0


class Sums(Sheet):
    """One machine's working. What varies over time becomes a column of the sheet of its day."""

    def __init__(self, book: Book, suffix: str = "", times: Sequence[str] = ()) -> None:
        super().__init__(book, f"Sums{suffix}", [48, *[13] * 8], working=True)
        self.title("Each step to the results")
        self.text("Grey cells are fixed. The rest follow the first sheet. us are microseconds.")
        self.curves: dict[str, dict[str, Varying]] = {}  # to chart, by title and label
        if times:
            day = Sheet(book, f"Day{suffix}", [18, *[13] * 8], working=True)
            day.title("The busiest day, and then each other time that can be a peak")
            self.day = Table(day, "From", times)

    def over_time(self, title: str, figure: Callable[..., Formula], *terms: Varying) -> Varying:
        count = max(map(len, terms))
        rows = [figure(*(term[n % len(term)] for term in terms)) for n in range(count)]
        return self.day.add(title, rows) if count > 1 else [self.line(title, rows[0])]

    def fixed(self, title: str, values: Any) -> Varying:
        if np.ndim(values):
            return self.day.add_fixed(title, values)
        return [f.of(values) if values in (0, 1) else self.constant(title, values)]

    def write_work(self, work: Sequence[Work]) -> None:
        self.heading("Each kind of work, at its peak")
        table = Table(self, "Work", [each.label for each in work])

        def column(title: str, values: Sequence[Any], style: Style = DECIMAL) -> Formula:
            return span(table.add(title, values, style))

        self.work, self.rates = work, column("A second", [each.per_sec for each in work])
        self.shapes = list({id(each.shape): each.shape for each in work}.values())
        places = {id(shape): n for n, shape in enumerate(self.shapes, start=1)}
        self.series = column("Series", [places[id(each.shape)] for each in work], WHOLE)
        self.ranks = column("Measured 0, scaled 1, assumed 2", [x.rank for x in work], WHOLE)
        self.tasks = column("Tasks", [each.tasks for each in work], WHOLE)
        self.reach = column("Times the rate that they allow", [each.reach for each in work])
        self.times_us = {
            name + end: column(
                f"us of one {NOUNS[name]}{words}", [x.times_us.get(name, [0] * 3)[n] for x in work]
            )
            for name in dict.fromkeys(name for each in work for name in each.times_us)
            for n, (end, words) in enumerate(ENDS.items())
        }
        self.timers_us = {
            name: column(f"us on RMF's timer {name}", [x.timers_us.get(name, 0) for x in work])
            for name in dict.fromkeys(name for each in work for name in each.timers_us)
        }
        self.table = table

    def added_up(self, title: str, times_us: Formula | None) -> Varying:
        """Return the sum of each rate times its time, interval by interval."""
        if times_us is None:
            return NOTHING
        if len(self.shapes) == 1 == len(self.shapes[0]):
            return [self.line(title, f.sumproduct(self.rates * times_us) / US_PER_S)]
        peaks = [
            self.line(
                f"{title}, by series {n} at its peak",
                f.sumproduct(self.series.equals(n) * self.rates * times_us) / US_PER_S,
            )
            for n in range(1, len(self.shapes) + 1)
        ]
        return self.over_time(
            title, lambda *shares: f.plus(map(Formula.__mul__, peaks, shares)), *self.shapes
        )

    def busy(self, resource: str) -> dict[str, Varying]:
        """Return how many processors or cards the work keeps busy, for each of ENDS."""
        title = f"{plural(resource)} that the work keeps busy"
        return {
            end: self.added_up(title + words, self.times_us.get(resource + end))
            for end, words in ENDS.items()
        }


def whole_of(figure: Varying) -> Formula:
    """Refer to all the intervals at once."""
    return span(figure) if len(figure) > 1 else figure[0]  # type: ignore[arg-type]


def peak(figure: Callable[..., Formula], *terms: Varying) -> Formula:
    """Return the highest that a figure of some terms is in any interval."""
    found = figure(*map(whole_of, terms))
    return f.highest(found) if max(map(len, terms)) > 1 else found


def top(figure: Varying) -> Formula:
    return f.max_(whole_of(figure))
