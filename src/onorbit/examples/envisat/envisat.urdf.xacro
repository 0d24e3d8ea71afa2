<?xml version="1.0"?>
<!--
  A likeness of Envisat: 26 m long, 7,828 kg, and with moments of 17,023, 124,826 and 129,112 kg·m² about its centre of
  mass, which is this frame's origin. The shapes and the split of the mass are invented. The adapter ring is at −x, and
  the array is at the other end, which leaves the way to the ring clear.
-->
<robot name="envisat" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>

  <xacro:property name="array_mass" value="338"/>
  <xacro:property name="bus_mass" value="${7828 - array_mass}"/>
  <xacro:property name="array_x" value="13.5"/>
  <xacro:property name="bus_x" value="${-array_mass * array_x / bus_mass}"/>
  <xacro:property name="array_ixx" value="${array_mass * 5**2 / 12}"/>
  <xacro:property name="array_iyy" value="${array_mass * 14**2 / 12}"/>
  <xacro:property name="apart" value="${array_mass * array_x**2 + bus_mass * bus_x**2}"/>

  <xacro:macro name="ring_segments" params="count">
    <xacro:property name="angle" value="${count * pi / 6}"/>
    <xacro:solid material="aluminium" xyz="0.2 ${-sin(angle)} ${cos(angle)}" rpy="${angle} 0 0">
      <box size="0.4 0.55 0.08"/>
    </xacro:solid>
    <xacro:if value="${count > 1}"><xacro:ring_segments count="${count - 1}"/></xacro:if>
  </xacro:macro>
  <xacro:macro name="array_panels" params="count">
    <xacro:trim material="solar_cells" xyz="${2 * count - 1} 0 0"><box size="1.9 4.9 0.06"/></xacro:trim>
    <xacro:if value="${count > 1}"><xacro:array_panels count="${count - 1}"/></xacro:if>
  </xacro:macro>

  <link name="bus">
    <inertial>
      <origin xyz="${bus_x} 0 0"/>
      <mass value="${bus_mass}"/>
      <inertia ixx="${17023 - array_ixx}" iyy="${124826 - array_iyy - apart}"
               izz="${129112 - array_ixx - array_iyy - apart}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <!-- The service module and its neck, the payload's carrier, the radar's antenna, two instruments, a dish and the array's boom. -->
    <xacro:solid material="silver_foil" xyz="-3.7 0 0"><box size="2 2.3 2.3"/></xacro:solid>
    <xacro:solid material="black" xyz="-4.9 0 0" rpy="${along_x}"><cylinder radius="1" length="0.4"/></xacro:solid>
    <xacro:solid material="gold_foil" xyz="0.8 0 0"><box size="7 2.8 2.6"/></xacro:solid>
    <xacro:solid material="white" xyz="1 0 -1.7"><box size="8 1.3 0.2"/></xacro:solid>
    <xacro:trim material="aluminium" xyz="1 0 -1.45"><box size="2 0.5 0.3"/></xacro:trim>
    <xacro:solid material="silver_foil" xyz="3 0.3 1.8"><box size="1.8 1.6 1"/></xacro:solid>
    <xacro:solid material="black" xyz="0.6 -0.5 1.6"><box size="1.2 1 0.6"/></xacro:solid>
    <xacro:solid material="white" xyz="-1.2 1.5 0" rpy="${along_y}"><cylinder radius="0.7" length="0.2"/></xacro:solid>
    <xacro:solid material="aluminium" xyz="5.4 0 0" rpy="${along_x}"><cylinder radius="0.1" length="2.2"/></xacro:solid>
  </link>

  <joint name="array_root" type="fixed">
    <parent link="bus"/>
    <child link="array"/>
    <origin xyz="${array_x - 7} 0 0"/>
  </joint>
  <link name="array">
    <inertial>
      <origin xyz="7 0 0"/>
      <mass value="${array_mass}"/>
      <inertia ixx="${array_ixx}" iyy="${array_iyy}" izz="${array_ixx + array_iyy}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid material="aluminium" xyz="7 0 0"><box size="14 5 0.04"/></xacro:solid>
    <xacro:array_panels count="7"/>
  </link>

  <!-- Its frame is in the middle of its open end, and `rim` is the place on it that is gripped. -->
  <joint name="ring_mount" type="fixed">
    <parent link="bus"/>
    <child link="ring"/>
    <origin xyz="-5.5 0 0"/>
  </joint>
  <link name="ring"><xacro:ring_segments count="12"/></link>
  <joint name="rim_mount" type="fixed">
    <parent link="ring"/>
    <child link="rim"/>
    <origin xyz="0 0 1"/>
  </joint>
  <link name="rim"/>
</robot>
