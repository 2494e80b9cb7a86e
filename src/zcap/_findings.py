"""Something that a user should be told, as data. `_messages.py` has the words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    case: str  # the code, and after a dot which of its wordings
    figures: Mapping[str, Any] = field(default_factory=dict)
    subject: str | None = None  # the workload or the place in a file that it is about
    when: Any = True  # whether it holds; in a sweep, for each row

    @property
    def code(self) -> str:
        return self.case.partition(".")[0]
