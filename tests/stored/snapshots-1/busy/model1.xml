<robot name="craft">
<link name="ball"><inertial><origin xyz="0.0 0.0 0.0"/><mass value="3.0"/><inertia ixx="0.1" ixy="0.0" ixz="0.0" iyy="0.1" iyz="0.0" izz="0.1"/></inertial><collision><origin xyz="0.0 0.0 0.0"/><geometry><sphere radius="0.2"/></geometry></collision></link>
</robot>