"""The forward-backward pass in scaled probabilities, with the states as the lanes of one vector.

LLVM maps vectors to whatever instructions the CPU has. A kernel is compiled once for each width, which it
learns from `like`, a tuple of that many floats. Arrays that hold vectors are padded to that width. The vector
operations are defined here too, because a cached kernel is renewed only when its own file changes.

Scaled probabilities can underflow, so the kernels prove that they did not. FLOOR is added to every forward
weight, which makes the forward likelihood an upper bound; the backward pass gives a lower one. Their ratio is
the sum of a track's row in `firsts`, and where that is not 1 the caller falls back on logarithms. FLOOR also
keeps the arithmetic out of the subnormal range, where some CPUs are very slow.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel

FLOOR = 2.0**-230
# Rows are taken this many at a time, so the actions are padded to a multiple of it.
GROUP = 4
_at = np.uint64  # an index that numba need not check for being negative
_LIFT = 2.0**48  # forward weights are multiplied by this once their sum is under its inverse

_DOUBLE, _INDEX, _LANE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
_FUSABLE = ("contract",)


class _Vector(types.Type):
    """4 floats, or parts of 8: LLVM takes a vector apart lane by lane unless its width is a power of two."""

    def __init__(self, count: int) -> None:
        self.count, self.lanes = count, min(count, 8)
        super().__init__(f"ethomata.Vector({count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        parts = ir.ArrayType(ir.VectorType(_DOUBLE, kind.lanes), kind.count // kind.lanes)
        super().__init__(manager, kind, parts)  # type: ignore[no-untyped-call]


class _Code:
    """Writes the instructions of one operation. Here a vector is the list of its parts."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder = context, builder
        self.width = signature.args[0].count
        self.lanes = _Vector(self.width).lanes
        self.part, self.parts = ir.VectorType(_DOUBLE, self.lanes), self.width // self.lanes

    def unwrap(self, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return self.context.make_array(kind)(self.context, self.builder, value)
        return cgutils.unpack_tuple(self.builder, value) if isinstance(kind, _Vector) else value

    def wrap(self, value: Any) -> Any:
        if isinstance(value, list):
            return cgutils.pack_array(self.builder, value)
        return value or self.context.get_dummy_value()

    def pick(self, part: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(part, part, ir.VectorType(_LANE, len(lanes))(lanes))

    def widen(self, value: Any) -> list[Any]:
        if isinstance(value, list):
            return value
        alone = self.builder.insert_element(self.part(ir.Undefined), value, _LANE(0))
        return [self.pick(alone, [0] * self.lanes)] * self.parts

    def add(self, left: Any, right: Any) -> list[Any]:
        return [self.builder.fadd(*pair, flags=_FUSABLE) for pair in zip(left, self.widen(right), strict=True)]

    def multiply(self, left: Any, right: Any) -> list[Any]:
        return [self.builder.fmul(*pair, flags=_FUSABLE) for pair in zip(left, self.widen(right), strict=True)]

    def total(self, terms: list[Any]) -> Any:
        while len(terms) > 1:
            terms = [*terms[2:], self.builder.fadd(terms[0], terms[1])]
        return terms[0]

    def place(self, numbers: Any, row: Any) -> list[Any]:
        """The addresses of the parts of a row."""
        first = self.builder.gep(numbers, [self.builder.mul(row, _INDEX(self.width))])
        first = self.builder.bitcast(first, self.part.as_pointer())
        return [self.builder.gep(first, [_INDEX(part)]) for part in range(self.parts)]

    def load(self, place: list[Any]) -> list[Any]:
        return [self.builder.load(address, align=8) for address in place]

    def store(self, vector: list[Any], place: list[Any]) -> None:
        for part, address in zip(vector, place, strict=True):
            self.builder.store(part, address, align=8)

    def accumulate(self, place: list[Any], vector: list[Any], factor: Any) -> None:
        self.store(self.add(self.load(place), self.multiply(vector, factor)), place)

    def actions(self, array: Any) -> Any:
        """The length of the second axis. The narrowest kernel has one group of actions and needs no loop."""
        return _INDEX(GROUP) if self.width == GROUP else self.builder.extract_value(array.shape, 1)

    def row(self, weights: Any, frame: Any) -> Any:
        return self.builder.gep(weights.data, [self.builder.mul(frame, self.actions(weights))])

    def each_row(self, factors: Any, tables: Any, block: Any, use: Callable[[int, Any, Any], None]) -> None:
        """use(row % GROUP, factors[row], the place of tables[block, row]), for each row.

        `factors` is a vector or the address of numbers. A vector of one part stays in its register; the lanes
        of a wider one are cheaper to read back from memory.
        """
        builder = self.builder
        rows = _INDEX(self.width + 1) if isinstance(factors, list) else self.actions(tables)
        top = builder.mul(block, rows)
        if isinstance(factors, list) and self.parts == 1:
            for lane in range(self.width):
                factor = [self.pick(factors[0], [lane] * self.width)]
                use(lane % GROUP, factor, self.place(tables.data, builder.add(top, _INDEX(lane))))
            return
        if isinstance(factors, list):
            spilled = builder.bitcast(cgutils.alloca_once(builder, self.part, self.parts), _DOUBLE.as_pointer())
            self.store(factors, self.place(spilled, _INDEX(0)))
            factors, rows = spilled, _INDEX(self.width)

        def group(first: Any) -> None:
            for strand in range(GROUP):
                row = builder.add(first, _INDEX(strand))
                factor = builder.fpext(builder.load(builder.gep(factors, [row])), _DOUBLE)
                use(strand, factor, self.place(tables.data, builder.add(top, row)))

        # The first group is outside the loop, since it is often the only one.
        group(_INDEX(0))
        with cgutils.for_range_slice(builder, _INDEX(GROUP), rows, _INDEX(GROUP)) as (first, _):
            group(first)

    def product(self, factors: Any, tables: Any, block: Any) -> list[Any]:
        """Several short sums, which the CPU runs side by side. Adding to -0.0 costs nothing."""
        strands, zero = GROUP if self.width in (8, 16) else 2, self.part([-0.0] * self.lanes)
        sums = [[cgutils.alloca_once_value(self.builder, zero) for _ in range(self.parts)] for _ in range(strands)]

        def use(strand: int, factor: Any, row: Any) -> None:
            self.accumulate(sums[strand % strands], self.load(row), factor)

        self.each_row(factors, tables, block, use)
        return [self.total(self.load(list(part))) for part in zip(*sums, strict=True)]

    def add_outer(self, factors: Any, vector: list[Any], tables: Any, block: Any) -> None:
        self.each_row(factors, tables, block, lambda _, factor, row: self.accumulate(row, vector, factor))


def _lowering(write: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = _Code(context, builder, signature)
        return code.wrap(write(code, *map(code.unwrap, signature.args, values)))

    return lower


def _operation(result: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Make `write(code, like, ...)` callable in kernels. By default it gives a vector as wide as `like`."""

    def define(write: Callable[..., Any]) -> Any:
        def name() -> None: ...

        def typer(like: Any, a: Any = None, b: Any = None, c: Any = None, d: Any = None) -> Any:
            return result or _Vector(like.count)

        type_callable(name)(lambda context: typer)
        lower_builtin(name, types.VarArg(types.Any))(_lowering(write))
        return name

    return define


# A vector may be the left operand of + and *, with a vector or a float on the right.
for _symbol, _write in ((operator.add, _Code.add), (operator.mul, _Code.multiply)):
    type_callable(_symbol)(lambda context: lambda left, right: left if isinstance(left, _Vector) else None)
    lower_builtin(_symbol, _Vector, types.Any)(_lowering(_write))


@_operation()
def _full(code: _Code, like: Any, value: Any) -> Any:
    return code.widen(value)


@_operation()
def _load(code: _Code, like: Any, array: Any, row: Any) -> Any:
    return code.load(code.place(array.data, row))


@_operation(types.none)
def _store(code: _Code, vector: Any, array: Any, row: Any) -> None:
    code.store(vector, code.place(array.data, row))


@_operation(types.float64)
def _sum(code: _Code, vector: Any) -> Any:
    part = code.total(vector)
    while (half := part.type.count // 2) > 0:
        part = code.total([code.pick(part, list(range(start, start + half))) for start in (0, half)])
    return code.builder.extract_element(part, _LANE(0))


@_operation()
def _product(code: _Code, vector: Any, tables: Any, block: Any) -> Any:
    """vector @ tables[block]."""
    return code.product(vector, tables, block)


@_operation(types.none)
def _add_outer(code: _Code, left: Any, right: Any, tables: Any, block: Any) -> None:
    """tables[block] += outer(left, right)."""
    code.add_outer(left, right, tables, block)


@_operation()
def _emissions(code: _Code, like: Any, weights: Any, frame: Any, emit: Any) -> Any:
    """weights[frame] @ emit[0]."""
    return code.product(code.row(weights, frame), emit, _INDEX(0))


@_operation(types.none)
def _add_weighted(code: _Code, vector: Any, weights: Any, frame: Any, tables: Any, block: Any) -> None:
    """tables[block] += outer(weights[frame], vector)."""
    code.add_outer(code.row(weights, frame), vector, tables, block)


@kernel
def sweep(
    like: tuple[float, ...],
    weights: Floats,
    symbols: Ints,
    bounds: Ints,
    slots: Ints,
    tables: Floats,
    emit: Floats,
    counts: Floats,
    mixing: Floats,
    firsts: Floats,
    logs: Floats,
    shares: Floats,
    priors: Floats,
    scales: Floats,
) -> None:
    """Forward and backward over the tracks between `bounds`, without ages.

    weights (frames, actions) @ emit (1, actions, width) are the emissions.
    tables (2 * blocks + 1, width + 1, width): the transitions, their transposes, then the initial vector.
    counts (slots * blocks, width + 1, width), mixing (slots, actions, width): a track adds to its slot what,
        times the parameters, are its expected counts. If these are empty, nothing is counted.
    firsts (tracks, width), logs (tracks,): the posterior at each first frame, and the log-likelihoods.
    shares: (frames, width) or empty; the posteriors divided by the emissions.
    priors, scales: room for a vector and a number for each frame of two tracks.
    """
    blocks, tracks, room = len(tables) // 2, len(slots), len(scales) // 2
    initial = _load(like, tables, 2 * blocks * tables.shape[1])
    prior = alpha = beta = ahead = initial
    lifts, total = 0, 1.0
    back_start = back_frames = back_room = slot = 0
    # Each recursion waits on its own last result, so a track goes forward while the one before it goes back.
    for track in range(tracks + 1):
        start = bounds[track]
        frames = bounds[track + 1] - start if track < tracks else 0
        for step in range(frames if frames > back_frames else back_frames):
            if step < frames:
                t, kept = start + step, room - back_room + step
                prior = _product(alpha, tables, np.int64(symbols[_at(t)])) if step else initial
                _store(prior, priors, kept)
                alpha = prior * _emissions(like, weights, t, emit) + FLOOR
                total, scale = _sum(alpha), 1.0
                while total < 1.0 / _LIFT:
                    alpha, total, scale, lifts = alpha * _LIFT, total * _LIFT, scale * _LIFT, lifts + 1
                scales[_at(kept)] = scale
            if step < back_frames:
                t, kept = back_start + back_frames - 1 - step, back_room + back_frames - 1 - step
                prior, scale = _load(like, priors, kept), scales[_at(kept)]
                emitted = _emissions(like, weights, t, emit) * scale
                if step:
                    symbol = np.int64(symbols[_at(t + 1)])
                    beta = _product(ahead, tables, blocks + symbol)
                    if len(counts):
                        _add_outer(prior * emitted, ahead, counts, slot * blocks + symbol)
                ahead = beta * emitted + FLOOR
                if len(counts):
                    _add_weighted(prior * scale * beta, weights, t, mixing, slot)
                if len(shares):
                    _store(prior * scale * beta, shares, t)
        if track:
            _store(initial * ahead, firsts, track - 1)
        if frames:
            logs[track], lifts = math.log(total) - lifts * math.log(_LIFT), 0
            back_start, back_frames, back_room, slot = start, frames, room - back_room, slots[track]
            beta = _full(like, 1.0 / total)


@kernel
def sweep_ages(
    like: tuple[float, ...],
    weights: Floats,
    symbols: Ints,
    bounds: Ints,
    slots: Ints,
    tables: Floats,
    emit: Floats,
    counts: Floats,
    mixing: Floats,
    firsts: Floats,
    logs: Floats,
    shares: Floats,
    priors: Floats,
    scales: Floats,
    checkpoints: Floats,
    ahead: Floats,
    edges: Ints,
) -> None:
    """`sweep` with a vector for each age; class c holds the ages from edges[c] + 1 to edges[c + 1].

    A block of `tables` and `counts` has an empty diagonal, and the self-transitions in its last row.
    priors (chunk + 1, ages + 1, width) holds a chunk of frames, and is filled again on the way back from
    checkpoints (chunks, ages + 1, width). ahead is (ages + 1, width), and scales (frames,).
    """
    blocks, rows, classes, depth = len(tables) // 2, len(like) + 1, len(edges) - 1, len(ahead) - 1
    size, stride = len(priors) - 1, depth + 1
    initial, zero = _load(like, tables, 2 * blocks * rows), _full(like, 0.0)
    for track in range(len(slots)):
        start, stop, slot = bounds[track], bounds[track + 1], slots[track]
        chunks, lifts, total = (stop - start + size - 1) // size, 0, 1.0
        for visit in range(2 * chunks - 1):
            chunk = visit if visit < chunks else 2 * chunks - 2 - visit
            low = start + chunk * size
            high = low + size if low + size < stop else stop
            emitted, scale = zero, 1.0
            if chunk:
                scale = scales[low - 1 - start]
                emitted = _emissions(like, weights, low - 1, emit) * scale
                for age in range(depth):
                    _store(_load(like, checkpoints, (chunk - 1) * stride + age), priors, age)
            for t in range(low, high):
                before, now = (t - low) * stride, (t - low + 1) * stride
                entering, staying = initial if t == start else zero, zero
                for group in range(classes):
                    block, mass = (symbols[t] if t > start else 0) * classes + group, zero
                    stay = _load(like, tables, (block + 1) * rows - 1)
                    for age in range(edges[group], edges[group + 1]):
                        alpha = _load(like, priors, before + age) * emitted + FLOOR * scale if t > start else zero
                        _store(alpha * stay, priors, now + age + 1)
                        mass = mass + alpha
                    entering, staying = entering + _product(mass, tables, block), staying + mass * stay
                _store(entering, priors, now)
                oldest = _load(like, priors, now + depth - 1) + _load(like, priors, now + depth)
                _store(oldest, priors, now + depth - 1)
                emitted = _emissions(like, weights, t, emit)
                total, scale = _sum((entering + staying) * emitted) + FLOOR, 1.0
                while total < 1.0 / _LIFT:
                    total, scale, lifts = total * _LIFT, scale * _LIFT, lifts + 1
                emitted, scales[t - start] = emitted * scale, scale
            if visit < chunks - 1:
                for age in range(depth):
                    _store(_load(like, priors, size * stride + age), checkpoints, chunk * stride + age)
                continue
            if visit == chunks - 1:
                logs[track] = math.log(total) - lifts * math.log(_LIFT)

            for t in range(high - 1, low - 1, -1):
                now, scale, ends = (t - low + 1) * stride, scales[t - start], t == stop - 1
                emitted, share = _emissions(like, weights, t, emit) * scale, zero
                entering = _load(like, ahead, np.int64(0))
                _store(_load(like, ahead, depth - 1), ahead, depth)
                for group in range(classes):
                    block, mass, stayed = (0 if ends else symbols[t + 1]) * classes + group, zero, zero
                    stay = _load(like, tables, (block + 1) * rows - 1)
                    leaving = _full(like, 1.0 / total) if ends else _product(entering, tables, blocks + block)
                    for age in range(edges[group], edges[group + 1]):
                        prior, older = _load(like, priors, now + age), _load(like, ahead, age + 1)
                        beta = leaving if ends else older * stay + leaving
                        mass, stayed, share = mass + prior, stayed + prior * older, share + prior * beta
                        _store(beta * emitted + FLOOR, ahead, age)
                    if len(counts) and not ends:
                        _add_outer(mass * emitted, entering, counts, slot * blocks + block)
                        row = (slot * blocks + block + 1) * rows - 1
                        _store(_load(like, counts, row) + stayed * emitted, counts, row)
                if len(counts):
                    _add_weighted(share * scale, weights, t, mixing, slot)
                if len(shares):
                    _store(share * scale, shares, t)
        _store(initial * _load(like, ahead, np.int64(0)), firsts, track)


@kernel
def share_out(shares: Floats, weights: Floats, emit: Floats, states: Floats, actions: Floats) -> None:
    """The posteriors: shares[t, state] * weights[t, action] * emit[0, action, state], summed over either."""
    for t in range(len(states)):
        for state in range(states.shape[1]):
            states[t, state] = 0.0
        for action in range(actions.shape[1]):
            weight, posterior = weights[t, action], 0.0
            for state in range(states.shape[1]):
                joint = shares[t, state] * (weight * emit[0, action, state])
                states[t, state] += joint
                posterior += joint
            # Rounding may carry a certainty just past 1.
            actions[t, action] = posterior if posterior < 1.0 else 1.0
        for state in range(states.shape[1]):
            states[t, state] = states[t, state] if states[t, state] < 1.0 else 1.0
