"""The dynamics that controller authors get, against Pinocchio on seeded random trees."""

import numpy as np
import pinocchio
import pytest
from scenes import joint, limit, link, robot, simulate
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from onorbit.base.errors import InputError
from tests.physics.test_random_trees import random_robot, random_start
from validation.control_scenes import BENT, arm, servicer
from validation.pinocchio_reference import floating_model

ALIGNED = pinocchio.LOCAL_WORLD_ALIGNED


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10 * max(1.0, np.abs(expected).max(initial=0)))


class Reference:
    """Pinocchio at the simulation's state. Its velocity is `to_own` times ours, and its rate has `turning` more."""

    def __init__(self, sim, urdf, base="l0", follows=None):
        self.model = model = floating_model(urdf)
        self.data, dynamics = model.createData(), sim.model("craft").dynamics
        state, names = sim.link(f"craft::{base}").state("world"), list(model.names)[2:]
        back, joints = Rotation.from_quat(state.orientation).as_matrix().T, np.zeros((len(names), len(dynamics.joints)))
        for row, name in enumerate(names):
            leader, ratio = (follows or {}).get(name, (name, 1.0))
            joints[row, dynamics.joints.index(f"craft::{leader}")] = ratio
        self.to_own = block_diag(back, back, joints)
        self.q = np.array([*state.position, *state.orientation, *(sim.joint(f"craft::{n}").position for n in names)])
        rates = [sim.joint(name).velocity for name in dynamics.joints]
        self.u = np.array([*state.velocity, *state.angular_velocity, *rates])
        self.v = self.to_own @ self.u
        self.turning = np.concatenate([-np.cross(self.v[3:6], self.v[:3]), np.zeros(model.nv - 3)])

    def mass_matrix(self):
        upper = np.triu(pinocchio.crba(self.model, self.data, self.q))
        return self.to_own.T @ (upper + np.triu(upper, 1).T) @ self.to_own

    def bias_forces(self):
        return self.to_own.T @ pinocchio.rnea(self.model, self.data, self.q, self.v, self.turning)

    def jacobian(self, name):
        frame = self.model.getFrameId(name)
        return pinocchio.computeFrameJacobian(self.model, self.data, self.q, frame, ALIGNED) @ self.to_own

    def bias_acceleration(self, name):
        pinocchio.forwardKinematics(self.model, self.data, self.q, self.v, self.turning)
        frame = self.model.getFrameId(name)
        return pinocchio.getFrameClassicalAcceleration(self.model, self.data, frame, ALIGNED).vector

    def momentum_matrix(self):
        return pinocchio.computeCentroidalMap(self.model, self.data, self.q) @ self.to_own


@pytest.mark.parametrize("seed", range(8))
def test_a_random_tree_has_pinocchios_dynamics(seed):
    rng = np.random.default_rng(seed)
    urdf, _, names = random_robot(rng, 12)
    sim = simulate({"xml": urdf, **random_start(rng, names)}, {"xml": robot(link("other")), "position": [99, 0, 0]})
    dynamics = sim.model("craft").dynamics
    for _ in range(2):
        reference, hands = Reference(sim, urdf), ("l11", "l10")
        jacobian, momentum = np.vstack([reference.jacobian(hand) for hand in hands]), reference.momentum_matrix()
        reaction = -np.linalg.solve(momentum[:, :6], momentum[:, 6:])
        close(dynamics.velocity, reference.u)
        close(dynamics.mass_matrix(), reference.mass_matrix())
        close(dynamics.bias_forces(), reference.bias_forces())
        close(dynamics.jacobian(*hands), jacobian)
        close(dynamics.bias_acceleration("l11"), reference.bias_acceleration("l11"))
        close(dynamics.momentum_matrix(), momentum)
        close(dynamics.momentum_matrix() @ dynamics.velocity, np.ravel(sim.model("craft").momentum))
        close(dynamics.reaction_matrix(), reaction)
        generalized = jacobian[:, 6:] + jacobian[:, :6] @ reaction
        close(dynamics.generalized_jacobian(*hands), generalized)
        close(dynamics.manipulability("l11", part="linear"), np.linalg.det(generalized[:3] @ generalized[:3].T) ** 0.5)

        efforts = rng.normal(size=len(names))
        forces = reference.to_own @ np.concatenate([np.zeros(6), efforts])
        pushes = reference.to_own.T @ pinocchio.aba(reference.model, reference.data, reference.q, reference.v, forces)
        close(dynamics.generalized_mass_matrix() @ pushes[6:] + dynamics.generalized_bias_forces(), efforts)

        for part, rows in (("angular", slice(3, 6)), ("both", slice(6))):
            free = dynamics.reaction_null_space(part)
            assert free.shape[1] == len(names) - np.linalg.matrix_rank(reaction[rows])
            close(reaction[rows] @ free, 0.0)
        sim.advance(0.5)


def test_a_mimic_joints_armature_counts_by_the_square_of_its_ratio():
    bodies = "".join(
        f'<body><joint name="{name}" armature="{armature}"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body>'
        for name, armature in (("a", 0.2), ("b", 0.5))
    )
    gears = '<equality><joint joint1="b" joint2="a" polycoef="0 -3 0 0 0"/></equality>'
    sim = simulate(f"<mujoco><worldbody><body name='base'>{bodies}</body></worldbody>{gears}</mujoco>")
    close(sim.model("craft").dynamics.mass_matrix(), [[1.2 + 3**2 * 1.5]])


def test_a_mimic_joint_is_folded_into_its_leader():
    urdf = robot(
        link("l0", 50, (3, 4, 5)),
        *(link(f"l{index}", index, center=(0.2, 0.1, 0)) for index in (1, 2, 3)),
        joint("a", "l0", "l1", "revolute", (0.5, 0, 0), inner=limit()),
        joint(
            "b",
            "l1",
            "l2",
            "revolute",
            (0.4, 0, 0),
            axis=(0, 1, 0),
            inner=limit() + '<mimic joint="a" multiplier="-2"/>',
        ),
        joint("c", "l2", "l3", "prismatic", (0.3, 0, 0), inner=limit() + '<mimic joint="b" multiplier="0.1"/>'),
    )
    sim = simulate({"xml": urdf, "joint_positions": {"a": 0.3}, "joint_velocities": {"a": 0.5}})
    dynamics, reference = sim.model("craft").dynamics, Reference(sim, urdf, follows={"b": ("a", -2), "c": ("a", -0.2)})
    assert dynamics.joints == ("craft::a",)
    close(dynamics.mass_matrix(), reference.mass_matrix())
    close(dynamics.bias_forces(), reference.bias_forces())
    close(dynamics.jacobian("l3"), reference.jacobian("l3"))


def test_an_arm_mounted_as_its_own_model_has_the_dynamics_of_one_file():
    whole = simulate(servicer()).model("craft").dynamics
    alone = {**servicer(), "xml": robot(link("base", 0), *arm()), "mount": "craft::bus"}
    sim = simulate(robot(link("bus", 200, (60, 70, 80))), alone)
    for name in ("craft", "craft1"):
        dynamics = sim.model(name).dynamics
        assert dynamics.base == "craft::bus"
        np.testing.assert_allclose(dynamics.mass_matrix(), whole.mass_matrix(), atol=1e-6)
        np.testing.assert_allclose(
            dynamics.generalized_jacobian("craft1::hand"), whole.generalized_jacobian("hand"), atol=1e-8
        )


@pytest.mark.parametrize("root", ["fixed", "lvlh"])
def test_a_held_base_has_no_coordinates(root):
    free, held = (simulate(servicer(root=kind)).model("craft").dynamics for kind in ("free", root))
    assert held.base is None
    close(held.mass_matrix(), free.mass_matrix()[6:, 6:])
    close(held.generalized_jacobian("hand"), free.jacobian("hand")[:, 6:])
    assert held.reaction_null_space().shape == (len(BENT), len(BENT))
    with pytest.raises(InputError, match="does not float"):
        held.momentum_matrix()


def test_a_stiff_servo_adds_no_inertia():
    stiff = simulate(servicer(servos={"j6": {"p": 1e7, "d": 1e5}}))
    close(stiff.model("craft").dynamics.mass_matrix(), simulate(servicer()).model("craft").dynamics.mass_matrix())


def test_unknown_names_are_refused():
    dynamics = simulate(servicer()).model("craft").dynamics
    with pytest.raises(InputError, match="Did you mean 'craft::hand'"):
        dynamics.jacobian("hnd")
    with pytest.raises(InputError, match="no part 'turn'"):
        dynamics.reaction_null_space("turn")
