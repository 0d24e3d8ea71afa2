<?xml version="1.0"?>
<!-- A 12U cubesat with two solar panels and a two-joint arm. Every figure is made up: put your own in. -->
<robot name="cubesat" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- The scenario's `args` can set these. -->
  <xacro:arg name="bus_mass" default="18"/>
  <xacro:arg name="arm_length" default="0.25"/>

  <material name="foil"><color rgba="0.83 0.62 0.16 1"/></material>
  <material name="cells"><color rgba="0.07 0.13 0.38 1"/></material>
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>

  <!-- A uniform box. Drag and cameras see its <visual>, and other models touch its <collision>. -->
  <xacro:macro name="box_link" params="name mass x y z material center:='0 0 0'">
    <link name="${name}">
      <inertial>
        <origin xyz="${center}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * (y**2 + z**2) / 12}" iyy="${mass * (x**2 + z**2) / 12}"
                 izz="${mass * (x**2 + y**2) / 12}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin xyz="${center}"/>
        <geometry><box size="${x} ${y} ${z}"/></geometry>
        <material name="${material}"/>
      </visual>
      <collision>
        <origin xyz="${center}"/>
        <geometry><box size="${x} ${y} ${z}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- The root link floats, because no joint ties it to a link named "world". -->
  <xacro:box_link name="bus" mass="$(arg bus_mass)" x="0.226" y="0.34" z="0.226" material="foil"/>

  <xacro:macro name="panel" params="name side">
    <xacro:box_link name="${name}" mass="0.4" x="0.004" y="0.34" z="0.45" material="cells"/>
    <joint name="${name}_hinge" type="fixed">
      <parent link="bus"/>
      <child link="${name}"/>
      <origin xyz="0.111 0 ${side * 0.34}"/>
    </joint>
  </xacro:macro>
  <xacro:panel name="north_panel" side="1"/>
  <xacro:panel name="south_panel" side="-1"/>

  <xacro:property name="length" value="$(arg arm_length)"/>
  <xacro:macro name="arm_link" params="name joint parent at">
    <xacro:box_link name="${name}" mass="0.3" x="0.03" y="${length}" z="0.03" material="white"
                    center="0 ${length / 2} 0"/>
    <joint name="${joint}" type="revolute">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="0 ${at} 0"/>
      <axis xyz="0 0 1"/>
      <limit lower="-2.5" upper="2.5" effort="0.5" velocity="0.3"/>
    </joint>
  </xacro:macro>
  <xacro:arm_link name="upper_arm" joint="shoulder" parent="bus" at="0.17"/>
  <xacro:arm_link name="forearm" joint="elbow" parent="upper_arm" at="${length}"/>
</robot>
