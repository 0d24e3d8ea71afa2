<?xml version="1.0"?>
<!-- The example's ETS-VII, with a frame at the tip of its arm. Its z points out of the last link. -->
<robot name="ets7" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="../../examples/ets7/ets7.urdf.xacro"/>
  <link name="hand"/>
  <joint name="hand_mount" type="fixed">
    <parent link="link_6"/>
    <child link="hand"/>
    <origin xyz="0 0 0.3"/>
  </joint>
</robot>
