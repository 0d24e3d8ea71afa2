"""Scenes with a plume along +x, and its law worked out with none of onorbit's code."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import quad
from scipy.spatial.transform import Rotation

from tests.scenes import link, numbers, robot, simulate

THRUST, HEAVY = 22.0, 1e12


@dataclass(frozen=True)
class Law:
    gamma: float = 1.3
    limit_angle: float = 1.2
    specular: float = 0.0
    diffuse: float = 0.0

    def profile(self, angle):
        return np.maximum(np.cos(np.pi / 2 * np.minimum(angle / self.limit_angle, 1)), 0) ** (2 / (self.gamma - 1))

    def axial(self, start, stop):
        return quad(lambda angle: np.pi * self.profile(angle) * np.sin(2 * angle), start, stop, epsabs=0)[0]

    def flux(self, directions):
        """In N/sr."""
        return THRUST * self.profile(np.arccos(np.clip(directions[..., 0], -1, 1))) / self.axial(0, self.limit_angle)

    def traction(self, points, inward):
        """In Pa, on a lit surface."""
        distance = np.linalg.norm(points, axis=-1, keepdims=True)
        directions = points / distance
        cosine = np.sum(directions * inward, axis=-1, keepdims=True)
        leaving = self.specular * (directions - 2 * cosine * inward) - self.diffuse * 2 / 3 * inward
        return self.flux(directions)[..., None] * cosine / distance**2 * (directions - leaving)


PLAIN = Law()


@dataclass(frozen=True)
class Solid:
    """A box, or with `is_ball` a sphere whose diameter is its first size."""

    size: tuple
    position: tuple
    turn: tuple = (0, 0, 0)  # a rotation vector
    is_ball: bool = False

    def model(self, mass=HEAVY, **keys):
        shape = f'<sphere radius="{self.size[0] / 2}"/>' if self.is_ball else f'<box size="{numbers(self.size)}"/>'
        placing = {"position": self.position, "orientation": Rotation.from_rotvec(self.turn).as_quat()}
        return {"xml": robot(link("base", mass, [mass] * 3, shape=shape)), "frame": "world"} | placing | keys

    def distance(self, directions):
        """Along rays from the origin, or infinity."""
        axes, half = Rotation.from_rotvec(self.turn).as_matrix(), np.divide(self.size, 2)
        if self.is_ball:
            along = directions @ self.position
            room = half[0] ** 2 - np.dot(self.position, self.position) + along**2
            return np.where((room > 0) & (along > 0), along - np.sqrt(np.abs(room)), np.inf)
        with np.errstate(divide="ignore"):
            ends = np.array([(self.position @ axes + side * half) / (directions @ axes) for side in (-1, 1)])
        near, far = ends.min(axis=0).max(axis=-1), ends.max(axis=0).min(axis=-1)
        return np.where((near <= far) & (near > 0), near, np.inf)

    def surface(self, count):
        """Return points of the midpoint rule, with their inward normals and areas."""
        axes, half = Rotation.from_rotvec(self.turn).as_matrix(), np.divide(self.size, 2)
        if self.is_ball:
            index = np.arange(count**2) + 0.5
            z, around = 1 - 2 * index / count**2, np.pi * (1 + 5**0.5) * index
            out = np.column_stack((np.sqrt(1 - z**2) * np.cos(around), np.sqrt(1 - z**2) * np.sin(around), z))
            return self.position + half[0] * out, -out, np.full(count**2, 4 * np.pi * half[0] ** 2 / count**2)
        grid = np.stack(np.meshgrid(*[(2 * np.arange(count) + 1) / count - 1] * 2), axis=-1).reshape(-1, 2)
        faces = [(axis, -np.sign(height)) for axis, height in enumerate(self.position @ axes) if height]
        points = np.vstack([np.insert(grid, axis, side, axis=1) for axis, side in faces]) * half
        inward = np.repeat([-side * axes[:, axis] for axis, side in faces], count**2, axis=0)
        areas = np.repeat([4 * np.prod(np.delete(half, axis)) / count**2 for axis, _ in faces], count**2)
        return self.position + points @ axes.T, inward, areas


def quadrature(solid, screens=(), law=PLAIN, count=400):
    """Return the force on a solid, the torque about its middle, and the peak pressure."""
    points, inward, areas = solid.surface(count)
    distance = np.linalg.norm(points, axis=1)
    is_lit = np.sum(points * inward, axis=1) > 0
    for screen in screens:
        is_lit &= screen.distance(points / distance[:, None]) > distance
    traction = law.traction(points, inward) * is_lit[:, None]
    return areas @ traction, areas @ np.cross(points - solid.position, traction), np.sum(traction * inward, 1).max()


def jet(law=PLAIN, **keys):
    return {"name": "jet", "direction": [-1, 0, 0], "max_thrust": THRUST, "plume": vars(law)} | keys


def firing(*targets, thrusters=None, xml=None, craft=None, environment=None, **keys):
    """The craft is at the origin, with every thruster on. The targets are `craft1`, `craft2` and so on."""
    thrusters = thrusters or [jet()]
    source = {"xml": xml or robot(link("base", HEAVY, [HEAVY] * 3)), "frame": "world", "thrusters": thrusters}
    models = [each.model() if isinstance(each, Solid) else each for each in targets]
    sim = simulate(source | (craft or {}), *models, environment={"contacts": False} | (environment or {}), **keys)
    sim.device("craft::thrusters").set([1] * len(thrusters))
    return sim


def plume_on(sim, name):
    return sim.link(name).wrenches()["plume"]


def errors(solids, law=PLAIN, count=400, models=None, **keys):
    """For each solid: the errors in its force, its torque over force × radius, and its peak pressure, as shares."""
    sim, found = firing(*(models or solids), thrusters=[jet(law)], **keys), []
    sim.advance(0.01)
    for number, solid in enumerate(solids, 1):
        force, torque, peak = quadrature(solid, [each for each in solids if each is not solid], law, count)
        wrench, size = plume_on(sim, f"craft{number}::base"), np.linalg.norm(force)
        turning = np.linalg.norm(wrench.torque - torque) / (size * np.linalg.norm(solid.size) / 2)
        pressure = sim.device(f"craft{number}::plume").read().pressure
        found.append((np.linalg.norm(wrench.force - force) / size, turning, abs(pressure / peak - 1)))
    return np.array(found)


def box_mesh(path, size, cuts=1):
    """Write a box as an OBJ file, with each face cut into a grid, and return its geometry."""
    lines, steps = [], np.linspace(-0.5, 0.5, cuts + 1)
    for axis, side, i, j in np.ndindex(3, 2, cuts, cuts):
        corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)][:: 2 * side - 1]
        lines += [f"v {numbers(np.roll([side - 0.5, steps[u], steps[v]], axis) * size)}" for u, v in corners]
        lines.append("f -4 -3 -2 -1")
    path.write_text("\n".join(lines))
    return f'<mesh filename="{path}"/>'


def seen(shape, name="base", at=(0, 0, 0), mass=HEAVY):
    """A link whose shape does not collide."""
    visual = f'<visual><origin xyz="{numbers(at)}"/><geometry>{shape}</geometry></visual>'
    return link(name, mass, [mass] * 3, inner=visual)
