"""What drag and solar pressure share: a parallel stream on each model, cast again when the model has moved in it."""

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, dot, load, transposed_times
from onorbit.forces.response import RESPONSE_SIZE, add_part, finish, push
from onorbit.physics.hooks import Load
from onorbit.physics.scene import Bodies, Scene, expect_event
from onorbit.rays.exposure import expose, rough_area
from onorbit.rays.geometry import enclose, place
from onorbit.rays.staleness import AREA, LAST_SWEPT, STRANGERS, SWEPT, TOLERANCE, Groups, is_stale, track

RAYS_PER_MODEL = 48**2  # over its outline, were all of it in doubt
RAYS_PER_PART = 10**2  # at least, so that a small link's own load is right too
MAX_RAYS_PER_MODEL = 2048**2
DEEP_SHADE = 1 / 8  # a model with less of its area lit is treated as if this much were
FLEETING_STEPS = 100  # another model's shade is fleeting if it calls for a cast within so many

SWEPT_PER_STEP = 0.07  # of a model's struck area, in one automatic step
STEP_GROWTH = 5.0  # from one automatic step to the next, since a model may be speeding up
LONGEST_STEP = 15.0  # s: so that the air or the sunlight is found soon after it begins


class Stream(Load):
    """Models are numbered as `groups` has them."""

    last_poses: Discrete[Floats]  # of the shapes, at the last step
    cast_memory: Discrete[FloatRows]  # per model: what it was last cast for
    responses: Discrete[FloatRows]  # per entry of `body`
    groups: Groups
    first_body: Ints  # of each model in `body`, and one past the last
    body: Ints  # those that have parts
    anchor_body: Ints  # of each model: where its stream is measured
    coefficient: Floats  # of each model: C_D or C_R
    ray_area: Floats  # of each model, or 0 to fit it
    refinement: float  # a factor on the number of rays
    recast_every_step: bool
    source_direction: FloatRows  # scratch for `recast`: each model's unit vector upstream, or zero for no stream


@inlined
def load_body(stream: Stream, bodies: Bodies, index: int, k: float, velocity: Vec, spin: Vec) -> None:
    """Write the wrench on `stream.body[index]`, which moves through a stream of strength `k`."""
    body, row = stream.body[index], stream.responses[index]
    push(stream.wrenches[body], row, bodies.rotation[body], k, velocity, spin)


@inlined
def withhold(stream: Stream, model: int) -> None:
    """Load none of a model's bodies."""
    for index in range(stream.first_body[model], stream.first_body[model + 1]):
        for i in range(6):
            stream.wrenches[stream.body[index], i] = 0.0


@Callback
def recast(scene: Scene, stream: Stream) -> None:
    """Cast where it is due. An AFTER_STEP hook, to follow the one that fills `source_direction`."""
    groups, bodies, is_placed = stream.groups, scene.bodies, False
    geometry, is_crowded = groups.exposure.geometry, stream.anchor_body.size > 1
    for model in range(stream.anchor_body.size):
        source = load(stream.source_direction[model], 0)
        memory = stream.cast_memory[model]
        if dot(source, source) == 0.0:
            if memory[AREA] != 0.0:
                _forget(stream, model)
                memory[AREA] = 0.0
            continue
        if not is_placed:
            place(geometry, bodies.position, bodies.rotation)
            track(groups, stream.last_poses)
            is_placed = True
            if is_crowded:
                enclose(geometry)
        if is_stale(groups, model, source, memory) or stream.recast_every_step:
            if not is_crowded:
                enclose(geometry)
            is_fleeting = (
                memory[STRANGERS] > 0.0 and 0.0 < TOLERANCE * memory[AREA] < FLEETING_STEPS * memory[LAST_SWEPT]
            )
            area = _cast(stream, bodies, model, source, is_fleeting and not stream.recast_every_step)
            memory[AREA], memory[SWEPT] = area, 0.0


@Callback
def expect_recast(scene: Scene, stream: Stream) -> None:
    """A PLAN hook. Casts happen between steps, so a long step may sweep only so much, at the last step's pace."""
    expect_event(scene, scene.time + (0.0 if stream.recast_every_step else LONGEST_STEP))
    for model in range(stream.anchor_body.size):
        memory = stream.cast_memory[model]
        if memory[AREA] > 0.0:
            growth = min(STEP_GROWTH, SWEPT_PER_STEP * memory[AREA] / memory[LAST_SWEPT])
            expect_event(scene, scene.time + growth * scene.last_step)


@inlined
def _forget(stream: Stream, model: int) -> None:
    for index in range(stream.first_body[model], stream.first_body[model + 1]):
        for i in range(RESPONSE_SIZE):
            stream.responses[index, i] = 0.0


@routine
def _cast(stream: Stream, bodies: Bodies, model: int, source: Vec, is_fleeting: bool) -> float:
    """Find the responses of a model's bodies. Return the area that its errors are to be measured against.

    In fleeting shade that is its whole area: the errors of many casts average out, and finer ones would cost most
    of each step.
    """
    exposure, first, stop = stream.groups.exposure, stream.groups.first_part[model], stream.groups.first_part[model + 1]
    geometry, whole = exposure.geometry, 1e-300
    for part in range(first, stop):
        whole += rough_area(exposure, part, source)
    scale = lit = whole
    for _ in range(2):
        ray_area = (stream.ray_area[model] or scale / RAYS_PER_MODEL) / stream.refinement
        lit, index = 0.0, stream.first_body[model]
        _forget(stream, model)
        for part in range(first, stop):
            body = geometry.body[part]
            index += stream.body[index] != body
            finest = rough_area(exposure, part, source) / (RAYS_PER_PART * stream.refinement) or ray_area
            expose(exposure, part, source, max(min(ray_area, finest), whole / MAX_RAYS_PER_MODEL))
            row, rotation = stream.responses[index], bodies.rotation[body]
            center = transposed_times(rotation, load(bodies.center[body], 0) - load(bodies.position[body], 0))
            lit += add_part(
                row, exposure.moments, geometry.pose_in_body[part], center, transposed_times(rotation, source)
            )
            finish(row, rotation, transposed_times(rotation, source))
        if is_fleeting:
            return whole
        # Where most is shaded, few rays fell on what counts: cast once more, closer.
        if not 0.0 < lit < scale / 3 or stream.ray_area[model]:
            break
        scale = max(lit, DEEP_SHADE * whole)
    return max(lit, DEEP_SHADE * whole)
