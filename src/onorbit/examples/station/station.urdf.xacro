<?xml version="1.0"?>
<!--
  An invented station of 20 t, which flies along its y axis with x to the zenith. An arm of 8 m on its top holds
  a module of 1.2 t. The scenario adds the CMGs.
-->
<robot name="station" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>

  <xacro:macro name="mass" params="kg x ixx iyy izz">
    <inertial>
      <origin xyz="${x} 0 0"/>
      <mass value="${kg}"/>
      <inertia ixx="${ixx}" iyy="${iyy}" izz="${izz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <link name="core">
    <xacro:mass kg="20000" x="0" ixx="330000" iyy="70000" izz="300000"/>
    <xacro:solid material="white" xyz="0 -2 0" rpy="${along_y}"><cylinder radius="2" length="9"/></xacro:solid>
    <xacro:solid material="silver_foil" xyz="0 4.5 0" rpy="${along_y}"><cylinder radius="1.4" length="4"/></xacro:solid>
    <xacro:solid material="white" xyz="0 7.4 0"><sphere radius="1.4"/></xacro:solid>
    <xacro:trim material="gold_foil" xyz="0 -7 0" rpy="${along_y}"><cylinder radius="1.2" length="1"/></xacro:trim>
    <xacro:trim material="aluminium" xyz="2.2 0 0" rpy="${along_x}"><cylinder radius="0.3" length="0.6"/></xacro:trim>
  </link>

  <!-- The wings lie along the orbit normal. Their mass is in the core's. -->
  <joint name="wing_roots" type="fixed">
    <parent link="core"/>
    <child link="wings"/>
    <origin xyz="0 -4 0" rpy="${along_y}"/>
  </joint>
  <link name="wings">
    <xacro:solar_wing side="1" root="2" panel="3.5" width="3" tilt="${pi / 2}"/>
    <xacro:solar_wing side="-1" root="2" panel="3.5" width="3" tilt="${pi / 2}"/>
  </link>

  <!-- A tube of 100 kg and 3.6 m along its own x, which turns in the plane of the orbit. -->
  <xacro:macro name="boom" params="joint name parent at">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${at} 0 0"/>
      <axis xyz="0 0 1"/>
      <limit lower="-1.5" upper="1.5" effort="1000" velocity="0.05"/>
    </joint>
    <link name="${name}">
      <xacro:mass kg="100" x="1.8" ixx="2" iyy="109" izz="109"/>
      <xacro:solid material="white" xyz="1.8 0 0" rpy="${along_x}"><cylinder radius="0.15" length="3.3"/></xacro:solid>
      <xacro:trim material="black" xyz="0 0 0"><cylinder radius="0.26" length="0.6"/></xacro:trim>
    </link>
  </xacro:macro>
  <xacro:boom joint="shoulder" name="upper_arm" parent="core" at="2.6"/>
  <xacro:boom joint="elbow" name="forearm" parent="upper_arm" at="3.6"/>

  <joint name="grasp" type="fixed">
    <parent link="forearm"/>
    <child link="module"/>
    <origin xyz="4.4 0 0"/>
  </joint>
  <link name="module">
    <xacro:mass kg="1200" x="0" ixx="900" iyy="900" izz="500"/>
    <xacro:solid material="gold_foil" xyz="0 0 0"><cylinder radius="0.9" length="2.6"/></xacro:solid>
  </link>
</robot>
