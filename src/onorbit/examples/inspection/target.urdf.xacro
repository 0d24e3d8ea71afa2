<?xml version="1.0"?>
<!--
  An invented satellite. Axes: x away from the Earth, y along the flight direction, z along the solar wings.
  Its rear face carries ArUco marker 7 of OpenCV's DICT_4X4_50, whose black square is 0.45 m wide.
-->
<robot name="target" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="foil"><color rgba="1 1 1 1"/><texture filename="foil.png"/></material>
  <material name="cells"><color rgba="1 1 1 1"/><texture filename="cells.png"/></material>
  <material name="marker"><color rgba="1 1 1 1"/><texture filename="marker.png"/></material>
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>
  <material name="aluminium"><color rgba="0.66 0.68 0.71 1"/></material>
  <material name="black"><color rgba="0.14 0.14 0.15 1"/></material>

  <xacro:macro name="part" params="material xyz rpy:='0 0 0' *shape">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>
  <xacro:property name="along_x" value="0 ${pi / 2} 0"/>
  <xacro:property name="along_y" value="${pi / 2} 0 0"/>

  <xacro:macro name="side" params="z">
    <xacro:part material="white" xyz="0 0 ${z * 0.91}"><box size="1.5 1.9 0.02"/></xacro:part>
    <xacro:part material="aluminium" xyz="0 0 ${z * 1.3}"><cylinder radius="0.05" length="0.8"/></xacro:part>
    <xacro:part material="cells" xyz="0 0 ${z * 2.4}" rpy="0 0 0.7"><box size="1.6 0.03 1.4"/></xacro:part>
    <xacro:part material="cells" xyz="0 0 ${z * 3.83}" rpy="0 0 0.7"><box size="1.6 0.03 1.4"/></xacro:part>
    <xacro:part material="aluminium" xyz="0 0 ${z * 3.115}" rpy="0 0 0.7"><box size="1.1 0.02 0.05"/></xacro:part>
    <xacro:part material="black" xyz="-0.72 -1.17 ${z * 0.72}" rpy="${along_y}">
      <cylinder radius="0.06" length="0.16"/>
    </xacro:part>
    <xacro:part material="aluminium" xyz="-0.2 1.15 ${z * 0.42}"><sphere radius="0.33"/></xacro:part>
  </xacro:macro>

  <link name="bus">
    <inertial>
      <mass value="1400"/>
      <inertia ixx="1900" iyy="1700" izz="1000" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><geometry><box size="1.8 2.2 1.8"/></geometry></collision>
    <xacro:part material="foil" xyz="0 0 0"><box size="1.8 2.2 1.8"/></xacro:part>
    <xacro:side z="1"/>
    <xacro:side z="-1"/>
    <!-- Behind: the launch adapter, the engine and the marker. -->
    <xacro:part material="aluminium" xyz="-0.25 -1.17 0" rpy="${along_y}"><cylinder radius="0.45" length="0.14"/></xacro:part>
    <xacro:part material="black" xyz="-0.25 -1.35 0" rpy="${along_y}"><cylinder radius="0.16" length="0.3"/></xacro:part>
    <xacro:part material="marker" xyz="0.54 -1.11 0.52" rpy="${along_x}"><box size="0.6 0.02 0.6"/></xacro:part>
    <!-- Above: a relay antenna on its mast. Below: a telescope and a radar. -->
    <xacro:part material="aluminium" xyz="1.3 0.4 0" rpy="${along_x}"><cylinder radius="0.04" length="0.8"/></xacro:part>
    <xacro:part material="white" xyz="1.72 0.4 0" rpy="0 ${pi / 2} -0.5"><cylinder radius="0.5" length="0.05"/></xacro:part>
    <xacro:part material="aluminium" xyz="1.9 0.3 0" rpy="0 ${pi / 2} -0.5"><cylinder radius="0.025" length="0.4"/></xacro:part>
    <xacro:part material="black" xyz="1 -0.6 -0.45"><box size="0.2 0.4 0.3"/></xacro:part>
    <xacro:part material="white" xyz="-1.25 0.45 0" rpy="${along_x}"><cylinder radius="0.36" length="0.7"/></xacro:part>
    <xacro:part material="black" xyz="-1.6 0.45 0" rpy="${along_x}"><cylinder radius="0.31" length="0.01"/></xacro:part>
    <xacro:part material="aluminium" xyz="-0.96 -0.6 0"><box size="0.12 0.6 1.4"/></xacro:part>
  </link>
</robot>
