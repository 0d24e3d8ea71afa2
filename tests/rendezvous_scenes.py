"""A chaser and its client, and SciPy's propagation of both."""

import math

import numpy as np
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from tests.base_craft import BUS, INERTIA, MASS
from tests.scenes import link, robot, simulate

MU, RADIUS, J2 = 3.986004418e14, 6378137.0, 1.08262668e-3
ROUND = {"semi_major_axis": 7143.0, "inclination": 98.4}
OVAL = {"semi_major_axis": 10_000.0, "eccentricity": 0.3, "inclination": 40, "mean_anomaly_ini": 300}
RATE = math.sqrt(MU / 7143e3**3)
PERIOD = math.tau / RATE
LAYOUT = {"type": "corners", "size": 1, "max_thrust": 5}
ENGINE = {"name": "main", "position": [-0.5, 0.01, 0], "direction": [1, 0, 0], "max_thrust": 100}
CENTER = (0.1, -0.05, 0.08)
LOPSIDED = robot(link("base", MASS, INERTIA, center=CENTER))


def meet(craft=None, control=None, client=None, orbit=ROUND, others=None, **keys):
    models = {"name": "client", "xml": LOPSIDED} | (client or {}), {"name": "chaser", "xml": BUS} | (craft or {})
    if control is not None:
        models[1].setdefault("thruster_layout", LAYOUT)
        keys["control"] = {"c": {"type": "rendezvous", "model": "chaser", "client": "client"} | control} | (
            others or {}
        )
    keys["environment"] = {"contacts": False} | keys.get("environment", {})
    return simulate(*models, **{"orbit": orbit, "step": 0.25} | keys)


def eci(sim, name, is_lopsided=False):
    """Of the centre of mass, from the link's own state."""
    state = sim.link(f"{name}::base").state("eci")
    arm = Rotation.from_quat(state.orientation).apply(CENTER) * (is_lopsided or name == "client")
    return np.append(state.position + arm, state.velocity + np.cross(state.angular_velocity, arm))


def falling(state, seconds, j2=0.0):
    def rates(_time, y):
        r = np.linalg.norm(y[:3])
        bulge = 1.5 * j2 * (RADIUS / r) ** 2 * (np.array([1, 1, 3]) - 5 * (y[2] / r) ** 2)
        return np.append(y[3:], -MU * y[:3] / r**3 * (1 + bulge))

    return solve_ivp(rates, (0, seconds), state, "DOP853", rtol=1e-13, atol=1e-9, dense_output=True).sol


def seen(client, craft):
    """The position and velocity in the client's lvlh."""
    momentum = np.cross(client[:3], client[3:])
    x, z = client[:3] / np.linalg.norm(client[:3]), momentum / np.linalg.norm(momentum)
    axes, apart = np.array([x, np.cross(z, x), z]), craft - client
    return axes @ apart[:3], axes @ (apart[3:] - np.cross(momentum / (client[:3] @ client[:3]), apart[:3]))


def now(sim):
    return seen(eci(sim, "client"), eci(sim, "chaser", is_lopsided=True))


def ahead(sim, seconds, j2=0.0):
    client, craft = (falling(eci(sim, name), seconds, j2) for name in ("client", "chaser"))
    return np.array([seen(client(time), craft(time))[0] for time in np.linspace(0, seconds, 601)])


def finish(sim, limit=10_000):
    end = sim.time + limit
    while sim.device("c").read().burns_left and sim.time < end:
        sim.advance(10)
    assert not sim.device("c").read().burns_left
    return sim.device("c").read()
