"""An arm with a gripper, and the files with which ros2_control would run it."""

from tests.scenes import joint, limit, link, robot, write_scenario

CONTROLLERS = """
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    arm: {type: joint_trajectory_controller/JointTrajectoryController}
    torques: {type: effort_controllers/JointGroupEffortController}
    speeds: {type: velocity_controllers/JointGroupVelocityController}
    soft: {type: joint_trajectory_controller/JointTrajectoryController}
/**/arm:
  ros__parameters: {joints: [a, b], command_interfaces: [position], gains.a.p: 0.001, allow_partial_joints_goal: true}
/**:
  torques: {ros__parameters: {joints: [a, b]}}
  speeds: {ros__parameters: {joints: [a, b]}}
  soft: {ros__parameters: {joints: [a], command_interfaces: [effort], gains.a.p: 7.0, constraints.a.trajectory: 0.01}}
  hand: {ros__parameters: {type: position_controllers/GripperActionController, joint: finger, stall_timeout: 0.5}}
"""
GAZEBO = "gz_ros2_control/GazeboSimSystem"


def arm_urdf(controllers=None, hardware=f"<plugin>{GAZEBO}</plugin>", plugin="", friction="", **interfaces):
    commands = {"a": "position effort", "b": "position effort", "finger": "position"} | interfaces
    joints = "".join(
        f'<joint name="{name}"><state_interface name="position"/>'
        + "".join(f'<command_interface name="{kind}"/>' for kind in kinds.split())
        + "</joint>"
        for name, kinds in commands.items()
    )
    files = f"<parameters>{controllers}</parameters>{plugin}"
    return robot(
        link("base", 100, (10, 10, 10)),
        *(link(name) for name in ("upper", "lower", "tip")),
        joint("a", "base", "upper", "revolute", inner=limit(-2, 2, velocity=1)),
        joint("b", "upper", "lower", "continuous", axis=(1, 0, 0)),
        joint("finger", "lower", "tip", "prismatic", inner=limit(0, 0.1) + friction),
        f'<ros2_control name="system" type="system"><hardware>{hardware}</hardware>{joints}</ros2_control>',
        f'<gazebo><plugin filename="gz_ros2_control-system" name="c">{files}</plugin></gazebo>' * bool(controllers),
    )


def write_arm(folder, controllers=CONTROLLERS, entry=(), friction="", plugin="", **keys):
    (folder / "controllers.yaml").write_text(controllers)
    urdf = arm_urdf(folder / "controllers.yaml", plugin=plugin, friction=friction)
    return write_scenario(folder, {"xml": urdf, **dict(entry)}, **keys)
