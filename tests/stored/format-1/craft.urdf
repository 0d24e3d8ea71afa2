<?xml version="1.0"?>
<robot name="craft">
  <link name="bus">
    <inertial><mass value="48"/><inertia ixx="4" iyy="5" izz="6" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.6 0.5 0.4"/></geometry><material name="gold"><color rgba="0.8 0.6 0.2 1"/></material></visual>
    <collision><geometry><box size="0.6 0.5 0.4"/></geometry></collision>
  </link>
  <joint name="wrist" type="continuous">
    <parent link="bus"/><child link="boom"/><origin xyz="0.5 0 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="boom">
    <inertial><mass value="1"/><inertia ixx="0.01" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.4"/></geometry></visual>
    <visual><origin xyz="0.2 0 0"/><geometry><mesh filename="tip.obj"/></geometry></visual>
  </link>
</robot>
