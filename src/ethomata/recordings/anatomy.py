"""Choose, among a pose's points, the body, its centre, its head and its tail."""

import re
from collections.abc import Sequence

import numpy as np

from ethomata.arrays import Bools, Floats
from ethomata.errors import InputError, suggestion
from ethomata.recordings.names import plain, words_of
from ethomata.recordings.recording import BodyPoints, Places
from ethomata.study.schema import Body

# Each role goes to the first of these names that the file has.
_CENTRES = (
    "bodycentre bodycenter centre center centroid thorax midbody bodymid centerofmass centreofmass body "
    "trunk torso mousecenter midback spinemid midspine spine2 back spine middle"
)
_HEADS = "nose snout head headcentre headcenter nosetip headtip mouth beak rostrum neck front"
_TAILS = "tailbase basetail baseoftail tailroot tailstart tti abdomen rump tail tail0 tail1 rear tailtip"
_BODY = re.compile(
    r"nose|snout|head|neck|thorax|abdomen|tail|spine|body|trunk|hip|paw|leg|wing|shoulder|antenna|eye"
    r"|\b(left|right|l|r)?(ear|fin)s?(left|right|l|r)?\b"
)
_SCENERY = re.compile(r"corner|arena|maze|wall|object|cage|feeder|\b(box|led|port|tl|tr|bl|br)\b")
_ONE_EACH = [re.compile(f"(.*?){organ}(.*)", re.IGNORECASE) for organ in ("nose", "snout", "head", "thorax")]
_ANIMAL_TAG = re.compile(r"[_ .-]?([a-z]*[_ ]?\d+|(fe)?male|resident|intruder|black|white)[_ .-]?", re.IGNORECASE)
_SEEN_ENOUGH = 0.5


def is_body_part(name: str) -> bool:
    return _BODY.search(" ".join(words_of(name))) is not None


def several_bodies(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """For names such as nose_1, tail_1, nose_2 and tail_2, where each animal's points are. Else empty."""
    for organ in _ONE_EACH:
        tags = [(found[1], found[2]) for name in names if (found := organ.fullmatch(name))]
        tags = [tag for tag in tags if _ANIMAL_TAG.fullmatch("".join(tag))]
        if len(tags) < 2:
            continue
        bodies = {
            (before + after).strip("_ .-"): {
                name[len(before) : len(name) - len(after)]: at
                for at, name in enumerate(names)
                if name.startswith(before) and name.endswith(after)
            }
            for before, after in tags
        }
        shared = set.intersection(*map(set, bodies.values()))
        owned = {body[part] for body in bodies.values() for part in shared}
        if len(bodies) > 1 and not any(is_body_part(name) for at, name in enumerate(names) if at not in owned):
            return {tag: {part: at for part, at in body.items() if part in shared} for tag, body in bodies.items()}
    return {}


def chosen_points(names: Sequence[str], places: Places, then: Places, agent: Body, place: str) -> BodyPoints:
    """`places` is a sample of (points, frames) as complex numbers, and `then` the same a few frames later."""
    seen = np.isfinite(places).mean(axis=1)
    centre, head, tail, points = (
        _named(getattr(agent, key), names, f"{place}: the study's agent.{key}")
        for key in ("centre", "head", "tail", "points")
    )
    on_body = np.isin(np.arange(len(names)), points) if points else _on_body(names, places, seen)
    on_body[[*centre, *head, *tail]] = True
    if not seen[on_body].any():
        raise InputError(
            f"{place}: no point on the body is confident in any frame. Train the tracker further, or lower "
            "cleaning.confidence in the study."
        )
    well_seen = np.flatnonzero(on_body & (seen >= _SEEN_ENOUGH * seen[on_body].max())).tolist()
    well_seen.sort(key=names.__getitem__)
    usable = {plain(names[at]): at for at in well_seen}

    def first_of(known: str, taken: list[int]) -> list[int]:
        return [usable[name] for name in known.split() if name in usable and usable[name] not in taken][:1]

    centre = centre or first_of(_CENTRES, head + tail)
    # The centre stands in for a hidden end, so an end may be seen less often.
    usable |= {plain(names[at]): at for at in np.flatnonzero(on_body & (seen >= 0.1)).tolist()}
    head = head or first_of(_HEADS, centre + tail)
    tail = tail or first_of(_TAILS, centre + head)
    ends_seen = head and tail and set(head + tail) <= set(well_seen)
    centre = centre or (head + tail if ends_seen else _most_central(places, well_seen))
    head, tail = (end if end != centre else [] for end in (head, tail))
    head = head or ([] if tail else _leading(places, then, centre, well_seen))

    def spelt(indices: Sequence[int]) -> tuple[str, ...]:
        return tuple(names[at] for at in indices)

    return BodyPoints(
        centre=spelt(centre),
        head=spelt(head),
        tail=spelt(tail),
        body=spelt(np.flatnonzero(on_body).tolist()),
        left_out=spelt(np.flatnonzero(~on_body).tolist()),
    )


def spread_of(places: Places) -> Floats:
    """For each point, the distance from its usual place within which it mostly stays."""
    return quantiles(np.abs(places - usual_places(places)[:, None]), 0.9)


def usual_places(places: Places) -> Places:
    return quantiles(places.real, 0.5) + 1j * quantiles(places.imag, 0.5)


def quantiles(values: Floats, share: float) -> Floats:
    """Of each row's numbers, and NaN for a row that has none."""
    counts = np.isfinite(values).sum(axis=1)
    return np.sort(values, axis=1)[np.arange(len(values)), (share * np.maximum(counts - 1, 0)).astype(int)]


def _named(wanted: Sequence[str], names: Sequence[str], who: str) -> list[int]:
    known = {plain(name): at for at, name in enumerate(names)} | {name: at for at, name in enumerate(names)}
    for name in wanted:
        if name not in known and plain(name) not in known:
            raise InputError(f'{who} names "{name}", which is not a point here. {suggestion(name, names)}')
    return [known[name if name in known else plain(name)] for name in wanted]


def _on_body(names: Sequence[str], places: Places, seen: Floats) -> Bools:
    """By its name where that tells, and else by whether the point travels with the body."""
    scenery = np.array([bool(_SCENERY.search(" ".join(words_of(name)))) for name in names])
    parts = np.array([is_body_part(name) for name in names]) & ~scenery
    if (parts | scenery).all() or len(names) == 1 or not seen.any():
        return ~scenery | scenery.all()
    spread = np.nan_to_num(spread_of(places))
    guides = parts & (seen > 0) if (parts & (seen > 0)).any() else ~scenery & (seen >= 0.5 * seen.max())
    if not guides.any():
        return parts
    guides &= spread >= 0.3 * spread[guides].max()
    anchor = _most_central(places, np.flatnonzero(guides).tolist())[0]
    apart = np.abs(places - places[anchor])
    size = np.nanmax(quantiles(apart[guides], 0.5)) or np.inf
    left_behind = (spread < 0.1 * spread[anchor]) & (spread[anchor] > 0.5 * min(size, spread[anchor]))
    return parts | ~(scenery | left_behind | (quantiles(apart, 0.75) > 3 * size) | (seen == 0))


def _most_central(places: Places, among: list[int]) -> list[int]:
    if len(among) == 1:
        return among
    chosen = places[among, :: max(1, places.shape[1] // 100)]
    distances = [np.nansum(quantiles(np.abs(chosen - point), 0.5) ** 2) for point in chosen]
    return [among[int(np.argmin(np.round(np.divide(distances, max(distances) or 1), 9)))]]


def _leading(places: Places, then: Places, centre: list[int], among: list[int]) -> list[int]:
    """The point that lies furthest ahead while the body travels, if one clearly does."""
    middle = places[centre].mean(axis=0)
    travel = then[centre].mean(axis=0) - middle
    offsets = places[among] - middle
    ahead = np.nansum((offsets * travel.conj()).real, axis=1)
    best = int(np.argmax(ahead))
    return [among[best]] if ahead[best] > 0.3 * np.nansum(np.abs(offsets[best] * travel)) else []
