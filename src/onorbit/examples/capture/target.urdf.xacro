<?xml version="1.0"?>
<!--
  An invented satellite of 410 kg that has lost its attitude control. Its three moments differ, so it does not spin
  about a steady axis. A grapple fixture stands beside the launch adapter on its rear face, which is −x.
-->
<robot name="target" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>

  <link name="bus">
    <inertial>
      <mass value="410"/>
      <inertia ixx="210" iyy="110" izz="240" ixy="3" ixz="-2" iyz="1"/>
    </inertial>
    <xacro:solid material="gold_foil" xyz="0 0 0"><box size="1.3 1.1 1.1"/></xacro:solid>
    <xacro:solar_wing side="1" root="0.55" panel="0.7" width="1" tilt="0.9"/>
    <xacro:solar_wing side="-1" root="0.55" panel="0.7" width="1" tilt="0.9"/>
    <!-- Behind: the adapter and the engine. Ahead: a telescope. On top: a dish. -->
    <xacro:solid material="aluminium" xyz="-0.7 0 -0.2" rpy="${along_x}"><cylinder radius="0.3" length="0.1"/></xacro:solid>
    <xacro:trim material="black" xyz="-0.78 0 -0.2" rpy="${along_x}"><cylinder radius="0.09" length="0.16"/></xacro:trim>
    <xacro:solid material="silver_foil" xyz="0.9 0 0" rpy="${along_x}"><cylinder radius="0.3" length="0.5"/></xacro:solid>
    <xacro:trim material="black" xyz="1.15 0 0" rpy="${along_x}"><cylinder radius="0.26" length="0.02"/></xacro:trim>
    <xacro:trim material="aluminium" xyz="0.2 0 0.7"><cylinder radius="0.03" length="0.3"/></xacro:trim>
    <xacro:solid material="white" xyz="0.2 0 0.87" rpy="0 0.5 0"><cylinder radius="0.35" length="0.05"/></xacro:solid>
  </link>

  <!-- Its frame is at the tip of the pin, with x along the way in. -->
  <joint name="fixture_mount" type="fixed">
    <parent link="bus"/>
    <child link="fixture"/>
    <origin xyz="-0.9 0.2 0.33"/>
  </joint>
  <link name="fixture">
    <xacro:solid material="white" xyz="0.24 0 0" rpy="${along_x}"><cylinder radius="0.19" length="0.02"/></xacro:solid>
    <xacro:solid material="aluminium" xyz="0.12 0 0" rpy="${along_x}"><cylinder radius="0.02" length="0.24"/></xacro:solid>
    <xacro:trim material="black" xyz="0.22 0 0.12"><box size="0.03 0.16 0.06"/></xacro:trim>
  </link>
</robot>
