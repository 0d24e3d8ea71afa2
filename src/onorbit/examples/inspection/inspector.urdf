<?xml version="1.0"?>
<!-- An invented free-flyer. Its inertia is the same about every axis, so the gravity gradient does not turn it. -->
<robot name="inspector">
  <link name="body">
    <inertial>
      <mass value="20"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><box size="0.3 0.3 0.3"/></geometry>
      <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>
    </visual>
    <visual>
      <origin xyz="0.15 0 0.05" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.035" length="0.04"/></geometry>
      <material name="black"><color rgba="0.1 0.1 0.11 1"/></material>
    </visual>
    <visual>
      <origin xyz="0.15 0 -0.06"/>
      <geometry><box size="0.04 0.12 0.06"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <geometry><box size="0.3 0.3 0.3"/></geometry>
    </collision>
  </link>
</robot>
