"""Craft that bend and slosh, and their whole energy."""

import mujoco
import numpy as np

from onorbit.parts.flexure.beam_law import mass_matrix
from tests.scenes import joint, link, robot, write_scenario
from tests.viewer_scenes import visual

BUS = link("bus", 900, [500, 700, 820])


def rod(name, mass, length, polar=0.01, **keys):
    across = mass * length**2 / 12 + polar / 2
    return link(name, mass, [polar, across, across], (length / 2, 0, 0), **keys)


def plate(name, mass=60, length=6, width=2, gap=0.5, **keys):
    """It lies along x, and z is its normal."""
    moments = mass / 12 * np.array([width**2, length**2, width**2 + length**2])
    return link(name, mass, moments, (gap + length / 2, 0, 0), **keys)


def on_bus(*parts, root="part", xyz=(1, 0.2, -0.1), rpy=(0, 0, 0)):
    return robot(BUS, joint("root", "bus", root, "fixed", xyz, rpy), *parts)


def bending_craft():
    """A `wing` with a camera and a point, a `fin` with one listed mode, and a `boom` with a red load."""
    panel = visual('<box size="6 2 0.04"/>', "0.1 0.2 0.7", "3.5 0 0")
    xml = robot(
        link("bus", 900, [500, 700, 820], inner=visual('<box size="2 2 2"/>', "0.6 0.6 0.6")),
        plate("wing", inner=panel),
        plate("fin", inner=panel),
        rod("boom", 20, 5, inner=visual('<box size="5 0.15 0.15"/>', "0.9 0.9 0.9", "2.5 0 0")),
        link("load", 30, [2, 3, 4], inner=visual('<box size="1 1 1"/>', "1 0 0")),
        link("camera", inner=visual('<sphere radius="0.15"/>', "0 1 0")),
        joint("north", "bus", "wing", "fixed", (0, 1, 0), (0, 0, np.pi / 2)),
        joint("south", "bus", "fin", "fixed", (0, -1, 0), (0, 0, -np.pi / 2)),
        joint("shoulder", "bus", "boom", "fixed", (1, 0, 0.3)),
        joint("wrist", "boom", "load", "fixed", (5, 0, 0)),
        joint("bracket", "wing", "camera", "fixed", (6, 0.8, 0)),
    )
    beam = {"length": 5, "bending_stiffness": [2e4, 3e4], "torsional_stiffness": 1e4, "max_frequency": 3}
    wing = {"out_of_plane": 0.3, "in_plane": 0.7, "torsion": 1.1, "damping_ratio": 0.005}
    links = {
        "wing": {"wing": wing, "points": {"mast": [4, 0, 0]}},
        "fin": {"modes": [{"frequency": 0.25, "damping_ratio": 0.005, "participation": [0, 0, 6.06, 0, -29.4, 0]}]},
        "boom": {"beam": beam | {"damping_ratio": 0.01}},
    }
    return {"xml": xml, "links": links}


def kicked(folder, **keys):
    """That craft's scenario, with a push along z for its first second."""
    (folder / "kick.py").write_text("def kick(sim):\n    sim.device('craft::thrusters').set([float(sim.time < 1)])\n")
    thruster = {"name": "jet", "direction": [0, 0, 1], "position": [0.2, 0, -1], "max_thrust": 20}
    controller = {"python": "kick.py:kick", "rate": 10}
    return write_scenario(folder, bending_craft() | {"thrusters": [thruster]}, controllers=[controller], **keys)


def spectrum_peak(times, values, low, high):
    """The frequency in Hz, between these two, at which a signal is strongest."""
    frequencies, window = np.linspace(low, high, 2001), np.hanning(len(times))
    strengths = np.abs(np.exp(-2j * np.pi * np.outer(frequencies, times)) @ (window * (values - values.mean())))
    return frequencies[strengths.argmax()]


def whole_energy(sim):
    """The rigid links' by MuJoCo on a copy, the springs', and the inner motions' from their own definitions."""
    engine = sim._engine
    model, data = engine.mechanism.model, mujoco.MjData(engine.mechanism.model)
    data.qpos[:], data.qvel[:] = engine.data.qpos, engine.data.qvel
    mujoco.mj_forward(model, data)
    scalar = engine.scene.dofs.position_index >= 0
    total = 0.5 * data.qvel @ mass_matrix(model, data) @ data.qvel
    total += 0.5 * engine.scene.dofs.joint_stiffness[scalar] @ data.qpos[engine.scene.dofs.position_index[scalar]] ** 2

    def twist(name):
        state = sim.link(name).state("world")
        axes = data.xmat[engine.mechanism.links[name].body].reshape(3, 3)
        return axes.T @ state.velocity, axes.T @ state.angular_velocity

    for name, body in engine.mechanism.links.items():
        if modes := body.link.modes:
            device, (velocity, spin) = name.replace("::", "_") + "_flexure", twist(name)
            moment = sim.state[f"{device}.coordinates"] @ modes.participation[:, :3]
            momenta = sim.state[f"{device}.rates"] @ modes.participation
            strains, rates = modes.frequencies * sim.state[f"{device}.coordinates"], sim.state[f"{device}.rates"]
            total += (strains @ strains + rates @ rates) / 2
            total += velocity @ (momenta[:3] + np.cross(spin, moment)) + spin @ momenta[3:]
    for tank in engine.mechanism.placements[0].description.actuators.tanks:
        read, (velocity, spin) = sim.device(f"craft_{tank.name}_tank").read(), twist(f"craft::{tank.link}")
        rest = np.array(tank.position) + (
            0 if not read.length else -read.length * np.array(tank.slosh.axis)
        )  # a sphere's
        at_rest = velocity + np.cross(spin, rest)
        moving = at_rest + np.cross(spin, read.displacement) + read.velocity
        stored = 0 if read.length else tank.slosh.frequency**2 * read.displacement @ read.displacement
        total += 0.5 * read.slosh_mass * (moving @ moving - at_rest @ at_rest + stored)
    return total
