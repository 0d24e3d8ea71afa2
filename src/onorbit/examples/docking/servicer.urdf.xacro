<?xml version="1.0"?>
<!-- An invented servicer of 2.3 t. Its frame is at the head of its probe, which points along x and slides on a spring. -->
<robot name="servicer" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../capture/parts.xacro"/>

  <link name="bus">
    <inertial>
      <origin xyz="-2.4 0 0"/>
      <mass value="2300"/>
      <inertia ixx="4200" iyy="2300" izz="4900" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid material="silver_foil" xyz="-2.3 0 0"><box size="2.6 2 2"/></xacro:solid>
    <xacro:solid material="aluminium" xyz="-0.925 0 0" rpy="${along_x}"><cylinder radius="0.5" length="0.15"/></xacro:solid>
  </link>
  <joint name="wings_mount" type="fixed">
    <parent link="bus"/>
    <child link="wings"/>
    <origin xyz="-2.4 0 0"/>
  </joint>
  <link name="wings">
    <xacro:solar_wing side="1" root="1" panel="1.5" width="1.6" tilt="0"/>
    <xacro:solar_wing side="-1" root="1" panel="1.5" width="1.6" tilt="0"/>
  </link>

  <joint name="stroke" type="prismatic">
    <parent link="bus"/>
    <child link="probe"/>
    <origin xyz="-0.85 0 0"/>
    <axis xyz="-1 0 0"/>
    <limit lower="-0.1" upper="0.3" effort="1000" velocity="1"/>
    <dynamics damping="2000"/>
  </joint>
  <gazebo reference="stroke"><springStiffness>4000</springStiffness></gazebo>
  <link name="probe">
    <inertial>
      <origin xyz="0.35 0 0"/>
      <mass value="15"/>
      <inertia ixx="0.01" iyy="1.3" izz="1.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <xacro:solid material="black" xyz="0.85 0 0"><sphere radius="0.04"/></xacro:solid>
    <xacro:solid material="white" xyz="0.33 0 0" rpy="${along_x}"><cylinder radius="0.02" length="1"/></xacro:solid>
  </link>
</robot>
