<robot name="craft">
<link name="base"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="20.0"/><inertia ixx="1.0" ixy="0.0" ixz="0.0" iyy="1.2" iyz="0.0" izz="1.4"/></inertial><collision><origin xyz="0.0 0.0 0.0"/><geometry><sphere radius="0.2"/></geometry></collision></link>
<link name="upper"><inertial><origin xyz="0.15 0.0 0.0"/><mass value="1.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="lower"><inertial><origin xyz="0.15 0.0 0.0"/><mass value="1.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<link name="hand"><inertial><origin xyz="0.15 0.0 0.0"/><mass value="1.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial></link>
<joint name="shoulder" type="revolute"><parent link="base"/><child link="upper"/><origin xyz="0.3 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="-2" upper="2" effort="20" velocity="3"/></joint>
<joint name="elbow" type="revolute"><parent link="upper"/><child link="lower"/><origin xyz="0.3 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="-2" upper="2" effort="20" velocity="3"/></joint>
<joint name="wrist" type="revolute"><parent link="lower"/><child link="hand"/><origin xyz="0.3 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/><limit lower="-2" upper="2" effort="20" velocity="3"/></joint>
</robot>