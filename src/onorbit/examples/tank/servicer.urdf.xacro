<?xml version="1.0"?>
<!-- A made-up free flyer with a planar arm of three joints. Every link is a uniform solid. -->
<robot name="servicer" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="gold_foil"><color rgba="0.83 0.62 0.16 1"/></material>
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>

  <link name="base_link">
    <inertial>
      <mass value="280"/>
      <inertia ixx="16.8" iyy="23.3" izz="23.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><box size="0.8 0.6 0.6"/></geometry><material name="gold_foil"/></visual>
    <collision><geometry><box size="0.8 0.6 0.6"/></geometry></collision>
  </link>

  <!-- Each link runs along its own x, and turns about z. -->
  <xacro:macro name="arm_link" params="name joint parent offset mass length radius">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${offset} 0 0"/>
      <axis xyz="0 0 1"/>
      <limit lower="-1.5" upper="1.5" effort="100" velocity="1"/>
    </joint>
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <link name="${name}">
      <inertial>
        <origin xyz="${length / 2} 0 0"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * radius**2 / 2}" iyy="${across}" izz="${across}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin xyz="${length / 2} 0 0" rpy="0 ${pi / 2} 0"/>
        <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
        <material name="white"/>
      </visual>
      <collision>
        <origin xyz="${length / 2} 0 0" rpy="0 ${pi / 2} 0"/>
        <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <xacro:arm_link name="upper_arm" joint="shoulder" parent="base_link" offset="0.4" mass="11" length="0.7" radius="0.07"/>
  <xacro:arm_link name="forearm" joint="elbow" parent="upper_arm" offset="0.7" mass="7" length="0.6" radius="0.06"/>
  <xacro:arm_link name="hand" joint="wrist" parent="forearm" offset="0.6" mass="2.5" length="0.3" radius="0.05"/>
</robot>
