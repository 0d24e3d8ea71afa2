"""Seeded craft, driven hard: at any step they move as Pinocchio and SciPy say, and keep their momentum."""

import numpy as np
import pinocchio
import pytest
from scenes import angle_between, joint, limit, link, numbers, robot, simulate
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from validation.pinocchio_reference import configuration_rate, floating_model

COMMANDS = 2  # a new step command each second


def random_craft(rng, is_chain):
    """Masses span four decades. Return the URDF."""
    parts, count = [], 6 if is_chain else rng.integers(3, 7)
    for index in range(count):
        mass = 10 ** rng.uniform(0, 1.5) if is_chain and index else 10 ** rng.uniform(-1.5 if index else 1, 2.5)
        axes, (a, b, c) = Rotation.random(rng=rng).as_matrix(), mass * rng.uniform(0.005, 0.05, 3)
        parts.append(link(f"l{index}", mass, axes @ np.diag([a + b, b + c, a + c]) @ axes.T, rng.normal(0, 0.15, 3)))
        if index:
            parent = index - 1 if is_chain or rng.random() < 0.6 else rng.integers(index)
            kind = "revolute" if is_chain or rng.random() < 0.8 else "prismatic"
            place = rng.normal(0, 0.4, 3)
            parts.append(joint(f"j{index}", f"l{parent}", f"l{index}", kind, place, axis=axes[0], inner=limit()))
    return robot(*parts)


class Reference:
    """`tip` closes a loop: a point of the last link, which a ball joint holds to the base."""

    def __init__(self, urdf, tip=None):
        self.model = model = floating_model(urdf)
        self.names, self.tip = list(model.names)[2:], tip
        if tip is not None:
            self.frame = model.addFrame(
                pinocchio.Frame("tip", model.njoints - 1, 0, pinocchio.SE3(np.eye(3), tip), pinocchio.OP_FRAME)
            )
        self.data, self.state = model.createData(), np.append(pinocchio.neutral(model), np.zeros(model.nv))
        self.inertias = np.diag(pinocchio.crba(model, self.data, pinocchio.neutral(model)))[6:].copy()

    def advance(self, seconds, efforts):
        flight = solve_ivp(self._rate, (0, seconds), self.state, "LSODA", rtol=1e-9, atol=1e-10, args=[efforts])
        self.state = flight.y[:, -1]

    def _rate(self, _time, state, efforts):
        model, data = self.model, self.data
        q, v = pinocchio.normalize(model, state[: model.nq]), state[model.nq :]
        acceleration = pinocchio.aba(model, data, q, v, np.append(np.zeros(6), efforts(q[7:], v[6:]))).copy()
        if self.tip is not None:
            jacobian, bias = self._loop(q, v)
            response = np.linalg.solve(pinocchio.crba(model, data, q), jacobian.T)
            acceleration -= response @ np.linalg.solve(jacobian @ response, jacobian @ acceleration + bias)
        return np.append(configuration_rate(q, v), acceleration)

    def _loop(self, q, v):
        """Seen from the base, so with that at rest at the origin."""
        model, data, aligned = self.model, self.data, pinocchio.LOCAL_WORLD_ALIGNED
        q, v = np.append(pinocchio.neutral(model)[:7], q[7:]), np.append(np.zeros(6), v[6:])
        jacobian = pinocchio.computeFrameJacobian(model, data, q, self.frame, aligned)[:3].copy()
        jacobian[:, :6] = 0
        pinocchio.forwardKinematics(model, data, q, v, np.zeros(model.nv))
        return jacobian, pinocchio.getFrameClassicalAcceleration(model, data, self.frame, aligned).linear.copy()


def closed(urdf, tip):
    """URDF has no loops, but a <gazebo> block may add a joint."""
    ball = (
        f'<joint name="loop" type="ball"><parent>l0</parent><child>l5</child><pose>{numbers(tip)} 0 0 0</pose></joint>'
    )
    return urdf.replace("</robot>", f"<gazebo>{ball}</gazebo></robot>")


def compare(seed, has_loop, steps=(0.1, 0.01, 0.001)):
    """Return the largest errors: of a joint or the base's attitude, of the centre of mass, and of the momenta."""
    rng = np.random.default_rng(seed)
    urdf, tip = random_craft(rng, has_loop), rng.normal(0, 0.4, 3) if has_loop else None
    reference = Reference(urdf, tip)
    names, inertias, count = reference.names, reference.inertias, len(reference.names)
    bandwidths = 10 ** rng.uniform(0.5, 1 if has_loop else 2.3, count)
    p, d = inertias * bandwidths**2, 2 * rng.uniform(0.3, 3, count) * inertias * bandwidths
    limits = inertias * 10 ** rng.uniform(-0.5, 0.5 if has_loop else 1.5, count)
    servos = {name: {"p": p[at], "d": d[at], "effort_limit": limits[at]} for at, name in enumerate(names)}
    sims = [simulate({"xml": closed(urdf, tip) if has_loop else urdf, "servos": servos}, step=step) for step in steps]
    start, errors = sims[0].model("craft").state("world").position, []
    for _ in range(COMMANDS):
        targets = rng.uniform(-0.5, 0.5, count)
        for sim in sims:
            for name, target in zip(names, targets, strict=True):
                sim.joint(f"craft::{name}").set_position(target)
        for _ in range(5):
            reference.advance(0.2, lambda q, v, targets=targets: np.clip(p * (targets - q) - d * v, -limits, limits))
            for sim in sims:
                with sim.tap(5) as tap:
                    sim.advance(0.2)
                positions = [sim.joint(f"craft::{name}").position for name in names]
                turned = angle_between(sim.link("craft::l0").state("world").orientation, reference.state[3:7])
                error = max(turned, *np.abs(positions - reference.state[7 : 7 + count]))
                moved = np.linalg.norm(sim.model("craft").state("world").position - start)
                errors.append([error, moved, np.abs(tap.drain().momentum).max() / reference.data.M[0, 0]])
    assert not [note for sim in sims for note in sim.notes if "followed" in note.text]
    return np.max(errors, axis=0)


@pytest.mark.parametrize(
    ("seed", "has_loop"), [*((seed, False) for seed in range(8)), *((seed, True) for seed in range(3))]
)
def test_any_step_gives_the_independent_answer(seed, has_loop):
    angle, center, momentum_per_kilogram = compare(seed, has_loop)
    assert angle < 1e-3
    assert center < 1e-8
    assert momentum_per_kilogram < 1e-7
