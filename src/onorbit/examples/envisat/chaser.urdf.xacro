<?xml version="1.0"?>
<!--
  An invented servicer of 1,100 kg when dry. Its arm is on the front face, +x, and has three joints at the shoulder, one
  at the elbow and three at the wrist. The scenario adds the gearboxes, the sensors, the rockets and the tank.
-->
<robot name="chaser" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>

  <xacro:macro name="pods" params="y z">
    <xacro:trim material="white" xyz="1 ${y} ${z}"><box size="0.2 0.2 0.2"/></xacro:trim>
    <xacro:trim material="white" xyz="-1 ${y} ${z}"><box size="0.2 0.2 0.2"/></xacro:trim>
  </xacro:macro>

  <link name="bus">
    <inertial>
      <mass value="1030"/>
      <inertia ixx="620" iyy="700" izz="720" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid material="silver_foil" xyz="0 0 0"><box size="2 1.8 1.8"/></xacro:solid>
    <xacro:trim material="solar_cells" xyz="0 0 0"><box size="1.7 1.84 1.5"/></xacro:trim>
    <xacro:trim material="solar_cells" xyz="0 0 0"><box size="1.7 1.5 1.84"/></xacro:trim>
    <xacro:pods y="0.9" z="0.9"/>
    <xacro:pods y="0.9" z="-0.9"/>
    <xacro:pods y="-0.9" z="0.9"/>
    <xacro:pods y="-0.9" z="-0.9"/>
    <!-- Ahead: the deck, the lidar and the radar. Behind: the engine. -->
    <xacro:trim material="gold_foil" xyz="1 0 0"><box size="0.02 1.5 1.5"/></xacro:trim>
    <xacro:trim material="black" xyz="1.08 0.7 -0.5" rpy="${along_x}"><cylinder radius="0.1" length="0.16"/></xacro:trim>
    <xacro:trim material="black" xyz="1.08 -0.7 -0.5" rpy="${along_x}"><cylinder radius="0.1" length="0.16"/></xacro:trim>
    <xacro:trim material="black" xyz="-1.2 0 0" rpy="${along_x}"><cylinder radius="0.18" length="0.4"/></xacro:trim>
  </link>

  <!-- Each link is a uniform cylinder along its own x, from its joint to the next. -->
  <xacro:macro name="arm_link" params="joint name parent at axis hub mass length">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${at}"/>
      <axis xyz="${axis}"/>
      <limit lower="-2.8" upper="2.8" effort="250" velocity="0.2"/>
    </joint>
    <xacro:property name="moment" value="${mass * (3 * 0.08**2 + length**2) / 12}"/>
    <link name="${name}">
      <inertial>
        <origin xyz="${length / 2} 0 0"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * 0.08**2 / 2}" iyy="${moment}" izz="${moment}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:solid material="white" xyz="${length / 2} 0 0" rpy="${along_x}">
        <cylinder radius="0.08" length="${length}"/>
      </xacro:solid>
      <xacro:trim material="aluminium" xyz="0 0 0" rpy="${hub}"><cylinder radius="0.1" length="0.2"/></xacro:trim>
    </link>
  </xacro:macro>

  <xacro:arm_link joint="shoulder_yaw" name="turret" parent="bus" at="1.1 0 0.5" axis="0 0 1" hub="0 0 0"
                  mass="8" length="0.2"/>
  <xacro:arm_link joint="shoulder_pitch" name="shoulder" parent="turret" at="0.2 0 0" axis="0 1 0" hub="${along_y}"
                  mass="8" length="0.2"/>
  <xacro:arm_link joint="shoulder_roll" name="upper_arm" parent="shoulder" at="0.2 0 0" axis="1 0 0" hub="${along_x}"
                  mass="16" length="1.5"/>
  <xacro:arm_link joint="elbow" name="forearm" parent="upper_arm" at="1.5 0 0" axis="0 1 0" hub="${along_y}"
                  mass="16" length="1.5"/>
  <xacro:arm_link joint="wrist_pitch" name="wrist" parent="forearm" at="1.5 0 0" axis="0 1 0" hub="${along_y}"
                  mass="7" length="0.2"/>
  <xacro:arm_link joint="wrist_yaw" name="cuff" parent="wrist" at="0.2 0 0" axis="0 0 1" hub="0 0 0"
                  mass="7" length="0.2"/>
  <xacro:arm_link joint="wrist_roll" name="palm" parent="cuff" at="0.2 0 0" axis="1 0 0" hub="${along_x}"
                  mass="8" length="0.25"/>

  <!-- Its frame is at the tip of the pad that meets the ring. The gripper's latch stands for the two jaws. -->
  <joint name="hand_mount" type="fixed">
    <parent link="palm"/>
    <child link="hand"/>
    <origin xyz="0.3 0 0"/>
  </joint>
  <link name="hand">
    <xacro:solid material="black" xyz="-0.05 0 0"><sphere radius="0.05"/></xacro:solid>
    <xacro:trim material="black" xyz="0.02 0 0.07"><box size="0.16 0.12 0.02"/></xacro:trim>
    <xacro:trim material="black" xyz="0.02 0 -0.07"><box size="0.16 0.12 0.02"/></xacro:trim>
  </link>
</robot>
