<?xml version="1.0"?>
<robot name="buoy">
  <link name="ball">
    <inertial><mass value="5"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="0.7"/></geometry><material name="red"><color rgba="1 0 0 1"/></material></visual>
    <collision><geometry><sphere radius="0.7"/></geometry></collision>
  </link>
</robot>
