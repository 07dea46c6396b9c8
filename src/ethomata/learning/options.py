"""The choices that a user may make about learning."""

from dataclasses import dataclass
from typing import Literal

from ethomata.errors import InputError

MAX_STATES = 64


@dataclass(frozen=True)
class Options:
    states: int | None = None
    actions: int | None = None
    seed: int = 0
    table: Literal["rules", "ranked", "unranked"] = "rules"
    search: Literal["grow", "em", "em+d"] = "grow"
    input_prior: bool = True

    def __post_init__(self) -> None:
        for name, count in (("states", self.states), ("actions", self.actions)):
            if count is not None and not 1 <= count <= MAX_STATES:
                raise InputError(f"{name}: {count} is not from 1 to {MAX_STATES}. Leave it out to have it chosen.")
        if self.seed < 0:
            raise InputError(f"seed: {self.seed} is negative. Give a whole number from 0 up.")
        for name, value, known in (
            ("table", self.table, ("rules", "ranked", "unranked")),
            ("search", self.search, ("grow", "em", "em+d")),
        ):
            if value not in known:
                raise InputError(f'{name}: there is no "{value}". Choose from: {", ".join(known)}.')
