<?xml version="1.0"?>
<!--
  An invented servicer with two wings of 8 m, and an arm of 7 m that holds a module. Every link is rigid here:
  the scenario makes the wings and the boom bend, and adds the tank and the thrusters.
-->
<robot name="servicer" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>

  <xacro:macro name="mass" params="kg at ixx iyy izz">
    <inertial>
      <origin xyz="${at}"/>
      <mass value="${kg}"/>
      <inertia ixx="${ixx}" iyy="${iyy}" izz="${izz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- A pod of four thrusters: two along x, and two across, along the face that it stands on. -->
  <xacro:macro name="pod" params="y z across">
    <xacro:trim material="white" xyz="-0.9 ${y} ${z}"><box size="0.2 0.2 0.2"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.9 ${y} ${z}" rpy="${along_x}"><cylinder radius="0.05" length="0.44"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.9 ${y} ${z}" rpy="${across}"><cylinder radius="0.05" length="0.44"/></xacro:trim>
  </xacro:macro>

  <link name="bus">
    <xacro:mass kg="1400" at="0 0 0" ixx="900" iyy="1200" izz="1200"/>
    <xacro:solid material="gold_foil" xyz="0 0 0"><box size="2.6 2 2"/></xacro:solid>
    <xacro:pod y="0" z="1.1" across="${along_y}"/>
    <xacro:pod y="0" z="-1.1" across="${along_y}"/>
    <xacro:pod y="1.1" z="0" across="0 0 0"/>
    <xacro:pod y="-1.1" z="0" across="0 0 0"/>
    <!-- The deck, two radiators, an antenna and the launch adapter. -->
    <xacro:trim material="silver_foil" xyz="1.3 0 0"><box size="0.04 1.9 1.9"/></xacro:trim>
    <xacro:trim material="white" xyz="0.3 0 0"><box size="1.6 1.6 2.03"/></xacro:trim>
    <xacro:trim material="aluminium" xyz="0.3 0 1.2"><cylinder radius="0.04" length="0.4"/></xacro:trim>
    <xacro:trim material="silver_foil" xyz="0.3 0 1.42" rpy="0 -0.4 0"><cylinder radius="0.45" length="0.05"/></xacro:trim>
    <xacro:solid material="aluminium" xyz="-1.45 0 0" rpy="${along_x}"><cylinder radius="0.7" length="0.3"/></xacro:solid>
  </link>

  <!-- A uniform plate of 7.5 m by 2.2 m, on a yoke. The link's origin is its root. -->
  <xacro:macro name="wing" params="name side">
    <joint name="${name}_root" type="fixed">
      <parent link="bus"/>
      <child link="${name}"/>
      <origin xyz="0.3 ${side} 0"/>
    </joint>
    <link name="${name}">
      <xacro:mass kg="50" at="0 ${side * 4.15} 0" ixx="234.4" iyy="20.2" izz="254.6"/>
      <xacro:solar_wing side="${side}" root="0" panel="2.5" width="2.2" tilt="0"/>
    </link>
  </xacro:macro>
  <xacro:wing name="left_wing" side="1"/>
  <xacro:wing name="right_wing" side="-1"/>

  <!-- Each link is a uniform tube along its own x, from its joint to the next. -->
  <xacro:macro name="arm_link" params="joint name parent at axis hub kg length radius">
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${at} 0 0"/>
      <axis xyz="${axis}"/>
      <limit lower="-2.8" upper="2.8" effort="400" velocity="0.2"/>
    </joint>
    <xacro:property name="moment" value="${kg * (6 * radius**2 + length**2) / 12}"/>
    <link name="${name}">
      <xacro:mass kg="${kg}" at="${length / 2} 0 0" ixx="${kg * radius**2}" iyy="${moment}" izz="${moment}"/>
      <xacro:solid material="white" xyz="${length / 2} 0 0" rpy="${along_x}">
        <cylinder radius="${radius}" length="${length}"/>
      </xacro:solid>
      <xacro:trim material="black" xyz="0 0 0" rpy="${hub}"><cylinder radius="0.15" length="0.34"/></xacro:trim>
    </link>
  </xacro:macro>
  <xacro:arm_link joint="shoulder_yaw" name="shoulder" parent="bus" at="1.45" axis="0 0 1" hub="0 0 0"
                  kg="20" length="0.35" radius="0.12"/>
  <xacro:arm_link joint="shoulder_pitch" name="boom" parent="shoulder" at="0.35" axis="0 1 0" hub="${along_y}"
                  kg="25" length="4.5" radius="0.07"/>
  <xacro:arm_link joint="elbow" name="forearm" parent="boom" at="4.5" axis="0 1 0" hub="${along_y}"
                  kg="20" length="2" radius="0.09"/>

  <joint name="grasp" type="fixed">
    <parent link="forearm"/>
    <child link="payload"/>
    <origin xyz="2.45 0 0"/>
  </joint>
  <link name="payload">
    <xacro:mass kg="120" at="0 0 0" ixx="13" iyy="13" izz="13"/>
    <xacro:solid material="silver_foil" xyz="0 0 0"><box size="0.8 0.8 0.8"/></xacro:solid>
    <xacro:trim material="gold_foil" xyz="0 0 0"><box size="0.5 0.82 0.82"/></xacro:trim>
    <xacro:trim material="black" xyz="-0.45 0 0" rpy="${along_x}"><cylinder radius="0.16" length="0.1"/></xacro:trim>
  </link>
</robot>
