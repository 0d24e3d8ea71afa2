<?xml version="1.0"?>
<!-- An invented satellite of 120 kg. The fixture's frame is 3 cm clear of its pin, with z along the way in. -->
<robot name="target">
  <link name="bus">
    <inertial>
      <mass value="120"/>
      <inertia ixx="8" iyy="10" izz="11" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><box size="0.8 0.7 0.6"/></geometry>
      <material name="silver_foil"><color rgba="0.76 0.78 0.82 1"/></material>
    </visual>
    <collision><geometry><box size="0.8 0.7 0.6"/></geometry></collision>
  </link>
  <link name="fixture">
    <visual>
      <origin xyz="0 0 0.115"/>
      <geometry><cylinder radius="0.03" length="0.17"/></geometry>
      <material name="red"><color rgba="0.9 0.1 0.1 1"/></material>
    </visual>
    <collision>
      <origin xyz="0 0 0.115"/>
      <geometry><cylinder radius="0.03" length="0.17"/></geometry>
    </collision>
  </link>
  <joint name="fixture_mount" type="fixed">
    <parent link="bus"/>
    <child link="fixture"/>
    <origin xyz="-0.6 0 0" rpy="0 1.5707963267948966 0"/>
  </joint>
</robot>
