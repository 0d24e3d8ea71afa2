<scenario>
<materials>
<material name="Foam" density="100" restitution="0.1"/><material name="Steel" density="8000" restitution="0.5"/>
</materials>
<robot name="bot" fixed="false">
<base_link name="base" type="box" ><dimensions xyz="1 2 3"/><material name="Foam"/></base_link>
<link name="arm" type="box" ><dimensions xyz="1 2 3"/><material name="Foam"/></link>
<joint name="j" type="revolute"><parent name="base"/><child name="arm"/><axis xyz="0 0 1"/></joint>
<actuator name="s" type="servo"><controller position_gain="1" velocity_gain="0.5" max_torque="10"/><joint name="j"/><watchdog timeout="0.4"/></actuator></robot>
</scenario>