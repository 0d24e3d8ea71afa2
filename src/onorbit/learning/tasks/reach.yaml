# ETS-VII with its arm half folded, and a point for its hand to reach.
format: 1
duration: 10
orbit: {semi_major_axis: 6928.137, inclination: 35}
environment: {drag: false}   # it moves nothing by a millimetre in this time

models:
  - name: ets7
    file: ets7_with_hand.urdf.xacro
    joint_positions: {joint2: -0.4, joint3: -0.3, joint4: -1.47}   # the hand points along x
    sensors:
      camera: {type: camera, position: [0.2, -3.4, 2.1], orientation: [0, 0, 0.70710678, 0.70710678],
               width: 320, height: 240, horizontal_fov: 1.1, ambient: 0.4}
  - name: goal
    file: goal.urdf
    position: [0.1, -0.29, 2.45]
