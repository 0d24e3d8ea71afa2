# A two-armed torso drifts beside a station and reaches for a handrail with both hands.
# It is not told where the rail is: it finds the markers above it in its own camera's images. It has no thrusters,
# so its body, and the camera with it, swings as the arms move.
format: 1
duration: 20

orbit:
  semi_major_axis: 6798.137   # km: 420 km above the equator
  inclination: 51.6           # degrees
  time_start: 2026-01-01T09:00:00

models:
  - name: station
    file: station.urdf.xacro
    root: lvlh                # held on the orbit's frame: nothing moves it

  - name: humanoid
    file: humanoid.urdf.xacro
    position: [-0.7, 0.05, -0.08]   # in lvlh, whose origin is the middle of the rail. It starts askew and adrift
    orientation: [0.03, 0, -0.05, 0.998]
    velocity: [0.002, -0.002, 0.001]
    angular_velocity: [0, 0, 0.003]
    joint_positions:
      left_shoulder_pitch: 1.6
      left_elbow: -2
      left_wrist_pitch: 0.4
      right_shoulder_pitch: 1.6
      right_elbow: -2
      right_wrist_pitch: 0.4
    sensors:
      eye:
        type: camera
        link: head
        position: [0.11, 0, 0]
        rate: 4               # Hz
        width: 480
        height: 360
        horizontal_fov: 1.3
        ambient: 0.5          # its lamps
        noise: 0.005

control:
  rail:                       # the name of the frame that it estimates
    type: marker_tracker
    model: humanoid
    camera: eye
    markers:                  # in the handrail's frame
      - {color: [1, 0, 0], position: [0.08, 0.14, 0.3]}
      - {color: [0, 1, 0], position: [0.08, -0.14, 0.3]}
      - {color: [0, 0, 1], position: [0.08, -0.14, 0.13]}
      - {color: [0, 1, 1], position: [0.08, 0.14, 0.13]}
      - {color: [1, 0, 1], position: [0, 0, 0.23]}

  arms:
    type: task_space
    model: humanoid
    level: acceleration
    hands: {left: left_hand, right: right_hand}   # a name for each link that has a target
    targets:                  # line up in front of the rail, and then close in
      left:
        frame: rail
        waypoints:
          - {time: 9, position: [-0.1, 0.25, 0]}
          - {time: 10}
          - {time: 16, position: [0, 0.25, 0]}
      right:
        frame: rail
        waypoints:
          - {time: 9, position: [-0.1, -0.25, 0]}
          - {time: 10}
          - {time: 16, position: [0, -0.25, 0]}
