<?xml version="1.0"?>
<!--
  An invented communications satellite of 3 t. Its frame is at the mouth of its cone, with x along the way in. The cone
  has 12 faces at 30° to its axis. It is made of boxes, or with `cone: mesh` of the same surface as one mesh.
-->
<robot name="client" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>
  <xacro:arg name="cone" default="boxes"/>
  <xacro:property name="depth" value="0.5"/>
  <xacro:property name="slope" value="${pi / 6}"/>
  <xacro:property name="wall" value="0.02"/>

  <link name="bus">
    <inertial>
      <origin xyz="2.1 0 0"/>
      <mass value="3000"/>
      <inertia ixx="11000" iyy="3600" izz="12000" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid material="gold_foil" xyz="2.1 0 0"><box size="3 2.2 2.2"/></xacro:solid>
    <xacro:trim material="white" xyz="3 0 1.6" rpy="0 0.6 0"><cylinder radius="0.9" length="0.06"/></xacro:trim>
  </link>
  <joint name="wings_mount" type="fixed">
    <parent link="bus"/>
    <child link="wings"/>
    <origin xyz="2.1 0 0"/>
  </joint>
  <link name="wings">
    <xacro:solar_wing side="1" root="1.1" panel="2.6" width="2" tilt="0"/>
    <xacro:solar_wing side="-1" root="1.1" panel="2.6" width="2" tilt="0"/>
  </link>

  <xacro:macro name="faces" params="count">
    <xacro:property name="roll" value="${count * pi / 6}"/>
    <xacro:property name="out" value="${depth / 2 * tan(slope) + wall / 2 * cos(slope)}"/>
    <collision>
      <origin xyz="${depth / 2 + wall / 2 * sin(slope)} ${-out * sin(roll)} ${out * cos(roll)}"
              rpy="${atan2(sin(roll), cos(roll) * cos(slope))} ${asin(cos(roll) * sin(slope))} ${atan2(sin(roll) * sin(slope), cos(slope))}"/>
      <geometry><box size="${depth / cos(slope)} ${2 * depth * tan(slope) * tan(pi / 12)} ${wall}"/></geometry>
    </collision>
    <xacro:if value="${count > 1}"><xacro:faces count="${count - 1}"/></xacro:if>
  </xacro:macro>

  <joint name="cone_mount" type="fixed">
    <parent link="bus"/>
    <child link="cone"/>
  </joint>
  <link name="cone">
    <xacro:trim material="aluminium" xyz="0 0 0"><mesh filename="cone.stl"/></xacro:trim>
    <xacro:if value="${'$(arg cone)' == 'mesh'}">
      <collision><geometry><mesh filename="cone.stl"/></geometry></collision>
    </xacro:if>
    <xacro:unless value="${'$(arg cone)' == 'mesh'}"><xacro:faces count="12"/></xacro:unless>
  </link>

  <!-- Where the centre of the probe's head comes to rest. -->
  <joint name="socket_mount" type="fixed">
    <parent link="cone"/>
    <child link="socket"/>
    <origin xyz="${depth - 0.04 / sin(slope)} 0 0"/>
  </joint>
  <link name="socket"/>
</robot>
