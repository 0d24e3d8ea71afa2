"""Seeded random robots, each written as URDF and as SDF."""

import numpy as np
import pytest
from scenes import LOW_ORBIT, angle_between, history, joint, limit, link, numbers, robot, sdf_model, simulate
from scipy.spatial.transform import Rotation

from validation.pinocchio_reference import floating_model, fly


def random_robot(rng, count=6):
    """Return its URDF and SDF, and its joints' names."""
    urdf, sdf, names = [], [], []
    for index in range(count):
        axes, (a, b, c) = Rotation.random(rng=rng).as_matrix(), rng.uniform(0.1, 1, 3)
        inertia, mass, center = (
            axes @ np.diag([a + b, b + c, a + c]) @ axes.T,
            rng.uniform(1, 20),
            rng.normal(0, 0.2, 3),
        )
        urdf.append(link(f"l{index}", mass, inertia, center))
        entries = {f"i{'xyz'[i]}{'xyz'[j]}": float(inertia[i, j]) for i in range(3) for j in range(i, 3)}
        matrix = "".join(f"<{key}>{value!r}</{key}>" for key, value in entries.items())
        inertial = f"<pose>{numbers(center)} 0 0 0</pose><mass>{mass!r}</mass><inertia>{matrix}</inertia>"
        pose = ""
        if index:
            parent, kind = f"l{rng.integers(index)}", rng.choice(["revolute", "revolute", "prismatic", "fixed"])
            xyz, rpy, axis = rng.normal(0, 0.5, 3), rng.uniform(-3, 3, 3), axes[0]
            urdf.append(joint(f"j{index}", parent, f"l{index}", kind, xyz, rpy, axis, limit()))
            pose = f'<pose relative_to="{parent}">{numbers(xyz)} {numbers(rpy)}</pose>'
            ends = f"<parent>{parent}</parent><child>l{index}</child>"
            bounds = "<lower>-100</lower><upper>100</upper><effort>1e6</effort><velocity>1e3</velocity>"
            sdf_axis = f"<axis><xyz>{numbers(axis)}</xyz><limit>{bounds}</limit></axis>"
            sdf.append(f'<joint name="j{index}" type="{kind}">{ends}{sdf_axis}</joint>')
            names += [f"j{index}"] * (kind != "fixed")
        sdf.append(f'<link name="l{index}">{pose}<inertial>{inertial}</inertial></link>')
    return robot(*urdf), sdf_model(*sdf), names


def random_start(rng, names):
    return {
        "orientation": Rotation.random(rng=rng).as_quat(),
        "position": rng.normal(0, 5, 3),
        "velocity": rng.normal(0, 0.1, 3),
        "angular_velocity": rng.normal(0, 0.1, 3),
        "joint_positions": {name: rng.uniform(-1, 1) for name in names},
        "joint_velocities": {name: rng.normal(0, 0.2) for name in names},
    }


@pytest.mark.parametrize("seed", range(6))
def test_a_random_tree_moves_as_in_pinocchio(seed):
    rng = np.random.default_rng(seed)
    urdf, _, names = random_robot(rng)
    start, model = random_start(rng, names), floating_model(urdf)
    order = list(model.names)[2:]
    efforts = rng.normal(0, 0.05, len(order))
    sim = simulate({"xml": urdf, **start})
    for name, effort in zip(order, efforts, strict=True):
        sim.joint(f"craft::{name}").set_effort(effort)
    sim.advance(5)
    back = Rotation.from_quat(start["orientation"]).inv()
    position = [*start["position"], *start["orientation"], *map(start["joint_positions"].get, order)]
    twist = back.apply([start["velocity"], start["angular_velocity"]]).ravel()
    expected = fly(model, position, [*twist, *map(start["joint_velocities"].get, order)], (0, 5), lambda *_: efforts)[5]
    base = sim.link("craft::l0").state("world")
    np.testing.assert_allclose(base.position, expected[:3], rtol=0, atol=1e-8)
    assert angle_between(base.orientation, expected[3:7]) < 1e-8
    np.testing.assert_allclose([sim.joint(f"craft::{name}").position for name in order], expected[7:], atol=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_urdf_and_sdf_of_one_robot_move_identically(seed):
    rng = np.random.default_rng(100 + seed)
    urdf, sdf, names = random_robot(rng, 8)
    keys = random_start(rng, names) | {"servos": {names[0]: {"target": 0.2}}}
    first, second = (history(simulate({"xml": xml, **keys}, orbit=LOW_ORBIT), 20, rate=1) for xml in (urdf, sdf))
    np.testing.assert_allclose(first.links, second.links, rtol=0, atol=1e-9)
    np.testing.assert_allclose(first.joint_positions, second.joint_positions, rtol=0, atol=1e-9)
