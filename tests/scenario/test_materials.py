import numpy as np
import pytest
from contact_scenes import body, collision, peak, sphere, wall, watched
from scenes import link, notes_text, robot, sdf_link, sdf_model, simulate

import onorbit

FALLING = {"position": [0, 0, 0.21], "velocity": [0, 0, -0.1]}
FROM_FILE = {"*": {"contact": {"from_file": True}}}


def strike(model):
    sim = watched(model | FALLING, wall())
    sim.advance(1)
    return peak(sim), sim.model("craft").state().velocity[2] / 0.1


def sdf_ball(surface):
    shape = f"<geometry><sphere><radius>0.2</radius></sphere></geometry><surface>{surface}</surface>"
    return sdf_model(sdf_link("base", mass=10, inner=f'<collision name="c">{shape}</collision>'))


def bounce(restitution):
    return f"<bounce><restitution_coefficient>{restitution}</restitution_coefficient></bounce>"


def stonefish_ball(inner):
    return f"""<scenario><materials><material name="M" density="1000" restitution="0.7"/></materials>
    <robot name="r" fixed="false" self_collisions="false"><base_link name="base" type="sphere" physics="surface">
    <dimensions radius="0.2"/><origin xyz="0 0 0" rpy="0 0 0"/><material name="M"/><mass value="10"/>{inner}
    </base_link><world_transform xyz="0 0 0" rpy="0 0 0"/></robot></scenario>"""


ODE = "<contact><ode><kp>4e5</kp><kd>0</kd></ode></contact>"
URDF = robot(link("base", 10, shape=sphere(0.2)), '<gazebo reference="base"><kp>4e5</kp><kd value="0"/></gazebo>')


@pytest.mark.parametrize("xml", [sdf_ball(ODE + bounce(0)), sdf_ball(ODE.replace("ode", "bullet")), URDF])
def test_a_files_stiffness_counts_only_where_the_scenario_asks(xml):
    assert strike({"xml": xml, "links": FROM_FILE}) == pytest.approx((200, 1), rel=3e-3)
    assert strike({"xml": xml})[1] < 0.2
    assert "from_file" in notes_text(simulate(xml))


@pytest.mark.parametrize(
    ("xml", "keys"),
    [
        (sdf_ball(ODE + bounce(0.7)), {}),
        (sdf_ball(ODE.replace("4e5", "junk") + bounce(0.7)), {"stiffness": 1e6}),
        (sdf_ball(ODE + bounce(7)), {"restitution": 0.7}),
        (stonefish_ball(""), {"youngs_modulus": 1e9}),
        (stonefish_ball('<contact stiffness="1e6" damping="0.5"/>'), {}),
    ],
)
def test_the_scenarios_keys_hold_over_the_files(xml, keys):
    assert strike({"xml": xml, "links": {"base": {"contact": {"from_file": True, **keys}}}})[1] == pytest.approx(
        0.7, abs=2e-3
    )


@pytest.mark.parametrize("name", ["tip", "t*", "1"])
def test_one_shape_takes_its_own_material_and_a_glob_keeps_its_mass(name):
    shapes = collision(sphere(0.1), (0, 0, 1), name="head") + collision(sphere(0.2), name="tip")
    own = {"contact": {"stiffness": 1}, "collisions": {name: {"contact": {"stiffness": 1e5, "restitution": 1}}}}
    model = body(shapes, links={"*": {"mass": 40}, "base": own})
    assert strike(model)[0] == pytest.approx(0.1 * np.sqrt(40 * 1e5), rel=3e-3)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (body(sphere(1), material={"stiffness": -1}), r"scenario.yaml:\d+: .*contact.stiffness: .*0"),
        (body(sphere(1), material={"stiffness": 1, "restitution": 1.1}), r"yaml:\d+: .*contact.restitution: .*1"),
        (body(sphere(1), material={"stiffness": 1, "friction": -1}), "contact.friction"),
        (body(sphere(1), material={"stiffness": 1, "exponent": 0}), "contact.exponent"),
        (body(sphere(1), material={"restitution": 0.5}), "stiffness: is missing"),
        (body(sphere(1), material={"stiffness": 1, "youngs_modulus": 1}), "cannot go with"),
        (body(sphere(1), material={"stiffness": 1, "restitution": 0, "damping": 1}), "cannot go with"),
        (body(sphere(1), material={"stiffness": 1, "radius": 1}), "belongs to Hertz"),
        (body(sphere(1), links=FROM_FILE), "states no contact material"),
        (body(sphere(1), links={"bsae": {"contact": {"stiffness": 1}}}), "Did you mean 'base'"),
        (body(sphere(1), links={"base": {"collisions": {"tip": {"contact": {"stiffness": 1}}}}}), "no collision 'tip'"),
        (body(sphere(1), links={"base": {"collisions": {"[01]": {"contact": {"stiffness": 1}}}}}), "no collision"),
        (
            {"xml": robot(link("base")), "links": {"*": {"contact": {"stiffness": 1}}}},
            r"yaml:\d+: .*no collision shape",
        ),
        ({"xml": sdf_ball(ODE.replace("4e5", "-3")), "links": FROM_FILE}, "model0.xml:2: .*stiffness of '-3'"),
        ({"xml": sdf_ball(ODE + bounce("nan")), "links": FROM_FILE}, "model0.xml:2: .*restitution of 'nan'"),
        ({"xml": stonefish_ball(""), "links": FROM_FILE}, "no contact stiffness"),
    ],
)
def test_an_impossible_material_is_refused(model, message):
    with pytest.raises(onorbit.InputError, match=message):
        simulate(model)
