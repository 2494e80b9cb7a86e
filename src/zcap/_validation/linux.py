"""The public Linux measurements that were not fitted."""

from collections.abc import Iterator

from zcap._catalog.linux import TABLE, ops_per_sec
from zcap._files import data_rows
from zcap._models.estimate import US_PER_S
from zcap._models.prediction import choose, predict
from zcap._units import format_bytes
from zcap._validation.check import Check

_SHARED_GUEST_PCT = 25.0
_CRYPTSETUP_BYTES = 65536  # the benchmark's block


def checks() -> Iterator[Check]:
    """Compare each row with `zcap predict`. Most time another library, so none has to be met."""
    for row in data_rows(TABLE):
        if row["use"] != "check":
            continue
        length = int(row["bytes"] or _CRYPTSETUP_BYTES) if row["unit"] == "MiB/s" else None
        decipher = "decipher" in row["note"]
        wanted = {"machine": row["machine"], "platform": "linux", "device": row["device"]}
        choices = [choose(name, wanted, None) for name in row["counts_as"].split()]
        lengths = [length] if length else None
        model_us = sum(predict(each, lengths, decipher).answers[0].time_us for each in choices)
        library = "Python" if "Python" in row["library"] else row["library"].split()[0]
        parts = [row["machine"], library, row["operation"].removesuffix("-benchmark")]
        parts += [format_bytes(int(row["bytes"]))] if row["bytes"] else []
        parts += ["dec."] * decipher + ["sw"] * (row["device"] == "software")
        published_us = US_PER_S / ops_per_sec(row, length)
        yield Check(
            " ".join(parts),
            published_us,
            model_us,
            "us",
            "independent",
            _SHARED_GUEST_PCT,
            row["source"],
            required=False,
        )
