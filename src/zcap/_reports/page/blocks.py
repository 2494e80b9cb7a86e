"""A page, and the blocks that only a page can hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from zcap._reports.document import Block, Document, Heading

if TYPE_CHECKING:
    from zcap._reports.charts.files import Chart


@dataclass(frozen=True)
class Tile:
    name: str
    figure: str
    note: str


@dataclass(frozen=True)
class Tiles:
    """The few figures that a reader must not miss."""

    items: Sequence[Tile]


@dataclass(frozen=True)
class Decision:
    """What to buy, set large. `machine` is empty if there is only one."""

    machine: str
    text: str


@dataclass(frozen=True)
class Picture:
    svg: bytes
    title: str
    caption: str

    @classmethod
    def of(cls, chart: "Chart") -> "Picture":
        from zcap._reports.charts.files import as_svg

        return cls(*as_svg(chart), chart.caption)


@dataclass(frozen=True)
class Pictures:
    """Small charts, two abreast where there is room."""

    items: Sequence[Picture]


PageBlock = Block | Decision | Tiles | Picture | Pictures


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[PageBlock]
    unmet: bool = False  # the title is bad news


def plain_page(title: str, blocks: Sequence[PageBlock], charts: Sequence["Chart"]) -> Page:
    """Put the charts last. Those that lead come first, under the first heading as a title."""
    pictures = list(map(Picture.of, charts))
    if charts and charts[0].leads and isinstance(blocks[0], Heading):
        return Page(blocks[0].text, [*pictures, *blocks[1:]])
    return Page(title, [*blocks, *[Heading("Charts")] * bool(pictures), *pictures])


def take_section(document: Document, heading: str) -> tuple[list[Block], list[Block]]:
    """Return the section under `heading`, if there is one, and all the rest."""
    taken: list[Block] = []
    rest: list[Block] = []
    inside = False
    for block in document:
        if isinstance(block, Heading):
            inside = block.text == heading
        (taken if inside else rest).append(block)
    return taken, rest
