"""Slosh, blow-down and jet damping against closed forms and potential flow."""

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.special import lpmv

import onorbit
from tests.flexible_scenes import spectrum_peak
from tests.scenes import link, robot, simulate

G0 = 9.80665
CYLINDER = {"shape": "cylinder", "radius": 0.5, "height": 1.5, "density": 1000}
SPHERE = {"shape": "sphere", "radius": 0.5, "density": 1000}


def tanked(tank, mass=1e7, inertia=1e9, environment=None, step=0.01, **keys):
    craft = {
        "xml": robot(link("base", mass, np.full(3, 1.0) * inertia)),
        "tanks": [{"name": "t", "position": [0, 0, 0], **tank}],
    }
    return simulate(craft | keys, environment=environment or {}, step=step)


def engine(thrust, **keys):
    return [{"name": "main", "direction": [0, 0, 1], "max_thrust": thrust, "specific_impulse": 1e9, **keys}]


def swing(sim, seconds):
    sim.state["craft_t_tank.offset"] = [0.01, 0, 0]
    tap = sim.device("craft_t_tank").outputs["state"].tap()
    sim.advance(seconds)
    return tap.drain()


@pytest.mark.parametrize(("depth", "acceleration"), [(0.2, 2.0), (0.75, 2.0), (1.2, 0.3)])
def test_a_cylinder_under_thrust_sloshes_at_its_frequency(depth, acceleration):
    sim = tanked({"propellant": 250 * np.pi * depth, "slosh": CYLINDER}, thrusters=engine(1e7 * acceleration))
    sim.device("craft::thrusters").set([1])
    read = swing(sim, 100)
    wanted = np.sqrt(1.841 * acceleration / 0.5 * np.tanh(1.841 * depth / 0.5)) / (2 * np.pi)
    assert spectrum_peak(read.time, read.displacement[:, 0], 0.8 * wanted, 1.2 * wanted) == pytest.approx(
        wanted, rel=1e-3
    )
    # A tilt θ shifts a liquid's moment by ρ·πR⁴/4·θ, of which the higher modes have 1.2 %.
    assert read.slosh_mass[-1] * read.length[-1] == pytest.approx(0.988 * 1000 * np.pi * 0.5**4 / 4, rel=2e-3)


def ritz_in_a_sphere(depth, count=11):
    """ω²R/g of the first mode, with the harmonic polynomials rⁿ·Pₙ¹·cos φ."""
    (nodes, weights), top = np.polynomial.legendre.leggauss(60), depth - 1
    shares, weights, degrees = (nodes + 1) / 2, weights / 2, np.arange(1, count + 1)[:, None]

    def potentials(across, z):
        radius = np.hypot(across, z)
        return radius**degrees * lpmv(1, degrees, z / radius) / degrees**2

    def slope(across, z, by_across, by_z):
        ahead, behind = (potentials(across + side * 1e-5 * by_across, z + side * 1e-5 * by_z) for side in (1, -1))
        return (ahead - behind) / 2e-5

    energy = 0
    for z, layer in zip(depth * shares - 1, depth * weights, strict=True):
        across = np.sqrt(1 - z**2) * shares
        for gradient in (slope(across, z, 1, 0), slope(across, z, 0, 1), potentials(across, z) / across):
            energy = energy + gradient * (layer * (1 - z**2) * shares * weights) @ gradient.T
    surface = potentials(np.sqrt(1 - top**2) * shares, top + 1e-12)
    values, axes = np.linalg.eigh(energy)
    axes = axes[:, values > 1e-11 * values[-1]]
    return (
        1
        / eigh(axes.T @ (surface * ((1 - top**2) * shares * weights) @ surface.T) @ axes, axes.T @ energy @ axes)[0][-1]
    )


@pytest.mark.parametrize("depth", [0.1, 0.5, 1.0, 1.3, 1.5])
def test_a_spheres_pendulum_is_that_of_potential_flow(depth):
    kilograms = 1000 * np.pi * 0.5**3 * depth**2 * (1 - depth / 3)
    sim = tanked({"propellant": kilograms, "slosh": SPHERE}, mass=1, inertia=1)
    assert 0.5 / sim.device("craft_t_tank").read().length == pytest.approx(ritz_in_a_sphere(depth), rel=0.01)
    centroid = -0.5 * 3 * (2 - depth) ** 2 / (4 * (3 - depth))
    assert sim.model("craft").state().position[2] == pytest.approx(centroid * kilograms / (kilograms + 1))


@pytest.mark.parametrize("given", [None, 0.03])
def test_a_pendulum_decays_by_its_walls_damping_or_by_the_one_given(given):
    slosh = CYLINDER | {"viscosity": 1e-4, "damping_ratio": given}
    sim = tanked({"propellant": 350 * np.pi, "slosh": slosh}, root="fixed", environment={"uniform_gravity": [0, 0, -4]})
    read, rate = swing(sim, 20), np.sqrt(1.841 * 8)
    amplitude = np.hypot(read.displacement[:, 0], read.velocity[:, 0] / rate)
    wanted = given or 0.79 * np.sqrt(1e-4 / np.sqrt(4 * 0.5**3))
    assert -np.polyfit(read.time, np.log(amplitude), 1)[0] / rate == pytest.approx(wanted, rel=0.01)


def test_both_kinds_follow_the_propellant_that_is_left():
    for slosh in (CYLINDER, {"mass_fraction": 0.6, "frequency": 0.2}):
        sim = tanked({"propellant": 800, "slosh": slosh}, thrusters=engine(60 * G0 * 100, specific_impulse=100))
        sim.device("craft::thrusters").set([1])
        sim.advance(10)
        read, fresh = (
            each.device("craft_t_tank").read() for each in (sim, tanked({"propellant": 200, "slosh": slosh}))
        )
        x = 1.8412 * 200 / (250 * np.pi) / 0.5
        assert read.slosh_mass == pytest.approx(
            120 if "frequency" in slosh else 200 * 2 * np.tanh(x) / x / 2.39, rel=1e-3
        )
        assert read.length == pytest.approx(fresh.length)


@pytest.mark.filterwarnings("ignore:.*past the tank")  # it swings widely, so that it settles soon
def test_a_damped_tumble_ends_in_a_spin_about_the_major_axis():
    slosh = {"mass_fraction": 0.8, "frequency": 0.15, "damping_ratio": 0.3}
    moments, position = np.array([100, 170, 240]), np.array([0.4, 0.3, 0.6])
    tank = {"propellant": 150, "position": position, "slosh": slosh}
    sim = tanked(tank, 300, moments, step=0.1, angular_velocity=[1, 0.05, 0.02])
    momentum = sim.model("craft").momentum.angular
    sim.advance(3000)
    masses = np.array([300, 30, 120])
    places = np.array([[0, 0, 0], position, position + sim.device("craft_t_tank").read().displacement])
    arms = places - masses @ places / 450
    inertia = np.diag(moments) + masses @ (arms**2).sum(axis=1) * np.eye(3) - arms.T * masses @ arms
    wanted = momentum / np.linalg.eigvalsh(inertia)[-1]
    assert sim.model("craft").state("world").angular_velocity == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("exponent", [1, 1.4])
def test_thrust_falls_with_a_tanks_pressure(exponent):
    tank = {"propellant": 100, "blow_down": {"ratio": 4, "exponent": exponent}}
    sim = tanked(tank, thrusters=engine(G0 * 100, specific_impulse=100))
    sim.device("craft::thrusters").set([1])
    sim.advance(100)
    swelling = 4 ** (1 / exponent) - 1
    volume = (1 + (exponent + 1) * swelling) ** (1 / (exponent + 1))  # from dV/dt ∝ V⁻ⁿ, at 1 kg/s at first
    assert sim.device("craft::tanks").read().propellant == pytest.approx(
        [100 - 100 * (volume - 1) / swelling], rel=1e-4
    )
    assert sim.device("craft_t_tank").read().pressure == pytest.approx(volume**-exponent, rel=1e-4)


@pytest.mark.parametrize(("ball", "arm"), [(0, 1.5), (0.8, 0)])
def test_propellant_takes_the_momentum_of_its_nozzle_from_a_spinning_craft(ball, arm):
    pair = [
        engine(50 * G0, name=name, position=[side * arm, 0, -1], specific_impulse=100)[0]
        for name, side in zip("ab", (1, -1), strict=True)
    ]
    sim = tanked({"propellant": 200, "radius": ball}, 300, 400, thrusters=pair, angular_velocity=[0, 0, 1])
    sim.device("craft::thrusters").set([1, 1])
    sim.advance(100)
    wanted = np.exp(-100 * arm**2 / 400) if arm else (400 + 0.4 * 200 * ball**2) / (400 + 0.4 * 100 * ball**2)
    assert sim.model("craft").state("world").angular_velocity[2] == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize(
    ("tank", "message"),
    [
        ({"slosh": {"frequency": 1}}, r"yaml:\d+: .*mass_fraction: is missing"),
        ({"slosh": {"mass_fraction": 1.2, "frequency": 1}}, "mass_fraction"),
        ({"slosh": {"mass_fraction": 1, "frequency": 1, "radius": 1}}, "needs a `shape`"),
        ({"slosh": SPHERE | {"height": 1}}, "means nothing to a sphere"),
        ({"slosh": CYLINDER | {"height": None}}, "height: is missing"),
        ({"slosh": SPHERE, "propellant": 600}, "more than the 523.6 kg"),
        ({"blow_down": {"ratio": 0.5}}, "ratio"),
    ],
)
def test_an_impossible_tank_is_refused(tank, message):
    with pytest.raises(onorbit.InputError, match=message):
        tanked({"propellant": 10} | tank)


def test_a_shallow_liquid_that_swings_past_the_wall_is_a_warning_once():
    sideways = [{**engine(2e6)[0], "direction": [1, 0, 0]}]
    sim = tanked({"propellant": 20, "slosh": CYLINDER}, thrusters=sideways)
    sim.device("craft::thrusters").set([1])
    with pytest.warns(onorbit.OnorbitWarning, match="past the tank's wall"):
        sim.advance(10)
    sim.advance(10)
    assert sum("past the tank's wall" in note.text for note in sim.notes) == 1


@pytest.mark.parametrize(("tank", "wall"), [({"radius": 0.6}, 0.6), ({}, np.cbrt(300 / 1004 * 3 / (4 * np.pi)))])
@pytest.mark.parametrize("share", [0.98, 1.02])
def test_a_spring_that_leaves_its_tank_is_warned_of_once(tank, wall, share, recwarn):
    """A step a in acceleration swings an undamped spring by a·(1 − cos ωt) / ω²."""
    omega, spring = 2 * np.pi * 0.1, {"mass_fraction": 0.6, "frequency": 0.1}
    thrust = (1e7 + 300) * share * wall * omega**2 / 2
    sim = tanked({"propellant": 300, "slosh": spring, **tank}, thrusters=engine(thrust))
    sim.device("craft::thrusters").set([1])
    sim.advance(10)
    sim.advance(10)
    texts = [str(each.message) for each in recwarn if "past the tank's wall" in str(each.message)]
    assert len(texts) == (share > 1)
    for text in texts:
        assert float(text.split()[1]) == pytest.approx(np.arccos(1 - 2 / share) / omega, abs=0.02)
        assert f"{wall:.3g} m" in text


def test_a_tank_cannot_be_set_to_more_than_it_holds():
    with pytest.raises(onorbit.InputError, match="cannot be above"):
        tanked({"propellant": 20, "slosh": CYLINDER}).state["craft::tanks.propellant"] = [5000]
