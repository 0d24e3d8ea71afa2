<?xml version="1.0"?>
<!-- What the chaser and the target are built from. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="gold_foil"><color rgba="0.83 0.62 0.16 1"/></material>
  <material name="silver_foil"><color rgba="0.76 0.78 0.82 1"/></material>
  <material name="solar_cells"><color rgba="0.07 0.13 0.38 1"/></material>
  <material name="white"><color rgba="0.93 0.93 0.9 1"/></material>
  <material name="aluminium"><color rgba="0.58 0.6 0.63 1"/></material>
  <material name="black"><color rgba="0.12 0.12 0.13 1"/></material>

  <xacro:property name="along_x" value="0 ${pi / 2} 0"/>
  <xacro:property name="along_y" value="${pi / 2} 0 0"/>

  <!-- Trim is only seen. A solid also collides, and feels the air and the sunlight. -->
  <xacro:macro name="trim" params="material xyz rpy:='0 0 0' *form">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="form"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>
  <xacro:macro name="solid" params="material xyz rpy:='0 0 0' *shape">
    <xacro:trim material="${material}" xyz="${xyz}" rpy="${rpy}"><xacro:insert_block name="shape"/></xacro:trim>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <!-- A yoke and three panels along y, which begin at `root`. -->
  <xacro:macro name="solar_wing" params="side root panel width tilt">
    <xacro:trim material="aluminium" xyz="0 ${side * (root + 0.2)} 0" rpy="${along_y}">
      <cylinder radius="0.035" length="0.4"/>
    </xacro:trim>
    <xacro:property name="middle" value="${side * (root + 0.4 + 1.5 * panel)}"/>
    <xacro:solid material="aluminium" xyz="0 ${middle} 0" rpy="0 ${tilt} 0">
      <box size="${width} ${3 * panel} 0.02"/>
    </xacro:solid>
    <xacro:solar_panel y="${middle - panel}"/>
    <xacro:solar_panel y="${middle}"/>
    <xacro:solar_panel y="${middle + panel}"/>
  </xacro:macro>
  <xacro:macro name="solar_panel" params="y panel:=^ width:=^ tilt:=^">
    <xacro:trim material="solar_cells" xyz="0 ${y} 0" rpy="0 ${tilt} 0">
      <box size="${width - 0.06} ${panel - 0.06} 0.03"/>
    </xacro:trim>
  </xacro:macro>
</robot>
