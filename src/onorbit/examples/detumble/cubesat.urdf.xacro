<?xml version="1.0"?>
<!-- A 3U cubesat with one solar panel on a hinge. Every figure is made up: put your own in. -->
<robot name="cubesat" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="box_link" params="name mass x y z color center">
    <link name="${name}">
      <inertial>
        <origin xyz="${center}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * (y*y + z*z) / 12}" ixy="0" ixz="0"
                 iyy="${mass * (x*x + z*z) / 12}" iyz="0" izz="${mass * (x*x + y*y) / 12}"/>
      </inertial>
      <visual>
        <origin xyz="${center}"/>
        <geometry><box size="${x} ${y} ${z}"/></geometry>
        <material name="${name}"><color rgba="${color} 1"/></material>
      </visual>
    </link>
  </xacro:macro>

  <xacro:box_link name="bus" mass="4" x="0.1" y="0.1" z="0.34" color="0.83 0.62 0.16" center="0 0 0"/>

  <!-- Stowed, the panel lies on the bus's +y side. A quarter turn opens it, with its cells towards +x. -->
  <xacro:box_link name="panel" mass="0.15" x="0.1" y="0.003" z="0.34" color="0.07 0.13 0.38" center="-0.05 0 0"/>
  <joint name="hinge" type="revolute">
    <parent link="bus"/>
    <child link="panel"/>
    <origin xyz="0.05 0.052 0"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-0.05" upper="1.65" effort="0.02" velocity="0.5"/>
  </joint>
</robot>
