# The last half metre of a capture: ETS-VII floats with its hand before the fixture of a small satellite.
format: 1
duration: 20
orbit: {semi_major_axis: 6928.137, inclination: 35}
environment: {drag: false}   # it moves nothing by a millimetre in this time

models:
  - name: ets7
    file: ets7_with_hand.urdf.xacro
    joint_positions: {joint2: -0.4, joint3: -0.3, joint4: -1.47}   # the hand points along x
    grippers:
      gripper: {frame: hand, distance: 0.02, angle: 0.1, speed: 0.05, angular_speed: 0.1, ignore_roll: true}
    sensors:
      camera: {type: camera, position: [0.2, -3.4, 2.1], orientation: [0, 0, 0.70710678, 0.70710678],
               width: 320, height: 240, horizontal_fov: 1.1, ambient: 0.4}
  - name: target
    file: target.urdf
    position: [1, -0.29, 2.4]
