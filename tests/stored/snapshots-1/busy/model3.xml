<robot name="craft">
<link name="world"/>
<link name="wall"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="1.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial><collision><origin xyz="0.0 0.0 0.0"/><geometry><box size="30 1 30"/></geometry></collision></link>
<joint name="j" type="fixed"><parent link="world"/><child link="wall"/><origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/></joint>
</robot>