"""What a kind of table holds, and how its column titles are recognised."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

_OTHER_UNIT = re.compile(r"(^|_)([kmg]i?_?(ops?|b|bytes?)|bits|[mn]s(ec)?|min|h|hr|hour|k|m)(_|$)")


@lru_cache(maxsize=4096)
def snake_case(title: str) -> str:
    """Spell a title as a name: "Ops / sec" and "opsPerSec" are both ops_per_sec."""
    text = unicodedata.normalize("NFKC", title).replace("\u03bc", "u").replace("/", " per ")
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


@lru_cache(maxsize=4096)
def _squashed(title: str) -> str:
    return snake_case(title).replace("_", "")


def nearest(title: str, others: Iterable[str]) -> str | None:
    """Return the title that this one is probably a misspelling of."""
    spellings = {_squashed(other): other for other in others}
    close = difflib.get_close_matches(_squashed(title), spellings, n=1, cutoff=0.75)
    return spellings[close[0]] if close else None


def renaming(title: str) -> str:
    """Advise renaming a column. That alone would misread one such as kops/s or cpu_ms."""
    scaled = _OTHER_UNIT.search(snake_case(title))
    return "convert its figures to that unit and rename it" if scaled else "rename it"


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table, by their snake_case names."""

    known: Collection[str]  # the header is the row that names most of these
    required: Sequence[str] = ()
    # Only these columns are evidence of the decimal mark: a version such as 1.2 is none.
    numeric: Collection[str] = ()
    whole: Collection[str] = ()  # numeric, and never a fraction, so 1,024 shows a separator
    aliases: Mapping[str, str] = field(default_factory=dict)  # another title -> a known name
    large: Collection[str] = ()  # numeric, and so often in the thousands that people group them
    strict: bool = False  # an empty cell has a default, so n/a and #N/A are left to the reader

    @cached_property
    def _spellings(self) -> tuple[dict[str, str], dict[str, str]]:
        return (
            {_squashed(name): name for name in self.known},
            {_squashed(alias): name for alias, name in self.aliases.items()},
        )

    def names(self, titles: Sequence[str]) -> list[str]:
        """Name each column. An alias counts only where no column has the name itself."""
        own, aliases = self._spellings
        keys = [_squashed(title) for title in titles]
        present = {own[key] for key in keys if key in own}
        return [
            own.get(key)
            or (aliases[key] if key in aliases and aliases[key] not in present else "")
            or snake_case(title)
            for key, title in zip(keys, titles, strict=True)
        ]

    def score(self, titles: Sequence[str]) -> int:
        """Count the known columns among these titles."""
        return len(set(self.names(titles)).intersection(self.known))
