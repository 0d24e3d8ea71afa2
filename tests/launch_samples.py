"""A small ROS workspace with launch files."""

from scenes import joint, limit, link, robot

from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.table import subscription_table

ARM = robot(
    '<xacro:arg name="mass" default="1"/>',
    link("base", 50, (5, 6, 7)).replace('"50.0"', '"$(arg mass)"'),
    link("tip", center=(0.3, 0, 0)),
    joint("elbow", "base", "tip", "revolute", inner=limit(-2, 2)),
)
CONTROL = """states: {type: joint_state_controller/JointStateController}
hold:
  type: effort_controllers/JointPositionController
  joint: elbow
  pid: {p: 8, d: 1}
spin: {type: effort_controllers/JointVelocityController, joint: elbow, pid: {p: 3}}
"""
ROBOT = """<launch>
  <arg name="name"/>
  <arg name="pose" default=""/>
  <arg name="controller" default="hold"/>
  <group ns="$(arg name)">
    <param name="robot_description" command="$(find xacro)/xacro --inorder $(find arm)/arm.xacro mass:=40"/>
    <node name="spawn" pkg="gazebo_ros" type="spawn_model"
          args="-urdf -param robot_description -model $(arg name) $(arg pose)"/>
    <rosparam file="$(find arm)/control.yaml"/>
    <node name="start" pkg="controller_manager" type="spawner" args="--timeout 9 states $(arg controller)"/>
  </group>
</launch>"""
MAIN = """<launch>
  <arg name="x" default="1"/>
  <group ns="leo">
    <rosparam file="$(find mission)/orbit.yaml"/>
    <node name="orbit" pkg="orbit_publisher_pkg" type="orbit_publisher_pkg_node">
      <param name="publish_orbit_parameters" value="true"/>
    </node>
  </group>
  <remap from="/two/spin/command" to="/spin"/>
  <include file="$(find gazebo_ros)/launch/empty_world.launch">
    <arg name="world_name" value="$(find mission)/space.world"/>
  </include>
  <include file="$(find arm)/robot.launch">
    <arg name="name" value="one"/>
    <arg name="pose" value="-x $(arg x) -z -2 -Y 0.5 -J elbow -0.3"/>
  </include>
  <include file="$(find arm)/robot.launch">
    <arg name="name" value="two"/>
    <arg name="controller" value="spin"/>
  </include>
  <include file="$(find arm_moveit)/launch/move_group.launch"/>
  <node name="pilot" pkg="mission" type="pilot.py"/>
  <node name="bag" pkg="rosbag" type="record" args="-O out.bag one/hold/state /absent"/>
</launch>"""
WORLD = '<sdf version="1.6"><world name="w"><physics><max_step_size>0.005</max_step_size></physics>{}</world></sdf>'


def write_workspace(folder):
    """Return the main launch file of a workspace that has a space and a quote in its path.

    Its packages lie at different depths, in folders of other names.
    """
    source = folder / "Ann's robots" / "src"
    packages = {
        ("mission", "flight"): {
            "main.launch": MAIN,
            "orbit.yaml": "semi_major_axix: 7000\ninclination: (60.0*pi)/180.0\n",
            "space.world": WORLD.format(""),
        },
        ("arm", "vendor/arm-main"): {"arm.xacro": ARM, "control.yaml": CONTROL, "robot.launch": ROBOT},
    }
    for (package, place), files in packages.items():
        (source / place).mkdir(parents=True)
        for name, text in (files | {"package.xml": f"<package><name>{package}</name></package>"}).items():
            (source / place / name).write_text(text)
    return source / "flight" / "main.launch"


def edit(main, name, old, new):
    (file,) = main.parents[1].rglob(name)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def command(sim, topic, value):
    subscription_table(sim)[topic].apply(build_message(ros2_types(), "std_msgs/msg/Float64", {"data": value}))
