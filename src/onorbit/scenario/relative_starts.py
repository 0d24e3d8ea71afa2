"""Models that start against a client: on a relative orbit, or turning with it."""

from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import Pose, Vector, as_vector
from onorbit.orbit.relative import ClientOrbit, oblateness
from onorbit.parts.frames.own_frames import own_frame_code, own_frame_motion
from onorbit.parts.kind import Craft
from onorbit.physics.engine import Engine
from onorbit.physics.placement import Placement
from onorbit.physics.samples import POSITION, VELOCITY
from onorbit.scenario.scenario import Scenario


def co_rotating(
    craft: Craft, earlier: Sequence[Craft], pose: Pose, velocity: Vector, spin: Vector
) -> tuple[Pose, Vector, Vector]:
    """Take a pose and velocities from the client's own frame into world."""
    client = _client(craft, earlier, craft.keys.co_rotating_with, "co_rotating_with")
    axes, turning = client.pose, client.angular_velocity
    carried = client.velocity + np.cross(turning, axes.rotate(pose.position))
    return axes @ pose, as_vector(carried + axes.rotate(velocity)), as_vector(np.add(turning, axes.rotate(spin)))


def on_relative_orbit(craft: Craft, earlier: Sequence[Craft], scenario: Scenario) -> tuple[Vector, Vector]:
    """Return a position and velocity in world. They go by the models' origins, until `center_starts` has run."""
    state = np.zeros(6)
    if name := craft.keys.start.client:
        client = _client(craft, earlier, name, "start", "client")
        state = np.append(client.pose.position, client.velocity)
    state = _state_about(craft, state, scenario)
    return as_vector(state[:3]), as_vector(state[3:])


def center_starts(crafts: Sequence[Craft], scenario: Scenario, engine: Engine) -> None:
    """Shift each so that its start holds between centres of mass, which are known once the engine has started."""
    mechanism, model, shifts = engine.mechanism, engine.mechanism.model, {}
    links = list(mechanism.links.values())
    free: dict[str, list[int]] = {}
    for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE).tolist():
        free.setdefault(crafts[links[mechanism.body_links[model.jnt_bodyid[joint]]].model].name, []).append(joint)

    def center(name: str | None) -> Array:
        if name is None:
            return np.zeros(6)
        root = next(craft.placement.root_link for craft in crafts if craft.name == name)
        motion = own_frame_motion(own_frame_code("lvlh", mechanism.links[root].body, engine), engine)
        return np.append(motion[POSITION], motion[VELOCITY])

    for craft in crafts:
        if craft.keys.start:
            shifts[craft.name] = _state_about(craft, center(craft.keys.start.client), scenario) - center(craft.name)
        elif craft.keys.co_rotating_with in shifts:
            shifts[craft.name] = shifts[craft.keys.co_rotating_with]
        else:
            continue
        for joint in free.get(craft.name, ()):
            engine.scene.state[model.jnt_qposadr[joint] :][:3] += shifts[craft.name][:3]
            engine.scene.state[model.nq + model.jnt_dofadr[joint] :][:3] += shifts[craft.name][3:]
        engine.moved()


def _client(craft: Craft, earlier: Sequence[Craft], name: str, *key: str) -> Placement:
    known = {one.name: one.placement for one in earlier}
    if name not in known:
        mend = f"List the client first. {list_choices(name, known)}"
        raise InputError(f"no model '{name}' comes before this one", craft.where(*key), mend)
    if known[name].mount or known[name].root == "lvlh":
        raise InputError(f"'{name}' is mounted or held", craft.where(*key), "Name a model that flies free.")
    return known[name]


def _state_about(craft: Craft, client: Array, scenario: Scenario) -> Array:
    """Both are in world."""
    orbit, field, where = scenario.orbit.orbit, scenario.environment.gravity, craft.where("start")
    if orbit.is_free_space or orbit.is_frozen or not field.mu:
        raise InputError("needs an orbit", where, "Give an `orbit` that is not `fixed`, or give `position`.")
    start = orbit.states(np.zeros(1))
    origin = np.append(start.position, start.velocity)
    about = ClientOrbit(origin + client, field.mu, oblateness(field.j2, field.mu, field.radius))
    try:
        return np.asarray(craft.keys.start.state_about(about) - origin)
    except InputError as problem:
        raise InputError(problem.cause, where, problem.mend) from None
