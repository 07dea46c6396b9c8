"""The outlines of an arena and its obstacles."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ethomata.study.sections import Number, Point, Positive, Section

MAX_CORNERS = 10_000


class Circle(Section):
    at: Point
    radius: Positive


class Outline(Section):
    rectangle: tuple[Number, Number, Number, Number] | None = None
    circle: Circle | None = None
    polygon: Annotated[tuple[Point, ...], Field(min_length=3, max_length=MAX_CORNERS)] | None = None

    @property
    def drawn(self) -> bool:
        return bool(self.rectangle or self.circle or self.polygon)

    @property
    def corners(self) -> tuple[tuple[float, float], ...]:
        """Of a rectangle or polygon, in order; a circle has none."""
        if self.rectangle:
            left, bottom, right, top = self.rectangle
            return (left, bottom), (right, bottom), (right, top), (left, top)
        return self.polygon or ()

    @model_validator(mode="after")
    def _one_shape_with_an_inside(self) -> Self:
        if sum(shape is not None for shape in (self.rectangle, self.circle, self.polygon)) > 1:
            raise ValueError("give only one of rectangle, circle and polygon")
        if self.corners and any(min(axis) == max(axis) for axis in zip(*self.corners, strict=True)):
            raise ValueError("the shape has no area. A rectangle is two opposite corners, [x0, y0, x1, y1]")
        return self


class Obstacle(Outline):
    @model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if not self.drawn:
            raise ValueError("an obstacle needs a rectangle, a circle or a polygon")
        return self


class Arena(Outline):
    obstacles: tuple[Obstacle, ...] = ()
