"""Choosing the series that answers a question, and its answer with a range and a basis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from zcap._catalog import catalog
from zcap._catalog.figures import assumed_range
from zcap._catalog.linux import linux_series
from zcap._catalog.machines import DEFAULT_MACHINE, Ratings, identify, ratings
from zcap._catalog.measurement import Measurement, Series, doubts, usable
from zcap._catalog.published import citation, decipher_changes, scaling_on_4_cps
from zcap._catalog.select import (
    Filters,
    clean_filters,
    context_of,
    matching,
    preferred_first,
    require,
)
from zcap._errors import InputError, Message, Remark, either
from zcap._messages import warning
from zcap._models.cost import (
    Model,
    basis_of,
    deciphering,
    estimate_us,
    extrapolation,
    fitted,
    measured_lengths,
    scaled,
)
from zcap._models.estimate import ASSUMED, BASES, MEASURED, SCALED
from zcap._models.scaling import byte_cost, host_of, scaling_of
from zcap._operations import card_mode

_NOTES_OF_FLAGS = {
    "derived": "The rates come from one person's hardware counters, not from IBM's timings.",
    "shared-guest": "The rates were measured by a small public project, not by IBM.",
    "other-key-size": "Nobody timed this key size there, so the time is carried from another.",
    "other-library": "The time is that of libgcrypt's point multiplication. Others are faster.",
    "other-platform": "IBM's figure for z/OS stands in for Linux, where it was not measured.",
}


@dataclass(frozen=True)
class Choice:
    """The model that answers for `operation`, and what its user has to be told."""

    operation: str
    model: Model
    others: tuple[Series, ...]
    from_profile: bool
    warnings: tuple[Remark, ...]
    notes: tuple[str, ...] = ()  # why the answer is weaker than a measurement of that very case

    @property
    def stand_in(self) -> str | None:
        """Name the operation that answers, if nothing at all was measured of the one asked."""
        measured = self.model.rows[0].operation
        guessed = measured.lower() != self.operation and basis_of(self.model) == "assumed"
        return measured if guessed else None


@dataclass(frozen=True)
class Answer:
    """One length's figures. `measured_ops_per_sec` is there if that very case was measured."""

    bytes: int | None
    ops_per_sec: float
    ops_per_sec_low: float
    ops_per_sec_high: float
    time_us: float
    time_us_low: float
    time_us_high: float
    mb_per_sec: float | None
    measured_ops_per_sec: float | None
    basis: str
    extrapolates: bool


@dataclass(frozen=True)
class Prediction:
    choice: Choice
    decipher: bool
    answers: tuple[Answer, ...]
    notes: tuple[str, ...]
    warnings: tuple[Remark, ...]

    def records(self) -> list[dict[str, Any]]:
        """Return one flat record for each length."""
        return [{**self._subject(), **asdict(answer)} for answer in self.answers]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": 1,
            **self._subject(),
            "citation": citation(self.choice.model.rows[0].source),
            "predictions": [asdict(answer) for answer in self.answers],
            "model": self.choice.model.to_dict(),
            "other_series": [context_of(series[0]) for series in self.choice.others],
            "notes": list(self.notes),
            "warnings": [asdict(each) for each in self.warnings],
        }

    def _subject(self) -> dict[str, Any]:
        row = self.choice.model._subject
        return {
            "operation": self.choice.operation,
            **context_of(row),
            "decipher": self.decipher,
            "stand_in": self.choice.stand_in,
            "from_profile": self.choice.from_profile,
            "source": row.source,
            "section": None if self.choice.from_profile else row.section,
        }


def choose(operation: str, filters: Filters, profile: Sequence[Measurement] | None) -> Choice:
    """Take a series from the profile if it has one that matches, and else from the catalog."""
    name = str(operation).strip().lower()
    wanted = clean_filters(filters)
    own = matching(profile or (), {"operation": name, **wanted})
    here = None if own or "machine" not in wanted else _processors(wanted["machine"])
    if here:
        if identify(wanted.pop("machine")).linux_only:
            wanted.setdefault("platform", "linux")
        own = [
            row for row in matching(profile or (), {"operation": name, **wanted}) if host_of(row)
        ]
    real = usable(own)
    if own and all("emulated" in row.flags for row in own):
        raise InputError(
            f"The profile's {name} rows were measured under emulation, which says nothing of real "
            "hardware; measure on IBM Z, or leave the profile out."
        )
    warnings = []
    if real:
        series, *others = preferred_first(real)
        if floors := [row for row in series if "floor" in row.flags]:
            warnings.append(warning("floor", names=[name], rows=floors))
        warnings += [warning("profile_doubt", doubt=doubt) for doubt in doubts(series)]
    else:
        series, *others = _published(name, wanted, here, usable(profile or ()))
        here = here or ratings(str(series[0].machine))
        if profile is not None:
            named = (f"{key} {value}" for key, value in clean_filters(filters).items())
            warnings.append(warning("profile_unused.asked", asked=[name, *named]))
    model = scaled(fitted(series), scaling_of(series, name, here) if here else None)
    warnings += stand_in_warning(model)
    notes = tuple(standing(model, here)) if here else ()
    return Choice(name, model, tuple(others), bool(real), tuple(warnings), notes)


def _processors(name: object) -> Ratings:
    try:
        named = identify(name)
    except InputError as error:
        raise InputError(f"machine: {error}") from None
    here = ratings(named.machine, named.capacity)
    if not here.machine.rated:
        raise InputError(f"machine: {named.machine} has no operation rates; use a later one.")
    return here


def _published(
    name: str, wanted: Filters, here: Ratings | None, profile: Sequence[Measurement]
) -> list[Series]:
    """Return the series that pass the filters, the one that answers first."""
    machine = (here or ratings(DEFAULT_MACHINE)).machine
    own, borrowed = catalog.measured_on(name, machine.generation), catalog.borrowed(name, machine)
    elsewhere = [series for series in catalog.on_any_machine(name) if series not in own + borrowed]
    on_linux = wanted.get("platform") == "linux"
    if on_linux or wanted.get("device") == catalog.SOFTWARE:
        own = own + linux_series(name, here and here.machine)
    if here and elsewhere and not own + borrowed:
        where = either(dict.fromkeys(series[0].machine for series in elsewhere), "and")
        raise InputError(f"{name} has no figure for {machine.name}; it was measured on {where}.")
    known = list(dict.fromkeys(own + borrowed + elsewhere * (not here)))
    stand_ins = _for_linux(known) if on_linux else []
    rows = [row for series in known + stand_ins for row in series]
    if not rows:  # for an error that offers every name
        every = (row for n in catalog.operation_names() for row in catalog.on_any_machine(n)[0])
        rows = [*every, *profile]
    asked = [
        replace(row, operation=name) if (row.operation == catalog.STAND_INS.get(name)) else row
        for row in rows
    ]
    kept = set(map(id, require(asked, {"operation": name, **wanted})))
    found = preferred_first(
        row for row, probe in zip(rows, asked, strict=True) if id(probe) in kept
    )

    def rank(series: Series) -> tuple[bool, int, bool, bool]:
        place = catalog.PLACES.index(catalog.place_of(series[0]))
        return series in elsewhere and not on_linux, place, series in stand_ins, series not in own

    first = min(found, key=rank)
    return sorted(found, key=lambda series: (series is not first, series in elsewhere))


def _for_linux(known: Sequence[Series]) -> list[Series]:
    """Return z/OS's rows of CPACF as they stand in under Linux: the bare instruction's, if any."""
    on_zos = [s for s in known if (s[0].platform, s[0].device) == ("zos", catalog.CPACF)]
    bare = [series for series in on_zos if series[0].interface == "native"]
    changes: dict[str, Any] = {"platform": "linux", "flags": frozenset({"other-platform"})}
    changes |= {} if bare else {"interface": None}
    return [tuple(replace(row, **changes) for row in series) for series in bare or on_zos]


def stand_in_warning(model: Model) -> list[Remark]:
    """Return a warning if another operation's rate is all that the model has."""
    name, other = model.operation, model.rows[0].operation
    if other != name and model._scaling and model._scaling.per_byte.rank == ASSUMED:
        return [warning("stand_in", operation=name, other=other)]
    return []


def standing(model: Model, here: Ratings) -> Iterator[str]:
    """Say why a published answer is weaker than a measurement of that very case."""
    row, name = model.rows[0], model.operation
    yield from (note for flag, note in _NOTES_OF_FLAGS.items() if flag in row.flags)
    if model._scaling and not stand_in_warning(model):
        cost = byte_cost(name, here) if row.device == catalog.CPACF and row.bytes else None
        own = cost and cost.source.key != row.source
        per_byte = (
            f", with the cost per byte from {citation(cost.source.key)}" if cost and own else ""
        )
        yield (
            f"{name} on {here.machine.name} is scaled from {row.operation} on {row.machine}"
            f"{per_byte}."
        )


def predict(choice: Choice, lengths: Sequence[int] | None, decipher: bool) -> Prediction:
    """Answer for each length; with none, for each length that was measured."""
    model = deciphered(choice) if decipher else choice.model
    asked: Sequence[int | None] = lengths or measured_lengths(model) or [None]
    answers = tuple(_answer(model, length) for length in asked)
    warnings = list(choice.warnings)
    if any(answer.extrapolates for answer in answers):
        warnings.append(extrapolation(model))
    notes = (*choice.notes, *_notes(choice, answers, model._decipher))
    return Prediction(choice, decipher, answers, notes, tuple(warnings))


def deciphered(choice: Choice) -> Model:
    """Return the model of deciphering, where IBM published how that differs."""
    row = choice.model.rows[0]
    published = row.device == "cpacf" and not choice.from_profile
    changes = decipher_changes(row.operation, row.interface, row.key_mode) if published else {}
    if not changes:
        where = "your profile" if choice.from_profile else f"{row.device}, {row.interface}"
        raise InputError(
            Message(
                "$decipher has figures only for IBM's AES and TDES rows on CPACF, not for {} from "
                "{}; leave it out.",
                choice.operation,
                where,
            )
        )
    return deciphering(choice.model, changes)


def _answer(model: Model, length: int | None) -> Answer:
    time = estimate_us(model, length)
    time_us, low_us, high_us = float(time.value), float(time.low), float(time.high)
    if time_us <= 0:
        raise InputError(f"{model.operation} has no setup cost to give at 0 bytes; use 1 or more.")
    # However well the model fits, the measurements have a spread of their own.
    least, most = assumed_range("laboratory")
    low_us, high_us = min(low_us, time_us * least), max(high_us, time_us * most)
    rates = [row.ops_per_sec for row in model.rows if row.bytes == length]
    rank = max(int(time.rank), MEASURED if rates else SCALED)
    return Answer(
        bytes=length,
        ops_per_sec=1e6 / time_us,
        ops_per_sec_low=1e6 / high_us,
        ops_per_sec_high=1e6 / low_us,
        time_us=time_us,
        time_us_low=low_us,
        time_us_high=high_us,
        mb_per_sec=None if length is None else length / time_us,
        measured_ops_per_sec=sum(rates) / len(rates) if rank == MEASURED else None,
        basis=BASES[rank],
        extrapolates=model.extrapolates(length),
    )


def _notes(
    choice: Choice, answers: Sequence[Answer], changes: Mapping[int, float]
) -> tuple[str, ...]:
    row = choice.model.rows[0]
    notes = []
    if changes:
        steps = [f"{change:+.0%} at {length:,} bytes" for length, change in changes.items()]
        notes.append(f"Deciphering changes the model's rate by {either(steps, 'and')}.")
    lengths = {None, *measured_lengths(choice.model)}
    if any(a.bytes not in lengths and not a.extrapolates for a in answers) and not changes:
        notes.append("Scaled: that length lies between two that were measured.")
    if row.jobs == 1 and card_mode(row.device):
        notes.append("One job shows the delay of a request. A card's capacity takes more jobs.")
    if (row.jobs or 1) > 1:
        notes.append(f"The rate is that of all {row.jobs} jobs, and the time is its inverse.")
    factors = [f"{factor:g}" for factor in scaling_on_4_cps(row.interface).values()]
    if factors and row.device == "cpacf" and row.bytes is not None and not choice.from_profile:
        span = factors[0] if len(set(factors)) == 1 else "{} (short data) to {}".format(*factors)
        notes.append(f"This is one CP, kept busy. Four CPs did {span} times as much.")
    return tuple(notes)
