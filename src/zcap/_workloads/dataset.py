"""z/OS data set encryption: AES-XTS with a protected key, on the CP."""

from typing import Annotated, Self

from zcap._catalog.machines import ratings
from zcap._files import data_rows
from zcap._models.derivation import Source
from zcap._models.estimate import SCALED, Estimate, Numbers
from zcap._models.scaling import byte_cost
from zcap._workloads.costs import Costs, remembered
from zcap._workloads.demand import NOTHING, Demand, UnitCost
from zcap._workloads.options import DATA_RATE, UNSETTLED, Option, refuse
from zcap._workloads.routing import Routing
from zcap._workloads.workload import Workload

_MEGABYTE = 10**6
_BLOCK_BYTES = 4096  # encrypted one at a time, as a page or a control interval is
_MEASURED_ON = "z14"
_COPIES = 2  # the measured system wrote each megabyte to two archives
_KEYS_PER_SEC = 1.0  # far more than most sites open, and still next to no load


class Dataset(Workload):
    name = "dataset"
    unit = "megabyte"

    bytes_per_sec: Annotated[
        Numbers,
        Option(
            DATA_RATE,
            "Bytes read and written in encrypted data sets: 500MB/s or 20TB/8h.",
            "RATE",
            vector=True,
            of_unit=False,
        ),
    ] = UNSETTLED

    def title(self) -> str:
        return "encrypted data set MB"

    def at_rate(self, per_sec: str) -> str:
        return f"{per_sec} MB/s of encrypted data sets"

    def caveat(self) -> str:
        return "The plan counts only what encryption adds to the I/O, from IBM's one published run."

    def settled(self, costs: Costs) -> Self:
        key_mode = self.key_mode or ("clear" if self.card_mode == "none" else "secure")
        refuse(
            (
                self.rate is not None or self.bytes_per_sec is None,
                "bytes_per_sec" if self.rate is None else "rate",
                "$workload dataset takes $bytes_per_sec in place of $rate; give one like 20TB/8h.",
            ),
            (
                self.platform != "zos",
                "platform",
                "Data set encryption is part of z/OS; for Linux, use $workload operation with "
                "$operation aes-256-xts.",
            ),
            (self.engine == "ziip", "engine", "$engine ziip has no data set figure; use cp."),
            (
                key_mode == "protected",
                "key_mode",
                "$key_mode says how the keys are stored: secure or clear. Both are used as "
                "protected keys.",
            ),
            (
                key_mode == "secure" and self.card_mode not in ("auto", "coprocessor"),
                "card_mode",
                f"$card_mode {self.card_mode} cannot turn a secure key into a protected one; use "
                "coprocessor, or $key_mode clear.",
            ),
        )
        return self.changed(key_mode=key_mode)

    def in_storm(self, rate: float | None) -> Self | None:
        return None if rate is None else self.changed(bytes_per_sec=rate * _MEGABYTE)

    def demands(self, costs: Costs, routing: Routing) -> list[Demand]:
        costs.derivation.assume(
            f"Data sets use AES-256-XTS with {self.key_mode} keys, and a MB is a million bytes."
        )
        megabyte = _megabyte(costs)
        demands = [Demand("encryption", self.unit, self.bytes_per_sec / _MEGABYTE, [megabyte])]
        if self.key_mode == "secure":
            costs.derivation.assume(
                "A coprocessor turns each secure key into a protected one when a data set is "
                "opened. That is next to no load, taken as one key import a second."
            )
            # Only the card's being there matters, so doubts about its rate need no warning.
            apart = Costs(costs.ratings, costs.platform)
            request = apart.card_request("key-import", "coprocessor", key_mode="secure")
            costs.derivation.steps |= apart.derivation.steps
            key = UnitCost("key", 1.0, NOTHING, [request])
            demands.append(Demand("keys", "key", _KEYS_PER_SEC, [key], follows=None))
        return demands


@remembered
def _megabyte(costs: Costs) -> UnitCost:
    """Return the CP time of one copy. Its range runs from the bare instruction to both copies."""
    rows = [row for row in data_rows("dataset-encryption.csv") if row["machine"] == _MEASURED_ON]
    # With small messages the log, not the archive, set the pace.
    added_us = [float(row["value"]) for row in rows if not row["conditions"].startswith("small")]
    source = Source(rows[0]["source"], f"page {rows[0]['section'][1:]}", rows[0]["measured"])
    copy_us = Estimate.of(sum(added_us) / len(added_us)) / _COPIES
    label = f"{_MEASURED_ON} CP time for each MB (for each MB logged / {_COPIES} archives)"
    copy_us = costs.step(label, copy_us.covering(max(added_us)).at_best(SCALED), source)

    def bare_us(where: Costs) -> Estimate:
        block_us = where.cp_us("aes-256-xts", _BLOCK_BYTES, key_mode="protected")
        return block_us.exact() * (_MEGABYTE / _BLOCK_BYTES)

    there_us = bare_us(Costs(ratings(_MEASURED_ON), costs.platform)).value
    software_us = costs.from_machine((copy_us - there_us).covering(0), _MEASURED_ON)
    here_us = bare_us(costs.without(lambda row: True))
    time_us = costs.step("CP time for each MB (software + the bare cipher)", software_us + here_us)
    cipher = byte_cost("aes-256-xts", costs.ratings)
    bytes_us = cipher.ns_per_byte * _MEGABYTE / 1000 if cipher else 0.0
    return UnitCost("megabyte", 1.0, time_us, cpacf_bytes_us=bytes_us)
