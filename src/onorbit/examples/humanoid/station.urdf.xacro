<?xml version="1.0"?>
<!--
  One module of a station, with a handrail and a plate of coloured markers above it. All its figures are made up.
  The frame is at the middle of the rail: x into the hull, y along the rail.
-->
<robot name="station" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="part" params="name color xyz rpy:='0 0 0' *shape">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="${name}"><color rgba="${color} 1"/></material>
    </visual>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <!-- A thin disc whose face is at x. -->
  <xacro:macro name="marker" params="name color x y z">
    <visual>
      <origin xyz="${x + 0.0002} ${y} ${z}" rpy="0 ${pi / 2} 0"/>
      <geometry><cylinder radius="0.018" length="0.0004"/></geometry>
      <material name="${name}"><color rgba="${color} 1"/></material>
    </visual>
  </xacro:macro>

  <xacro:property name="hull" value="0.78 0.78 0.76"/>
  <xacro:property name="metal" value="0.5 0.51 0.53"/>
  <xacro:property name="black" value="0.08 0.08 0.08"/>

  <link name="handrail">
    <inertial>
      <origin xyz="2.2 0 0"/>
      <mass value="14000"/>
      <inertia ixx="88000" iyy="31000" izz="88000" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:part name="hull" color="${hull}" xyz="2.2 0 0.1" rpy="${pi / 2} 0 0">
      <cylinder radius="2.1" length="8"/>
    </xacro:part>
    <xacro:part name="metal" color="${metal}" xyz="2.2 0.62 0.1" rpy="${pi / 2} 0 0">
      <cylinder radius="2.115" length="0.05"/>
    </xacro:part>
    <xacro:part name="metal" color="${metal}" xyz="2.2 -0.62 0.1" rpy="${pi / 2} 0 0">
      <cylinder radius="2.115" length="0.05"/>
    </xacro:part>

    <xacro:part name="gold" color="0.85 0.68 0.1" xyz="0 0 0" rpy="${pi / 2} 0 0">
      <cylinder radius="0.015" length="0.8"/>
    </xacro:part>
    <xacro:part name="metal" color="${metal}" xyz="0.05 0.39 0"><box size="0.14 0.03 0.04"/></xacro:part>
    <xacro:part name="metal" color="${metal}" xyz="0.05 -0.39 0"><box size="0.14 0.03 0.04"/></xacro:part>

    <!-- One marker stands on a post, since a flat pattern tells its tilt poorly. -->
    <xacro:part name="black" color="${black}" xyz="0.1 0 0.21"><box size="0.039 0.36 0.26"/></xacro:part>
    <xacro:part name="black" color="${black}" xyz="0.0405 0 0.23" rpy="0 ${pi / 2} 0">
      <cylinder radius="0.026" length="0.08"/>
    </xacro:part>
    <xacro:marker name="red" color="0.9 0.05 0.05" x="0.08" y="0.14" z="0.3"/>
    <xacro:marker name="green" color="0.05 0.8 0.05" x="0.08" y="-0.14" z="0.3"/>
    <xacro:marker name="blue" color="0.1 0.1 0.95" x="0.08" y="-0.14" z="0.13"/>
    <xacro:marker name="cyan" color="0.05 0.8 0.8" x="0.08" y="0.14" z="0.13"/>
    <xacro:marker name="magenta" color="0.85 0.05 0.85" x="0" y="0" z="0.23"/>
  </link>
</robot>
