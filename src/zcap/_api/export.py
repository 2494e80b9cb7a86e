"""Every fitted model, and the cost of each usual workload, as flat records, for `zcap export`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from zcap._catalog import catalog
from zcap._catalog.machines import DEFAULT_MACHINE, ratings
from zcap._catalog.measurement import HOST_KEYS, SERIES_FIELDS, Measurement, doubts, usable
from zcap._catalog.published import citation
from zcap._catalog.select import preferred_first
from zcap._errors import InputError, suggest
from zcap._models.cost import (
    Model,
    basis_of,
    fitted,
    held_out_errors,
    measured_lengths,
    parameters_of,
    scaled,
    worst_error,
)
from zcap._models.prediction import stand_in_warning, standing
from zcap._models.scaling import scaling_of
from zcap._results.unit_costs import capacity_rows, unit_rows
from zcap._workloads.mq_figures import RECORD_BYTES

if TYPE_CHECKING:
    import pandas as pd

FORMULA = (
    "setup_us + bytes*ns_per_byte/1000 + IF(knee_bytes>0, "
    "MAX(0, bytes-knee_bytes)*extra_ns_per_byte/1000 "
    "+ ROUNDUP(MAX(0, bytes-knee_bytes)/knee_bytes, 0)*chunk_us, 0)"
)
# Each other name is a whole column. Where no row fits, the division makes it an error.
_ROW = "(name=unit_name)*(machine=machine_name)*(min_bytes<bytes+1)*(max_bytes>=bytes)"
WORKLOAD_FORMULA = (
    f"rate*SUMPRODUCT({_ROW}*(cp_us + ROUNDUP((bytes+header_bytes)/{RECORD_BYTES}, 0)*record_us "
    f"+ bytes*ns_per_byte/1000))/SUMPRODUCT({_ROW})/1000000"
)
TABLES = ("models", "workloads", "capacity")


@dataclass(frozen=True, repr=False)
class Export:
    """The models in the order of their operations' names, and the tables beside them."""

    models: list[dict[str, Any]]
    notes: list[str]  # what was left out
    profile: tuple[Measurement, ...] = ()

    @cached_property
    def workloads(self) -> list[dict[str, Any]]:
        rows, refused = unit_rows(self.profile)
        self.notes.extend(refused)
        return rows

    @cached_property
    def capacity(self) -> list[dict[str, Any]]:
        return capacity_rows()

    def __repr__(self) -> str:
        return f"<Export: to_frame() takes {', '.join(TABLES)}>"

    def to_frame(self, table: str = "models") -> "pd.DataFrame":
        """Return one table: models, workloads or capacity."""
        import pandas as pd

        return pd.DataFrame(getattr(self, table_named(table)))

    def to_dict(self) -> dict[str, Any]:
        """Return what `zcap export --format json` prints."""
        return {
            "format_version": 1,
            "time_us_formula": FORMULA,
            "models": self.models,
            "busy_formula": WORKLOAD_FORMULA,
            "workloads": self.workloads,
            "capacity": self.capacity,
        }


def table_named(name: str) -> str:
    if (chosen := str(name).lower()) not in TABLES:
        raise InputError(f"The table {name} is unknown; {suggest(chosen, TABLES)}")
    return chosen


def export(*, profile: Any = None, encoding: str | None = None) -> Export:
    """Return the cost models as flat tables, as in `export().to_frame("workloads")`.

    `profile` is a file or a fit of your own measurements, which then come first.
    """
    own, notes = ((), []) if profile is None else _own_rows(profile, encoding)
    records = []
    for name in sorted({*catalog.operation_names(), *(row.operation.lower() for row in own)}):
        mine = preferred_first(row for row in own if row.operation.lower() == name)
        models = [*map(fitted, mine), *_published(name)]
        records += [_record(model, n + 1, n < len(mine)) for n, model in enumerate(models)]
    return Export(records, notes, own)


def _published(name: str) -> list[Model]:
    """Return an operation's models, those of the default machine first."""
    here = ratings(DEFAULT_MACHINE)
    found = dict.fromkeys([*catalog.borrowed(name, here.machine), *catalog.on_any_machine(name)])
    models = [
        scaled(
            fitted(series), None if series[0].operation == name else scaling_of(series, name, here)
        )
        for series in preferred_first(row for series in found for row in series)
    ]
    models.sort(key=lambda model: model.rows[0].machine != DEFAULT_MACHINE)
    return [model for model in models if basis_of(model) != "assumed"]


def _own_rows(profile: Any, encoding: str | None) -> tuple[tuple[Measurement, ...], list[str]]:
    from zcap._api.profiles import load_profile

    rows = load_profile(profile, encoding)
    why = "flagged emulated or swamped, and say nothing of the hardware"
    if not (kept := usable(rows)):
        raise InputError(
            f"All rows of the profile are {why}; measure again on IBM Z, or leave it out."
        )
    left_out = len(rows) - len(kept)
    return kept, [f"Left out {left_out:,} of the profile's rows: they are {why}."] * bool(left_out)


def _record(model: Model, preference: int, from_profile: bool) -> dict[str, Any]:
    first = model._subject
    curve, lengths = model._curve, measured_lengths(model)
    return {
        "operation": first.operation,
        "preference": preference,
        **{name: getattr(first, name) for name in SERIES_FIELDS[1:]},
        "form": curve.form if len(lengths) > 1 else "constant",
        **parameters_of(model),
        # A constant model's whole time stands here, so that one formula serves every form.
        "setup_us": curve.setup_us,
        "min_bytes": min(lengths, default=None),
        "max_bytes": max(lengths, default=None),
        "measured_bytes": "; ".join(map(str, lengths)) or None,
        "worst_error": worst_error(model),
        "leave_one_out_error": max(held_out_errors(model).values(), default=None),
        "from_profile": from_profile,
        "note": _note(model),
        "source": first.source,
        "section": first.section,
        "citation": citation(first.source),
        "basis": basis_of(model),
    }


def _note(model: Model) -> str | None:
    series, extra = model.rows, model.rows[0].extra
    parts = [extra.get("note"), *(f"{name} {extra[name]}" for name in HOST_KEYS if extra.get(name))]
    parts += doubts(series)
    if model._scaling:
        parts += standing(model, ratings(DEFAULT_MACHINE))
        parts += [remark.message for remark in stand_in_warning(model)]
    if any("floor" in row.flags for row in series):
        parts.append("the rate is a floor: the hardware may do more")
    return "; ".join(filter(None, parts)) or None
