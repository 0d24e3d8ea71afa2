<robot name="craft">
<link name="world"/>
<link name="wheel"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="0.5"/><inertia ixx="0.5" ixy="0.0" ixz="0.0" iyy="0.5" iyz="0.0" izz="0.5"/></inertial></link>
<joint name="j" type="continuous"><parent link="world"/><child link="wheel"/><origin xyz="0.0 0.0 0.0" rpy="0.0 0.0 0.0"/><axis xyz="0.0 0.0 1.0"/></joint>
</robot>