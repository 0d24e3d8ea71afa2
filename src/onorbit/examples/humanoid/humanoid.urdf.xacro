<?xml version="1.0"?>
<!--
  A torso with a head and two arms of seven joints, about a person's size. It copies no real robot.
  Axes: x ahead, y to its left, z up. With all joints at zero, the arms point ahead.
-->
<robot name="humanoid" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="white"><color rgba="0.92 0.92 0.9 1"/></material>
  <material name="grey"><color rgba="0.45 0.46 0.48 1"/></material>
  <material name="black"><color rgba="0.1 0.1 0.11 1"/></material>

  <xacro:macro name="part" params="material xyz rpy:='0 0 0' *shape">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${material}"/>
    </visual>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <link name="torso">
    <inertial>
      <origin xyz="-0.08 0 0"/>
      <mass value="140"/>
      <inertia ixx="11" iyy="11.5" izz="5.5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:part material="white" xyz="0 0 0.1"><box size="0.28 0.46 0.4"/></xacro:part>
    <xacro:part material="grey" xyz="0 0 -0.25"><cylinder radius="0.14" length="0.3"/></xacro:part>
    <xacro:part material="grey" xyz="-0.26 0 0"><box size="0.24 0.44 0.7"/></xacro:part>
    <xacro:part material="black" xyz="0 0 0.33"><cylinder radius="0.05" length="0.08"/></xacro:part>
  </link>

  <joint name="neck" type="fixed">
    <parent link="torso"/>
    <child link="head"/>
    <origin xyz="0 0 0.47" rpy="0 0.45 0"/>
  </joint>
  <link name="head">
    <inertial><mass value="4"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <xacro:part material="white" xyz="0 0 0"><sphere radius="0.11"/></xacro:part>
    <xacro:part material="black" xyz="0.08 0 0"><box size="0.06 0.14 0.06"/></xacro:part>
  </link>

  <!-- A link runs along its own x. The inertia is a uniform cylinder's, with a little more for the motor. -->
  <xacro:macro name="segment" params="name parent xyz axis limit effort mass length radius">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}_link"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${-limit}" upper="${limit}" effort="${effort}" velocity="1"/>
    </joint>
    <xacro:property name="across" value="${0.01 + mass * (3 * radius**2 + length**2) / 12}"/>
    <link name="${name}_link">
      <inertial>
        <origin xyz="${length / 2} 0 0"/>
        <mass value="${mass}"/>
        <inertia ixx="${0.01 + mass * radius**2 / 2}" iyy="${across}" izz="${across}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:if value="${length}">
        <xacro:part material="white" xyz="${length / 2} 0 0" rpy="0 ${pi / 2} 0">
          <cylinder radius="${radius}" length="${length}"/>
        </xacro:part>
      </xacro:if>
      <xacro:unless value="${length}">
        <xacro:part material="grey" xyz="0 0 0"><sphere radius="${radius}"/></xacro:part>
      </xacro:unless>
    </link>
  </xacro:macro>

  <xacro:macro name="arm" params="side y">
    <xacro:segment name="${side}_shoulder_yaw" parent="torso" xyz="0 ${y} 0.22" axis="0 0 1"
                   limit="1.5" effort="60" mass="1.5" length="0" radius="0.075"/>
    <xacro:segment name="${side}_shoulder_pitch" parent="${side}_shoulder_yaw_link" xyz="0 0 0" axis="0 1 0"
                   limit="2.2" effort="60" mass="1" length="0" radius="0.06"/>
    <xacro:segment name="${side}_shoulder_roll" parent="${side}_shoulder_pitch_link" xyz="0 0 0" axis="1 0 0"
                   limit="2" effort="40" mass="2.5" length="0.35" radius="0.05"/>
    <xacro:segment name="${side}_elbow" parent="${side}_shoulder_roll_link" xyz="0.35 0 0" axis="0 1 0"
                   limit="2.5" effort="40" mass="1" length="0" radius="0.058"/>
    <xacro:segment name="${side}_forearm_roll" parent="${side}_elbow_link" xyz="0 0 0" axis="1 0 0"
                   limit="2.8" effort="20" mass="1.8" length="0.33" radius="0.04"/>
    <xacro:segment name="${side}_wrist_pitch" parent="${side}_forearm_roll_link" xyz="0.33 0 0" axis="0 1 0"
                   limit="1.4" effort="10" mass="0.4" length="0" radius="0.044"/>
    <xacro:segment name="${side}_wrist_yaw" parent="${side}_wrist_pitch_link" xyz="0 0 0" axis="0 0 1"
                   limit="1.4" effort="10" mass="0.8" length="0.07" radius="0.03"/>

    <!-- The hand's frame is between its open fingers, where a rail's axis belongs. -->
    <joint name="${side}_grasp" type="fixed">
      <parent link="${side}_wrist_yaw_link"/>
      <child link="${side}_hand"/>
      <origin xyz="0.12 0 0"/>
    </joint>
    <link name="${side}_hand">
      <xacro:part material="grey" xyz="-0.04 0 0"><box size="0.02 0.085 0.08"/></xacro:part>
      <xacro:part material="grey" xyz="0 -0.03 0.033"><box size="0.07 0.02 0.014"/></xacro:part>
      <xacro:part material="grey" xyz="0 0 0.033"><box size="0.07 0.02 0.014"/></xacro:part>
      <xacro:part material="grey" xyz="0 0.03 0.033"><box size="0.07 0.02 0.014"/></xacro:part>
      <xacro:part material="grey" xyz="-0.005 0 -0.033"><box size="0.06 0.026 0.014"/></xacro:part>
    </link>
  </xacro:macro>

  <xacro:arm side="left" y="0.3"/>
  <xacro:arm side="right" y="-0.3"/>
</robot>
