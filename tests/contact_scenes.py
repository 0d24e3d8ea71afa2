"""Bodies that strike each other, for the tests of contact."""

import numpy as np
from scenes import link, numbers, robot, simulate
from scipy.spatial.transform import Rotation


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
