<?xml version="1.0"?>
<!--
  An invented servicer. Its arm is on the front face, +x, with the joints of the Shuttle's: yaw and pitch at the
  shoulder, pitch at the elbow, and pitch, yaw and roll at the wrist. The scenario adds the thrusters and the tank.
-->
<robot name="chaser" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <!-- A pod of four thrusters: two along x, and two across, along the face that it stands on. -->
  <xacro:macro name="pod" params="y z across">
    <xacro:trim material="white" xyz="-0.5 ${y} ${z}"><box size="0.18 0.18 0.18"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.5 ${y} ${z}" rpy="${along_x}"><cylinder radius="0.04" length="0.38"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.5 ${y} ${z}" rpy="${across}"><cylinder radius="0.04" length="0.38"/></xacro:trim>
  </xacro:macro>

  <link name="bus">
    <inertial>
      <mass value="620"/>
      <inertia ixx="480" iyy="290" izz="560" ixy="0" ixz="4" iyz="0"/>
    </inertial>
    <xacro:solid material="silver_foil" xyz="0 0 0"><box size="1.8 1.4 1.4"/></xacro:solid>
    <xacro:solar_wing side="1" root="0.7" panel="0.9" width="1.3" tilt="0"/>
    <xacro:solar_wing side="-1" root="0.7" panel="0.9" width="1.3" tilt="0"/>
    <xacro:pod y="0" z="0.79" across="${along_y}"/>
    <xacro:pod y="0" z="-0.79" across="${along_y}"/>
    <xacro:pod y="0.79" z="0" across="0 0 0"/>
    <xacro:pod y="-0.79" z="0" across="0 0 0"/>
    <!-- Ahead: the deck and two navigation cameras. Behind: the launch adapter. -->
    <xacro:trim material="gold_foil" xyz="0.9 0 0"><box size="0.02 1.3 1.3"/></xacro:trim>
    <xacro:trim material="black" xyz="0.98 0.45 -0.45" rpy="${along_x}"><cylinder radius="0.07" length="0.16"/></xacro:trim>
    <xacro:trim material="black" xyz="0.98 -0.45 -0.45" rpy="${along_x}"><cylinder radius="0.07" length="0.16"/></xacro:trim>
    <xacro:solid material="aluminium" xyz="-1 0 0" rpy="${along_x}"><cylinder radius="0.5" length="0.2"/></xacro:solid>
  </link>

  <!-- Each link is a uniform cylinder along its own x, from its joint to the next. -->
  <xacro:macro name="arm_link" params="joint name parent at axis hub mass length radius effort">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${at} 0 0"/>
      <axis xyz="${axis}"/>
      <limit lower="-2.8" upper="2.8" effort="${effort}" velocity="0.5"/>
    </joint>
    <xacro:property name="moment" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <link name="${name}">
      <inertial>
        <origin xyz="${length / 2} 0 0"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * radius**2 / 2}" iyy="${moment}" izz="${moment}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:solid material="white" xyz="${length / 2} 0 0" rpy="${along_x}">
        <cylinder radius="${radius}" length="${length}"/>
      </xacro:solid>
      <xacro:trim material="aluminium" xyz="0 0 0" rpy="${hub}">
        <cylinder radius="${radius + 0.02}" length="${2 * radius + 0.04}"/>
      </xacro:trim>
    </link>
  </xacro:macro>

  <xacro:arm_link joint="shoulder_yaw" name="shoulder" parent="bus" at="1" axis="0 0 1" hub="0 0 0"
                  mass="8" length="0.2" radius="0.08" effort="150"/>
  <xacro:arm_link joint="shoulder_pitch" name="upper_arm" parent="shoulder" at="0.2" axis="0 1 0" hub="${along_y}"
                  mass="14" length="1.2" radius="0.07" effort="150"/>
  <xacro:arm_link joint="elbow" name="forearm" parent="upper_arm" at="1.2" axis="0 1 0" hub="${along_y}"
                  mass="12" length="1.2" radius="0.07" effort="150"/>
  <xacro:arm_link joint="wrist_pitch" name="wrist" parent="forearm" at="1.2" axis="0 1 0" hub="${along_y}"
                  mass="5" length="0.2" radius="0.07" effort="80"/>
  <xacro:arm_link joint="wrist_yaw" name="cuff" parent="wrist" at="0.2" axis="0 0 1" hub="0 0 0"
                  mass="5" length="0.2" radius="0.07" effort="80"/>
  <xacro:arm_link joint="wrist_roll" name="end_effector" parent="cuff" at="0.2" axis="1 0 0" hub="${along_x}"
                  mass="8" length="0.3" radius="0.1" effort="80"/>

  <joint name="hand_mount" type="fixed">
    <parent link="end_effector"/>
    <child link="hand"/>
    <origin xyz="0.3 0 0"/>
  </joint>
  <link name="hand">
    <xacro:trim material="black" xyz="0 0 0" rpy="${along_x}"><cylinder radius="0.08" length="0.01"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.1 0 0.14"><box size="0.14 0.07 0.08"/></xacro:trim>
  </link>
</robot>
