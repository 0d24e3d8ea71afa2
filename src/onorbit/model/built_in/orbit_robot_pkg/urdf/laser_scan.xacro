<?xml version="1.0"?>
<!-- Stands in for OnOrbitROS's macro of the same name. onorbit aims its drag rays along the relative wind by
     itself, so only their number and spacing count, and the other parameters are accepted and unused. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="multi_laser_scan"
               params="num_lasers_x num_lasers_z offset_x offset_z reference_link:=drag_sensor_link
                       x:=0 y:=0 z:=0 roll:=0 pitch:=0 yaw:=0 visualize:=false samples:=1 min_angle:=0 max_angle:=0
                       length_ray:=0 offset_model_sensor:=0 model_name:=robot">
    <onorbit_ray_matrix num_lasers_x="${num_lasers_x}" num_lasers_z="${num_lasers_z}"
                        offset_x="${offset_x}" offset_z="${offset_z}" reference_link="${reference_link}"/>
  </xacro:macro>
</robot>
