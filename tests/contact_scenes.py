"""Bodies that strike, latch and drive each other, for the tests and the validation cases."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.scenes import link, numbers, robot, rotor, simulate

ELASTIC = {"stiffness": 1e6, "restitution": 1}

BODIES = (30.0, (4, 5, 6)), (60.0, (9, 7, 8))
REDUCED = 20.0  # kg
SPRUNG = {"stiffness": [2000, 300]}

MOTOR = {"gear_ratio": 100, "motor_inertia": 2e-4}  # 2 kg·m² at the output
FLEXIBLE = MOTOR | {"stiffness": 3000}
STIFF = MOTOR | {"stiffness": 1e5, "damping": 500}


def sphere(radius):
    return f'<sphere radius="{radius}"/>'


def box(*size):
    return f'<box size="{numbers(size)}"/>'


def cylinder(radius, length):
    return f'<cylinder radius="{radius}" length="{length}"/>'


def collision(shape, xyz=(0, 0, 0), rpy=(0, 0, 0), name=None):
    named, origin = f' name="{name}"' if name else "", f'<origin xyz="{numbers(xyz)}" rpy="{numbers(rpy)}"/>'
    return f"<collision{named}>{origin}<geometry>{shape}</geometry></collision>"


def body(shapes, mass=10.0, inertia=None, material=None, **keys):
    """A model of one link, `base`. `shapes` is one geometry, or whole collisions."""
    inner = shapes if shapes.startswith("<collision") else collision(shapes)
    xml = robot(link("base", mass, [0.1 * mass] * 3 if inertia is None else inertia, inner=inner))
    return {"xml": xml, **({"links": {"base": {"contact": material}}} if material else {}), **keys}


def wall(material=None, shapes=None):
    """Its face is the plane z = 0."""
    return body(shapes or collision(box(20, 20, 1), (0, 0, -0.5)), material=material, root="fixed")


def watched(*models, **keys):
    """A simulation that notes the peak contact force on its first model."""
    return simulate(
        *models, requirements=[{"name": "peak", "measure": "contact_force", "of": "craft", "below": 1e9}], **keys
    )


def peak(sim):
    return sim.mission.verdicts[0].value


def energy(sim, bodies):
    """The kinetic energy of models of one link, given each one's mass and principal moments."""
    total = 0.0
    for model, (mass, moments) in zip(sim.models.values(), bodies, strict=False):
        state = model.state("world")
        spin = Rotation.from_quat(state.orientation).inv().apply(state.angular_velocity)
        total += 0.5 * mass * state.velocity @ state.velocity + 0.5 * spin @ (np.asarray(moments) * spin)
    return total


def dropped(shapes=None, material=ELASTIC, floor=None, mass=10.0, speed=0.1, height=0.2, **keys):
    """Strike a wall head on."""
    falling = body(shapes or sphere(height), mass, None, material, position=[0, 0, height + 0.137 * speed])
    sim = watched(falling | {"velocity": [0, 0, -speed]}, floor or wall(), **keys)
    sim.advance(2)
    return sim


def rebound(sim):
    return sim.model("craft").state().velocity[2]


def docked(gripper, other=None, **keys):
    hand = {"frame": "base", "position": [1, 0, 0], "target": "craft1::base", "speed": 9, "angular_speed": 9, **gripper}
    own, target = ({"xml": robot(link("base", *each))} for each in BODIES)
    peaks = [{"name": name, "measure": name, "of": "craft_hand", "below": 1e9} for name in ("force", "torque")]
    target |= {"position": [1, 0, 0], **(other or {})}
    sim = simulate(own | {"grippers": {"hand": hand}}, target, requirements=peaks, **keys)
    return sim, sim.device("craft_hand")


def driven(drive, xml=None, step=0.01, environment=None, **keys):
    sim = simulate({"xml": xml or rotor(6), "drives": {"j": drive}, **keys}, step=step, environment=environment or {})
    return sim, sim.joint("craft::j"), sim.device("craft_j_drive")
