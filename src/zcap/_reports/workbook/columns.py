"""The columns of the exported tables, each with its style and its meaning."""

from typing import TypeAlias

from zcap._reports.workbook.sheet import DECIMAL, LEFT, PERCENT, WHOLE, Style
from zcap._results.unit_costs import ENDS, MODES, TERMS, TIMERS

Columns: TypeAlias = dict[str, tuple[Style, str]]

TEXT: Style = {**LEFT, "indent": 1}
_TERM: Style = {"num_format": "#,##0.0000"}

MODELS: Columns = {
    "operation": (LEFT, "The name that zcap catalog and zcap predict use."),
    "preference": (WHOLE, "1 is the series that zcap predict takes; yours come first."),
    "machine": (TEXT, "Where it was measured, as are the next six. Empty: not stated."),
    "platform": (TEXT, "zos or linux."),
    "device": (TEXT, "cpacf and software are on the CP; cex7a, cex7c and cex7p are cards."),
    "interface": (TEXT, "native is the bare instruction."),
    "key_mode": (TEXT, "clear, protected or secure."),
    "jobs": (WHOLE, "Concurrent callers. The time is the inverse of their total rate."),
    "cards": (WHOLE, "The cards that shared the work."),
    "form": (TEXT, "constant, line, second-slope or chunks."),
    "setup_us": (_TERM, "Fixed microseconds. For a constant model, the whole time."),
    "ns_per_byte": (_TERM, "Nanoseconds for each byte."),
    "knee_bytes": (WHOLE, "The length past which one of the next two applies."),
    "extra_ns_per_byte": (_TERM, "Further nanoseconds for each byte past the knee."),
    "chunk_us": (_TERM, "Microseconds for each piece of knee_bytes after the first."),
    "min_bytes": (WHOLE, "The shortest measured length. Empty: length does not apply."),
    "max_bytes": (WHOLE, "The longest. A constant model holds at that one length only."),
    "measured_bytes": (TEXT, "Every measured length."),
    "worst_error": (PERCENT, "The fit's largest miss of a measured rate."),
    "leave_one_out_error": (PERCENT, "Its largest miss of a length left out of the fit."),
    "from_profile": (TEXT, "Whether the measurements are your own."),
    "note": (TEXT, "The source's remark, or the host that you measured."),
    "source": (TEXT, "The publication's key, or your file."),
    "section": (TEXT, "The publication's section, or the file's first row."),
    "citation": (TEXT, "The source in full."),
    "measured_on": (TEXT, "The context in words, for the calculator."),
    "busy_at_full_rate": (WHOLE, "How many of busy_unit the measured rate kept busy."),
    "busy_unit": (TEXT, "CPs, cards, or jobs for one job on a card, which it does not fill."),
    "basis": (TEXT, "At a measured length: measured, or scaled if derived; see note."),
}

WORKLOADS: Columns = {
    "name": (LEFT, "The unit of work. With the next three, it identifies a row."),
    "machine": (TEXT, "Times are for its processors at full speed."),
    "min_bytes": (WHOLE, "The shortest send or message of this row. 0: length does not apply."),
    "max_bytes": (WHOLE, "The longest."),
    "workload": (TEXT, "As for zcap plan --workload."),
    "unit": (TEXT, "What a rate counts. A connection includes its first 2 KB of data."),
    "engine": (TEXT, "cp, or ifl for Linux."),
    "cp_us": (_TERM, "Fixed microseconds of a processor for each unit."),
    "record_us": (_TERM, "Microseconds for each TLS record, which holds 16,384 bytes."),
    "ns_per_byte": (_TERM, "Nanoseconds for each byte."),
    "header_bytes": (WHOLE, "What MQ puts before a message, which counts towards the records."),
    **{
        f"{mode}_us": (_TERM, f"A unit's share of one {mode}, in microseconds of its second.")
        for mode in MODES
    },
    "coprocessor_standing_load": (DECIMAL, "Coprocessors busy at any rate. Above 0, order one."),
    "pci_per_cp": (DECIMAL, "The capacity of one busy processor, to compare with a model's pci."),
    "basis": (TEXT, "measured, scaled or assumed: the weakest of the row's figures."),
    **{
        f"{name}_{end}": (_TERM, f"In place of {name}, for the {word} of the range.")
        for name in (*TERMS, *(f"{mode}_us" for mode in MODES))
        for end, word in (("low", "bottom"), ("high", "top"))
    },
    **{
        f"resumed_us{end}": (_TERM, f"In place of cp_us{end}, if the connection resumes: no card.")
        for end in ENDS
    },
    "resumed_basis": (TEXT, "The basis of those. Empty: the unit is no connection."),
    **{
        column: (_TERM, f"A unit's time on an accelerator, on RMF's timer {timer}.")
        for timer, column in TIMERS.items()
    },
    "worst_error": (
        {"num_format": "0.00%"},
        "The most by which the row's time misses zcap plan's.",
    ),
    "from_profile": (TEXT, "Whether it rests on your own measurements."),
    "options": (TEXT, "Those of the same work in zcap plan."),
    "sources": (TEXT, "The keys of the publications, or your file."),
}

CAPACITY: Columns = {
    "machine": (LEFT, "As on the Workloads sheet."),
    "capacity": (TEXT, "The speed of the CPs."),
    "cps": (WHOLE, "How many CPs the model has."),
    "model": (TEXT, "Its type and model."),
    "pci": (WHOLE, "Its capacity, as IBM's LSPR processor capacity index."),
    "msu": (WHOLE, "Its rating for software prices, in millions of service units an hour."),
}
