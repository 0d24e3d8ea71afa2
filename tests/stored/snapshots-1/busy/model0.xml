<robot name="craft">
<link name="base"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="50.0"/><inertia ixx="4.0" ixy="0.0" ixz="0.0" iyy="5.0" iyz="0.0" izz="6.0"/></inertial><collision><origin xyz="0.0 0.0 0.0"/><geometry><mesh filename="part.obj"/></geometry></collision></link>
<link name="upper"><inertial><origin xyz="0.2 0.0 0.0"/><mass value="2.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="lower"><inertial><origin xyz="0.2 0.0 0.0"/><mass value="2.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="flap"><inertial><origin xyz="0.2 0.0 0.0"/><mass value="2.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="dish"><inertial><origin xyz="0.2 0.0 0.0"/><mass value="2.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="hand"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="1.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial><collision><origin xyz="0.0 0.0 0.0"/><geometry><sphere radius="0.05"/></geometry></collision></link>
<joint name="shoulder" type="revolute"><parent link="base"/><child link="upper"/><origin xyz="0.5 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="-2" upper="2" effort="50" velocity="1000.0"/></joint>
<joint name="elbow" type="revolute"><parent link="upper"/><child link="lower"/><origin xyz="0.5 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="-2" upper="2" effort="50" velocity="1000.0"/></joint>
<joint name="wrist" type="fixed"><parent link="lower"/><child link="hand"/><origin xyz="0.5 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/></joint>
<joint name="hinge" type="revolute"><parent link="base"/><child link="flap"/><origin xyz="0.0 0.5 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="0.4" upper="0.9" effort="50" velocity="1000.0"/></joint>
<joint name="gimbal" type="continuous"><parent link="base"/><child link="dish"/><origin xyz="0.0 -0.5 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/></joint>
</robot>