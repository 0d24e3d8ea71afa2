"""What Stonefish's source does where a file is silent or its manual says otherwise. Each test names the place."""

import numpy as np
import pytest
import trimesh

from tests.scenes import LOW_ORBIT, simulate
from tests.stonefish_samples import (
    MATERIALS,
    OCEAN,
    current,
    frame,
    joint,
    mesh,
    ocean,
    read,
    robot,
    scenario,
    solid,
    thruster,
    warnings_of,
    write,
)

DEEP = frame("world_transform", "0 0 20")
WIND = '<environment><atmosphere><wind type="uniform"><velocity xyz="10 0 0"/></wind></atmosphere></environment>'
QUADRATIC = (
    '<rotor_dynamics type="zero_order"/><thrust_model type="quadratic"><thrust_coeff value="0.001"/></thrust_model>'
)


def drag_of(sim):
    found = sim.link("it::it").wrenches().get("fluid_drag")
    return found.force if found else np.zeros(3)


@pytest.mark.parametrize(
    ("kind", "inner", "setpoint", "thrust"),
    [
        ("thruster", '<specs max_setpoint="300"/>', 30, 0.9),
        ("thruster", '<specs max_setpoint="300" normalized_setpoint="true"/>', 0.5, 22.5),
        ("thruster", '<specs max_setpoint="300" inverted_setpoint="true"/>', 30, -0.9),
        ("thruster", '<specs max_setpoint="300" inverted="true"/>', 30, 0.9),
        ("simple_thruster", '<specs lower_thrust_limit="-1" upper_thrust_limit="4" inverted="true"/>', 3, -3),
        ("simple_thruster", '<specs lower_thrust_limit="-1" upper_thrust_limit="4" inverted="true"/>', -3, 1),
        ("simple_thruster", '<specs upper_thrust_limit="4" inverted_setpoint="true"/>', 7, 7),
    ],
)
def test_setpoints_are_scaled_limited_and_inverted_as_there(kind, inner, setpoint, thrust):
    """ScenarioParser::ParseActuator, Thruster::setSetpoint and SimpleThruster::setSetpoint."""
    models = QUADRATIC if kind == "thruster" else ""
    sim = simulate(world=scenario(OCEAN, MATERIALS, robot(thruster(inner + models, kind), DEEP)))
    sim.device("bot::thrusters").set([setpoint])
    assert sim.device("bot::thrusters").read().thrust == pytest.approx([thrust])
    is_overlooked = '300" inverted=' in inner or '4" inverted_setpoint' in inner
    assert ("has no effect" in warnings_of(sim)) == is_overlooked


@pytest.mark.parametrize("environment", [WIND.replace("10 0 0", "0 0 0"), OCEAN])
def test_an_air_propeller_has_one_coefficient_and_air_of_one_kilogram(environment):
    """Propeller::Update and SimulationManager::EnableAtmosphere."""
    specs = '<specs thrust_coeff="0.4" thrust_coeff_backward="0.1" torque_coeff="0" max_rpm="600"/>'
    held = robot(thruster(specs, "propeller"), frame("world_transform", "0 0 -5"), keys='fixed="true"')
    limits = simulate(world=scenario(environment, MATERIALS, held)).device("bot::thrusters").thrust_limits
    assert limits[0] == pytest.approx(0.4 * 10**2 * 0.2**4 * np.array([-1, 1]))


@pytest.mark.parametrize(
    ("kind", "size", "axis", "coefficient", "seen", "sliding"),
    [
        ("sphere", 'radius="1"', 0, 1, np.pi, 8 / 3 * np.pi),
        ("cylinder", 'radius="1" height="3"', 0, 0.5, 6, 2 * np.pi + 3 * np.pi),
        ("cylinder", 'radius="1" height="3"', 2, 1, np.pi, 6 * np.pi),
        ("box", 'xyz="1 2 4"', 0, 1, 8, 12),
        ("box", 'xyz="1 2 4"', 2, 0.25, 2, 24),
    ],
)
def test_skin_drag_is_a_tenth_of_the_shapes_own_coefficient(kind, size, axis, coefficient, seen, sliding):
    """SolidEntity::Compute*Approx. `sliding` is ∫ sin² θ dA, where θ is from the flow to the normal."""
    world = scenario(OCEAN, MATERIALS, solid(kind=kind, size=size, inner=DEEP))
    for speed in (1e-3, 2.0):
        sim = simulate({"name": "it", "velocity": speed * np.eye(3)[axis]}, world=world)
        expected = -1025 * coefficient * (0.1 * sliding * speed + seen * speed**2 / 2)
        assert drag_of(sim)[axis] == pytest.approx(expected, rel=0.02)


def test_a_stated_quadratic_drag_leaves_the_default_skin_drag():
    """SolidEntity::SetHydrodynamicCoefficients."""
    body = solid(size='xyz="1 1 1"', inner=DEEP + '<hydrodynamics quadratic_drag="0 0 0" viscous_drag="5"/>')
    sim = simulate({"name": "it", "velocity": [1, 0, 0]}, world=scenario(OCEAN, MATERIALS, body))
    assert drag_of(sim) == pytest.approx([-1025 * 0.1 * 4, 0, 0], abs=1e-9)
    assert "viscous_drag is one number" in warnings_of(sim)


@pytest.mark.parametrize(
    ("environment", "mode", "drag"),
    [
        *((WIND, mode, 0) for mode in ("submerged", "floating", "surface")),
        (WIND, "aerodynamic", 50),
        (ocean(current("1 0 0")), "aerodynamic", 0),
        ("<environment/>", "submerged", 0),
    ],
)
def test_air_acts_only_on_aerodynamic_bodies_and_water_never_does(environment, mode, drag):
    """SolidEntity's constructor, ComputeHydrodynamicForces and ComputeAerodynamicForces."""
    body = solid(size='xyz="1 1 1"', inner=DEEP + '<mass value="0.3"/>', keys=f'physics="{mode}"')
    sim = simulate(world=scenario(environment, MATERIALS, body))
    assert drag_of(sim) == pytest.approx([drag, 0, 0], abs=1e-9)
    if not drag:
        sim.advance(0.5)
        assert sim.model("it").state("world").velocity == pytest.approx([0, 0, 9.81 / 2])


def test_a_dry_file_can_still_be_flooded_or_flown():
    world = scenario("<environment/>", MATERIALS, solid())
    flooded = simulate(world=world, environment={"medium": "water"})
    assert flooded.link("it::it").wrenches()["buoyancy"].force == pytest.approx([0, 0, -6000 * 9.81])
    assert simulate(world=world, orbit=LOW_ORBIT)._scenario.environment.medium.name == "vacuum"


def compound(mode, keys, whole="submerged"):
    hull, foam = solid("external_part", "hull"), solid("internal_part", "foam", keys=f'physics="{mode}" {keys}')
    return f'<dynamic name="it" type="compound" physics="{whole}">{hull}{foam}</dynamic>'


@pytest.mark.parametrize(
    ("mode", "keys", "volume", "warns"),
    [("surface", "", 6, True), ("surface", 'buoyant="false"', 6, False), ("floating", "", 12, False)],
)
def test_foam_in_a_surface_part_does_not_float(tmp_path, mode, keys, volume, warns):
    """SolidEntity::isBuoyant, from 1.4 on."""
    world, notes = read(tmp_path, OCEAN, compound(mode, keys))
    assert sum(part.volume for part in world.models[0].links[0].wetted) == pytest.approx(volume)
    assert ("warning" in notes and "1.3 and earlier" in notes) == warns


def test_the_submerged_parts_of_a_floating_compound_have_added_mass(tmp_path):
    """Compound::getAugmentedMass."""
    world, _ = read(tmp_path, OCEAN, compound("submerged", "", "floating"))
    assert [part.has_added_mass for part in world.models[0].links[0].wetted] == [True, False]


@pytest.mark.parametrize(
    ("faces", "wall", "warns"), [(10, "", True), (12, "", False), (10, '<thickness value="0.01"/>', False)]
)
def test_an_open_mesh_has_no_sure_volume(tmp_path, faces, wall, warns):
    box = trimesh.creation.box()
    trimesh.Trimesh(box.vertices, box.faces[:faces]).export(tmp_path / "crate.stl")
    _, notes = read(tmp_path, OCEAN, solid(kind="model", size="", inner=mesh("crate.stl", wall)))
    assert ("warning" in notes and "not closed" in notes) == warns


def test_half_an_optional_element_is_none_and_only_the_first_materials_count(tmp_path):
    """ScenarioParser::ParseTransform, ParseJoint and Parse."""
    lead = '<materials><material name="Lead" density="11000"/></materials>'
    arm = solid("link", "l", inner='<cg xyz="0 0 1"/>', material="Lead")
    post = solid("static", inner='<origin xyz="5 0 0"/>')
    hinge = joint("j", "base", "l", inner='<axis xyz="0 0 1"/><limits max="1"/>')
    world, notes = read(tmp_path, lead, robot(arm, hinge), post)
    bot, post = world.models
    assert (bot.links[1].inertial.mass, *bot.links[1].inertial.center) == pytest.approx((600, 0, 0, 0))
    assert (bot.joints[0].axes[0].upper, post.links[0].collisions[0].pose.position) == (np.inf, (0, 0, 0))
    assert notes.count("as in Stonefish\n") == 3
    assert "a second <materials>" in notes


def frictions(static, dynamic):
    row = f'<friction material1="Foam" material2="Steel" static="{static}" dynamic="{dynamic}"/>'
    return MATERIALS.replace("</materials>", f"<friction_table>{row}</friction_table></materials>")


FLOOR = solid("static", "floor", "plane", "", DEEP, material="Steel")
GLUE = '<glue name="g"><first_body name="floor"/><second_body name="it"/><ros_service topic="/g"/></glue>'
PATH = '<trajectory type="pwl" playback="repeat"><keypoint time="1" xyz="1 0 0" rpy="0 0 0"/></trajectory>'


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ((ocean('<waves height="1"/>'), MATERIALS), "waves"),
        ((ocean('<current type="jet"/>'), MATERIALS), "jet"),
        ((ocean(current("1 0 0")), MATERIALS), "enable_currents"),
        ((MATERIALS, '<cable name="c"/>'), "cables"),
        ((MATERIALS, '<solver><global_damping value="0.1"/></solver>'), "global_damping"),
        ((MATERIALS.replace('density="100"', 'density="100" magnetic="1"'),), "magnetic"),
        ((frictions(0.5, 0.2), FLOOR), "'Foam' on 'Steel' has 0.5, where Stonefish has 0.5 at rest and 0.2"),
        ((MATERIALS, FLOOR), "restitution"),
        ((MATERIALS, FLOOR, GLUE), "switches glue"),
        ((MATERIALS, solid("animated", "a", inner=PATH)), "stays at the start"),
        ((MATERIALS, solid("animated", "a", inner='<trajectory type="manual"/><ros_subscriber/>')), "stands still"),
        ((MATERIALS, solid(name="d", keys='physics="disabled"')), "Stonefish lets it fall"),
        ((MATERIALS, solid(name="d", keys='collisions="false"')), "touches nothing"),
        ((WIND, MATERIALS, robot(thruster("", "simple_thruster"))), "has no thrust"),
        ((MATERIALS, robot(thruster('<ros_subscriber origin="/o"/>', "simple_thruster"))), "moves an actuator"),
        *(((MATERIALS, robot(thruster("", kind))), kind) for kind in ("push", "vbs", "rudder", "suction_cup")),
    ],
)
def test_what_would_move_a_body_is_a_warning(parts, words):
    assert words in warnings_of(simulate(world=scenario(*parts, solid())))


def test_a_plain_file_has_no_warning():
    solver = '<solver><erp value="0.2"/><global_damping value="0"/></solver>'
    materials = frictions(0.5, 0.5).replace('restitution="0.1"', 'restitution="0"')
    assert not warnings_of(simulate(world=scenario(solver, ocean(current("0 0 0")), materials, FLOOR, solid())))


def test_an_argument_is_unused_only_if_neither_xacro_nor_the_reader_asks_for_it(tmp_path):
    write(tmp_path, solid(name="$(param second)", inner=DEEP), name="more.scn")
    parts = '<xacro:arg name="first" default="a"/>', solid(name="$(arg first)"), '<include file="more.scn"/>'
    world, notes = read(tmp_path, *parts, args={"first": "one", "second": "two", "third": 3})
    assert [model.name for model in world.models] == ["one", "two"]
    assert [line.rpartition(" ")[2] for line in notes.splitlines() if line.startswith("warning")] == ["third"]


@pytest.mark.parametrize(("others", "warns"), [(OCEAN, False), (solid("static", "post"), True)])
def test_a_robot_that_is_taken_alone_warns_of_the_bodies_that_it_could_have_touched(others, warns):
    assert ("all but 'bot'" in warnings_of(simulate(scenario(MATERIALS, robot(), others)))) == warns
