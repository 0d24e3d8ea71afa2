# A servicer with two wings, a long flexible arm and a half-full tank rolls by 30°, and then moves a payload.
# Both moves are shaped, so that they leave little ringing. The report compares them with plain moves, which miss the
# requirements on loads, and with those of a rigid craft.
format: 1
duration: 100
step: 0.05
tolerance: 1.0e-4             # the loads are within 1 %, and a beam runs several times faster

orbit:
  semi_major_axis: 42164.17   # km
  time_start: 2026-03-20T12:00:00

compare:                      # each runs after the scenario, with these keys changed
  plain: {control.pilot.shaping: false, control.arm.shaping: false}
  rigid:
    control.pilot.shaping: false
    control.arm.shaping: false
    models.0.links: {}
    models.0.tanks.0.slosh: null

models:
  - name: servicer
    file: servicer.urdf.xacro
    joint_positions: {shoulder_pitch: -0.6, elbow: 1.7}
    links:                    # frequencies in Hz, with the root clamped
      "*_wing": {wing: {out_of_plane: 0.2, in_plane: 0.6, torsion: 1.1, damping_ratio: 0.005, count: 1}}
      boom: {beam: {length: 4.5, bending_stiffness: [3.0e4, 3.0e4], torsional_stiffness: 2.4e4,
                    damping_ratio: 0.01, max_frequency: 2}}
    tanks:                    # half of the 600 kg that it holds
      - {name: fuel, propellant: 300, position: [-0.5, 0, 0], radius: 0.5,
         slosh: {mass_fraction: 0.6, frequency: 0.1, damping_ratio: 0.02}}
    thrusters:                # four pods of four, each named for the way that it pushes
      - &rocket {name: top_forward, position: [-0.9, 0, 1.1], direction: [1, 0, 0], max_thrust: 50, specific_impulse: 290}
      - {<<: *rocket, name: top_back, direction: [-1, 0, 0]}
      - {<<: *rocket, name: top_left, direction: [0, 1, 0]}
      - {<<: *rocket, name: top_right, direction: [0, -1, 0]}
      - &bottom {<<: *rocket, name: bottom_forward, position: [-0.9, 0, -1.1]}
      - {<<: *bottom, name: bottom_back, direction: [-1, 0, 0]}
      - {<<: *bottom, name: bottom_left, direction: [0, 1, 0]}
      - {<<: *bottom, name: bottom_right, direction: [0, -1, 0]}
      - &left {<<: *rocket, name: left_forward, position: [-0.9, 1.1, 0]}
      - {<<: *left, name: left_back, direction: [-1, 0, 0]}
      - {<<: *left, name: left_up, direction: [0, 0, 1]}
      - {<<: *left, name: left_down, direction: [0, 0, -1]}
      - &right {<<: *rocket, name: right_forward, position: [-0.9, -1.1, 0]}
      - {<<: *right, name: right_back, direction: [-1, 0, 0]}
      - {<<: *right, name: right_up, direction: [0, 0, 1]}
      - {<<: *right, name: right_down, direction: [0, 0, -1]}

control:
  pilot:
    type: attitude
    gains: {deadband: 0.002}  # its default bandwidth keeps clear of the modes
    shaping: zvd              # for those that the base feels most
  arm:
    type: task_space
    hand: payload
    controlled: position
    shaping: {frequency: 0.35}   # Hz: below the boom's lowest mode, since the servos give too
    target: {frame: bus, position: hold, orientation: hold}

phases:
  - name: slew
    set: {pilot: {target: {orientation: [0.258819, 0, 0, 0.965926], angular_speed: 0.03, angular_acceleration: 0.02}}}
    duration: 30
  - {name: point, duration: 20}
  - name: move
    set: {arm: {target: {frame: bus, position: [6, 2.5, 1], orientation: hold, speed: 0.2, acceleration: 0.15}}}
    duration: 25
  - {name: hold, duration: 25}

requirements:
  - {name: pointing, measure: angle_error, of: pilot, below: 0.003, during: [point]}
  - {name: wings at rest, measure: torque, of: "servicer::left_wing_root", below: 0.2, during: [point]}
  - {name: wing root, measure: torque, of: "servicer::left_wing_root", below: 20}
  - {name: shoulder, measure: torque, of: "servicer::shoulder_pitch", below: 80}
  - {name: payload placed, measure: position_error, of: arm, below: 0.001, during: [hold]}

recording:
  rate: 10                    # Hz
