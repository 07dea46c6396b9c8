"""The tables of a study that say how its files are to be read."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from ethomata.study.sections import Number, Section

Names = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)]


class Columns(Section):
    """The title, in the user's tables, of each column that has another name than ours."""

    frame: str | None = None
    time: str | None = None
    x: str | None = None
    y: str | None = None
    longitude: str | None = None
    latitude: str | None = None
    id: str | None = None
    recording: str | None = None
    kind: str | None = None
    heading: str | None = None
    carrying: str | None = None
    action: str | None = None
    confidence: str | None = None


class Cleaning(Section):
    confidence: Annotated[Number, Field(ge=0)] | None = None
    jumps: bool = True
    swaps: bool = True
    resample: bool = False


class Labelling(Section):
    subjects: dict[str, Names] = Field(default_factory=dict)
    priority: Names = ()
    ignore: Names = ()
