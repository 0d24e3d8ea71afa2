import pytest

from onorbit.base.errors import InputError
from onorbit.model.description import Material

SHAPE = '<geometry><box size="1 1 1"/></geometry>'
ARM = f"""<link name="base"/><link name="tip"><visual>{SHAPE}</visual><collision>{SHAPE}</collision></link>
<joint name="hinge" type="continuous"><parent link="base"/><child link="tip"/><origin xyz="0 0 1"/></joint>"""


def robot(sdf, blocks):
    return sdf.read(sdf.write("robot.urdf", f'<robot name="r">{ARM}{blocks}</robot>'))


@pytest.mark.parametrize(
    "friction",
    [
        "<mu1>0.2</mu1><mu2>0.2</mu2>",
        '<mu1 value="0.2"/>',
        "<collision><surface><friction><ode><mu>0.2</mu></ode></friction></surface></collision>",
    ],
)
def test_a_links_surface_and_colour(sdf, friction):
    block = f'<gazebo reference="tip">{friction}<selfCollide>true</selfCollide><material>Gazebo/Red</material></gazebo>'
    base, tip = robot(sdf, block + '<gazebo reference="tip"><kp>1e6</kp></gazebo>').links
    assert (tip.collisions[0].friction, tip.visuals[0].material) == (0.2, Material((1, 0, 0, 1)))
    assert (base.self_collide, tip.self_collide) == (False, True)
    assert not sdf.noted("warning")
    assert [(one.tag, one.text) for one in tip.collisions[0].stated] == [("stiffness", "1e6")]


def test_sensors_on_links_and_joints(sdf):
    camera = '<sensor name="eye" type="camera"><pose>1 0 0 0 0 0</pose><plugin name="p" filename="libp.so"/></sensor>'
    wrist = '<sensor name="wrist" type="force_torque"/><springStiffness>4</springStiffness>'
    model = robot(sdf, f'<gazebo reference="tip">{camera}</gazebo><gazebo reference="hinge">{wrist}</gazebo>')
    found = [(one.name, one.kind, one.link, one.joint, one.pose.position) for one in model.sensors]
    assert found == [("eye", "camera", "tip", None, (1, 0, 0)), ("wrist", "force_torque", "tip", "hinge", (0, 0, 0))]
    assert [plugin.filename for plugin in model.plugins] == ["libp.so"]
    assert model.joints[0].axes[0].stiffness == 4


def test_extra_links_and_joints_close_a_loop(sdf):
    joint = '<joint name="{0}_rod" type="ball"><parent>rod</parent><child>{0}</child><pose>1 0 0 0 0 0</pose></joint>'
    rod = '<link name="rod"><pose relative_to="tip">0 2 0 0 0 0</pose></link>'
    model = robot(sdf, f"<gazebo>{rod}{joint.format('tip')}</gazebo><gazebo>{joint.format('base')}</gazebo>")
    assert (model.canonical_link, model.links[2].pose.position) == ("base", (0, 2, 1))
    found = [(one.parent, one.child, one.pose.position) for one in model.joints[1:]]
    assert found == [("rod", "tip", (1, 0, 1)), ("rod", "base", (1, 0, 0))]


def test_plugins_and_static(sdf):
    files = ("libgazebo_ros_control.so", "libOrbit_robot_pkg_plugin.so", "libother.so")
    plugins = "".join(f'<plugin name="p" filename="{file}"/>' for file in files)
    model = robot(sdf, f"<gazebo><static>false</static>{plugins}</gazebo><gazebo><static>true</static></gazebo>")
    assert model.static
    assert [plugin.role for plugin in model.plugins] == ["ros_control", "orbit", None]
    assert sdf.noted("warning").startswith("the plugin 'libother.so' is not run, so whatever it would move")


def test_mistakes_give_warnings(sdf):
    robot(
        sdf, '<gazebo reference="tipp"><mu1>1</mu1></gazebo><gazebo reference="tip"><selfcolide>1</selfcolide></gazebo>'
    )
    assert "Did you mean 'tip'" in sdf.noted("warning")
    assert "did you mean 'selfCollide'" in sdf.noted("warning")


def test_a_world_link_with_shapes_stays_anchored(sdf):
    world = f'<link name="world"><visual>{SHAPE}</visual></link>'
    mount = '<joint name="mount" type="fixed"><parent link="world"/><child link="base"/></joint>'
    assert robot(sdf, f"{world}{mount}<gazebo/>").joints == robot(sdf, world + mount).joints


def test_a_urdf_cannot_include_itself(sdf):
    with pytest.raises(InputError, match="cannot include a URDF"):
        robot(sdf, "<gazebo><include><uri>robot.urdf</uri></include></gazebo>")
