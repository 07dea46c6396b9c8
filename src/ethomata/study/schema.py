"""The keys of a study."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ethomata.errors import suggestion
from ethomata.study.expressions import parse
from ethomata.study.reading_keys import Cleaning, Columns, Labelling, Names
from ethomata.study.sections import Number, Point, Positive, Section
from ethomata.study.shapes import Arena
from ethomata.study.wiring import Wiring


def _parses(source: str) -> str:
    parse(source)
    return source


def _in_lower_case(given: object) -> object:
    return given.lower() if isinstance(given, str) else given


class Body(Section):
    radius: Annotated[Number, Field(ge=0)] = 0.0
    centre: Names = ()
    head: Names = ()
    tail: Names = ()
    points: Names = ()


class Place(Section):
    at: Point


class Sight(Section):
    range: Positive | None = None
    angle: Annotated[Positive, Field(le=360)] = 360.0


class Delivery(Section):
    place: str
    within: Positive


class ObjectKind(Section):
    sight: Sight = Field(default_factory=Sight)
    reach: Positive | None = None
    deliver_to: Delivery | None = None


class Senses(Section):
    columns: Names = ()

    @model_validator(mode="after")
    def _are_free(self) -> Self:
        for name in {"frame", "id", "recording", "kind", "action", "row"}.intersection(self.columns):
            raise ValueError(f'the column "{name}" cannot be a sense. Copy it under another name')
        return self


class Study(Section):
    fps: Positive | None = None
    y_axis: Annotated[Literal["up", "down"] | None, BeforeValidator(_in_lower_case)] = None
    recordings: str | None = None
    calibrated: bool = False
    unlabelled: Annotated[str, Field(min_length=1)] | None = None
    origin: tuple[Annotated[Number, Field(ge=-180, le=360)], Annotated[Number, Field(ge=-90, le=90)]] | None = None
    columns: Columns = Field(default_factory=Columns)
    cleaning: Cleaning = Field(default_factory=Cleaning)
    labels: Labelling = Field(default_factory=Labelling)
    arena: Arena = Field(default_factory=Arena)
    agent: Body = Field(default_factory=Body)
    places: dict[str, Place] = Field(default_factory=dict)
    objects: dict[str, ObjectKind] = Field(default_factory=dict)
    senses: Senses = Field(default_factory=Senses)
    triggers: dict[str, Annotated[str, AfterValidator(_parses)]] = Field(default_factory=dict)
    machine: Wiring = Field(default_factory=Wiring)

    def without_files(self) -> Self:
        """The study as a model keeps it: without what belongs to the training files alone."""
        return self.model_copy(update={"recordings": None})

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if self.cleaning.resample and self.fps is None:
            raise ValueError("cleaning.resample needs the rate to resample to. Give fps at the top")
        taken = {"wall", "neighbour", "group", "agent"}
        for name in [*self.places, *self.objects]:
            if name in taken:
                raise ValueError(f'the name "{name}" is taken. Give that place or kind of object another')
            taken.add(name)
        for name, kind in self.objects.items():
            if kind.deliver_to and (place := kind.deliver_to.place) not in self.places:
                raise ValueError(
                    f'objects.{name}.deliver_to: there is no place "{place}". {suggestion(place, self.places)}'
                )
        return self
