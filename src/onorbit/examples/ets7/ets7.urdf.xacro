<?xml version="1.0"?>
<!--
  The ETS-VII chaser satellite with its six-joint arm.

  Published: the base's mass and inertia, the arm's mounting point, the links' masses and their lengths.
  Estimated: all shapes, the joint limits, and each link's centre of mass and inertia, which are those of a uniform
  cylinder between its two joints.

  Axes: x along the flight direction, y along the solar wings, z towards the Earth, on the face that carries the arm.
-->
<robot name="ets7" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="gold_foil"><color rgba="0.83 0.62 0.16 1"/></material>
  <material name="solar_cells"><color rgba="0.07 0.13 0.38 1"/></material>
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>
  <material name="aluminium"><color rgba="0.62 0.64 0.67 1"/></material>
  <material name="black"><color rgba="0.12 0.12 0.13 1"/></material>

  <!-- A part is seen, and is solid unless it says otherwise. -->
  <xacro:macro name="part" params="material xyz rpy:='0 0 0' solid:=true *shape">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${material}"/>
    </visual>
    <xacro:if value="${solid}">
      <collision>
        <origin xyz="${xyz}" rpy="${rpy}"/>
        <geometry><xacro:insert_block name="shape"/></geometry>
      </collision>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="solar_wing" params="side">
    <xacro:part material="aluminium" xyz="0 ${side * 5.3} 0" rpy="${pi / 2} 0 0">
      <cylinder radius="0.04" length="8.6"/>
    </xacro:part>
    <xacro:part material="solar_cells" xyz="0 ${side * 3.6} 0" rpy="0 0.6 0"><box size="2.4 2.4 0.03"/></xacro:part>
    <xacro:part material="solar_cells" xyz="0 ${side * 6.1} 0" rpy="0 0.6 0"><box size="2.4 2.4 0.03"/></xacro:part>
    <xacro:part material="solar_cells" xyz="0 ${side * 8.6} 0" rpy="0 0.6 0"><box size="2.4 2.4 0.03"/></xacro:part>
  </xacro:macro>

  <link name="base_link">
    <inertial>
      <mass value="2552"/>
      <inertia ixx="6221" iyy="3581" izz="7073" ixy="54.8" ixz="118.1" iyz="16.3"/>
    </inertial>
    <xacro:part material="gold_foil" xyz="0 0 0"><box size="2.3 2 2"/></xacro:part>
    <xacro:solar_wing side="1"/>
    <xacro:solar_wing side="-1"/>
    <!-- The docking mechanism, the relay antenna on its mast, and the arm's task board. -->
    <xacro:part material="aluminium" xyz="1.3 0 0" rpy="0 ${pi / 2} 0"><cylinder radius="0.55" length="0.3"/></xacro:part>
    <xacro:part material="aluminium" xyz="-0.5 0 -1.7"><cylinder radius="0.05" length="1.4"/></xacro:part>
    <xacro:part material="white" xyz="-0.5 0 -2.45" rpy="0 0.4 0"><cylinder radius="0.65" length="0.1"/></xacro:part>
    <xacro:part material="black" xyz="0.55 0.4 1.06"><box size="0.7 0.6 0.12"/></xacro:part>
  </link>

  <!-- Each link runs along its own z, from its joint to the next. -->
  <xacro:macro name="arm_link" params="number parent xyz pitch axis mass length radius">
    <joint name="joint${number}" type="revolute">
      <parent link="${parent}"/>
      <child link="link_${number}"/>
      <origin xyz="${xyz}" rpy="0 ${pitch} 0"/>
      <axis xyz="${axis}"/>
      <limit lower="-3" upper="3" effort="100" velocity="0.5"/>
    </joint>
    <xacro:property name="across" value="${mass * (3 * radius**2 + length**2) / 12}"/>
    <link name="link_${number}">
      <inertial>
        <origin xyz="0 0 ${length / 2}"/>
        <mass value="${mass}"/>
        <inertia ixx="${across}" iyy="${across}" izz="${mass * radius**2 / 2}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:part material="white" xyz="0 0 ${length / 2}"><cylinder radius="${radius}" length="${length}"/></xacro:part>
      <xacro:part material="aluminium" xyz="0 0 0" rpy="${pi / 2 if axis.endswith('1 0') else 0} ${pi / 2 if axis == '1 0 0' else 0} 0"
                  solid="false">
        <cylinder radius="${radius + 0.02}" length="${2 * radius + 0.04 if axis != '0 0 1' else 0.06}"/>
      </xacro:part>
    </link>
  </xacro:macro>

  <xacro:arm_link number="1" parent="base_link" xyz="-0.79 -0.29 1" pitch="0" axis="0 0 1"
                  mass="35" length="0.35" radius="0.13"/>
  <xacro:arm_link number="2" parent="link_1" xyz="0 0 0.35" pitch="0" axis="0 1 0"
                  mass="22.7" length="0.87" radius="0.09"/>
  <xacro:arm_link number="3" parent="link_2" xyz="0 0 0.87" pitch="${pi / 2}" axis="0 -1 0"
                  mass="21.4" length="0.63" radius="0.09"/>
  <xacro:arm_link number="4" parent="link_3" xyz="0 0 0.63" pitch="0" axis="0 1 0"
                  mass="16.8" length="0.277" radius="0.1"/>
  <xacro:arm_link number="5" parent="link_4" xyz="0 0 0.277" pitch="${pi / 2}" axis="1 0 0"
                  mass="26.2" length="0.225" radius="0.1"/>
  <xacro:arm_link number="6" parent="link_5" xyz="0 0 0.225" pitch="0" axis="0 0 1"
                  mass="18.1" length="0.3" radius="0.08"/>
</robot>
