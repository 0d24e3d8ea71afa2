"""Seeded random MJCF models, against what MuJoCo itself makes of the same text."""

import mujoco
import numpy as np
import pytest
from scenes import angle_between, numbers, simulate
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from urdf_samples import read, write

EXACT = 1e-9


def random_mjcf(rng, count=6):
    """Every way to turn a frame or give a mass, and bodies with none, one or several joints."""
    in_degrees = rng.random() < 0.5
    angle = 57 if in_degrees else 1

    def normal(size, spread=1.0):
        return numbers(rng.normal(0, spread, size))

    def placed():
        turns = {
            "quat": normal(4),
            "euler": normal(3, angle),
            "axisangle": f"{normal(3)} {normal(1, angle)}",
            "xyaxes": normal(6),
            "zaxis": normal(3),
        }
        return 'pos="{}" {}="{}"'.format(normal(3, 0.4), *list(turns.items())[rng.integers(5)])

    def geom():
        kind, size = rng.choice(["box", "sphere", "capsule", "cylinder", "ellipsoid", "mesh"]), rng.uniform(0.1, 0.3, 3)
        mass = rng.choice(["", f'mass="{rng.uniform(1, 9)}"', 'class="light"'])
        if kind == "mesh":
            return f'<geom type="mesh" mesh="rock" {placed()} {mass}/>'
        if kind == "capsule":
            return f'<geom type="capsule" size="{size[0]}" fromto="{normal(6, 0.3)}" {mass}/>'
        pose, is_shell = placed(), rng.choice(["true", "false"])
        return f'<geom type="{kind}" size="{numbers(size)}" {pose} {mass} shellinertia="{is_shell}"/>'

    def joint(name, kind):
        if kind == "ball":
            losses = 'damping="{}" armature="{}"'.format(*rng.uniform(0, 0.3, 2))
            return f'<joint name="{name}" type="ball" pos="{normal(3, 0.2)}" {losses}/>'
        unit = angle if kind == "hinge" else 1
        values = {"ref": rng.normal(0, 0.3 * unit), "springref": rng.normal(0, 0.3 * unit)}
        values |= {key: rng.uniform(0, 0.5) for key in ("stiffness", "damping", "armature")}
        chosen = " ".join(f'{key}="{value}"' for key, value in values.items() if rng.random() < 0.5)
        return f'<joint name="{name}" type="{kind}" pos="{normal(3, 0.2)}" axis="{normal(3)}" {chosen}/>'

    parents = [None, *(rng.integers(index) for index in range(1, count))]
    sets = ["", "hinge", "hinge", "slide", "ball", "hinge hinge", "slide hinge", "slide ball"]

    def body(index):
        kinds = rng.choice(sets).split()
        inside = "".join(joint(f"j{index}_{n}", kind) for n, kind in enumerate(kinds)) if index else "<freejoint/>"
        if rng.random() < 0.3:
            a, b, c = rng.uniform(0.1, 1, 3)
            inside += f'<inertial {placed()} mass="{rng.uniform(1, 20)}" diaginertia="{a + b} {b + c} {a + c}"/>'
        inside += f'{geom()}<frame {placed()}>{geom()}<site name="s{index}" {placed()}/></frame>'
        children = "".join(body(child) for child in range(count) if parents[child] == index)
        return f'<body name="b{index}" {placed()}>{inside}{children}</body>'

    return f"""<mujoco>
<compiler angle="{"degree" if in_degrees else "radian"}" eulerseq="{rng.choice(["xyz", "ZYX", "zxZ"])}"/>
<option gravity="0 0 0"/>
<default><geom contype="0" conaffinity="0"/><default class="light"><geom density="300"/></default></default>
<asset><mesh name="rock" vertex="{normal(24, 0.2)}"/></asset>
<worldbody>{body(0)}</worldbody>
</mujoco>"""


def compiled(text):
    model = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    return model, data


def fly(model, data, seconds):
    """SciPy integrates MuJoCo's accelerations, since MuJoCo's own methods are of second order in attitude."""
    turning = [
        (one.qposadr[0] + 3 * (one.type[0] == 0), one.dofadr[0] + 3 * (one.type[0] == 0))
        for one in map(model.joint, range(model.njnt))
        if one.type[0] < 2
    ]
    is_scalar, has_scalar = np.ones(model.nq, bool), np.ones(model.nv, bool)
    for at, dof in turning:
        is_scalar[at : at + 4] = has_scalar[dof : dof + 3] = False

    def rates(_, state):
        data.qpos, data.qvel = np.split(state, [model.nq])
        mujoco.mj_forward(model, data)
        rate = np.zeros(model.nq)
        rate[is_scalar] = data.qvel[has_scalar]
        for at, dof in turning:
            mujoco.mju_mulQuat(rate[at : at + 4], state[at : at + 4], np.append(0, data.qvel[dof : dof + 3] / 2))
        return np.append(rate, data.qacc)

    end = solve_ivp(rates, (0, seconds), np.append(data.qpos, data.qvel), "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    rates(seconds, end)


def gaps(sim, model, data):
    """Return the largest of every body's differences in position, attitude, velocity and spin."""
    found, twist = [], np.zeros(6)
    for body in range(1, model.nbody):
        ours = sim.link(f"craft::{model.body(body).name}").state("world")
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body, twist, False)
        found += [*(ours.position - data.xpos[body]), angle_between(ours.orientation, np.roll(data.xquat[body], -1))]
        found += [*(ours.angular_velocity - twist[:3]), *(ours.velocity - twist[3:])]
    return np.abs(found).max()


@pytest.mark.parametrize("seed", range(12))
def test_masses_and_frames_are_mujocos(seed, tmp_path):
    text = random_mjcf(np.random.default_rng(seed))
    (model, data), sim = compiled(text), simulate({"xml": text})
    description, notes = read(write(tmp_path / "craft.xml", text))
    assert notes == []
    assert sim.model("craft").mass == pytest.approx(model.body_mass.sum(), rel=EXACT)
    assert gaps(sim, model, data) < 1e-12
    profile = sim.add_profile("all", "craft")
    for link in (link for link in description.links if not link.name.endswith("_link")):
        body, site = model.body(link.name), data.site(f"s{link.name[1:]}")
        axes = Rotation.from_quat(body.iquat, scalar_first=True).as_matrix()
        assert link.inertial.mass == body.mass[0]
        np.testing.assert_allclose(link.inertial.center, body.ipos, rtol=0, atol=1e-12)
        np.testing.assert_allclose(link.inertial.inertia, axes * body.inertia @ axes.T, rtol=EXACT, atol=1e-12)
        seen = profile.export_link(site.name, site.name).read()
        np.testing.assert_allclose(seen.position, site.xpos, rtol=0, atol=1e-12)
        np.testing.assert_allclose(Rotation.from_quat(seen.orientation).as_matrix().ravel(), site.xmat, atol=1e-12)


def free_motion_gap(seed):
    rng = np.random.default_rng(seed)
    model, data = compiled(text := random_mjcf(rng))
    spin, velocity = rng.normal(0, 0.3, (2, 3))
    data.qvel[:3] = velocity + np.cross(spin, data.qpos[:3])  # the keys are for the model's frame, the file's origin
    data.qvel[3:6], data.qvel[6:] = spin @ data.xmat[1].reshape(3, 3), rng.normal(0, 0.3, model.nv - 6)
    speeds = {name: data.joint(name).qvel.tolist() for name in (model.joint(n).name for n in range(1, model.njnt))}
    sim = simulate(
        {"xml": text, "velocity": velocity, "angular_velocity": spin, "joint_velocities": speeds}, tolerance=1e-12
    )
    sim.advance(2)
    fly(model, data, 2)
    scalars = [name for name, speed in speeds.items() if len(speed) == 1]
    return max(
        [gaps(sim, model, data), *(abs(sim.joint(f"craft::{n}").position - data.joint(n).qpos[0]) for n in scalars)]
    )


@pytest.mark.parametrize("seed", range(100, 112))
def test_free_motion_is_mujocos(seed):
    assert free_motion_gap(seed) < EXACT
