# A chaser closes from 50 m on a satellite that tumbles at 2°/s, swings round to its grapple fixture, flies along with
# it, latches it with an arm, and brings the two to rest. On the way one of its thrusters dies.
# `--set seed=7` gives another axis of tumble and other noise, and `onorbit sweep` on sweep.yaml tries 200 cases.
format: 1
duration: 900                 # at most: the run ends with its last phase
step: 0.02
seed: 1

orbit:
  semi_major_axis: 6978.137   # km: 391 km by 809 km above the equator
  eccentricity: 0.03
  inclination: 51.6           # degrees
  mean_anomaly_ini: 340       # it passes its perigee during the run
  time_start: 2026-03-20T12:00:00

environment:
  gravity_gradient: true
  drag: true
  solar_pressure: true
  contacts: true
  rays: {geometry: collision, density: 0.5}   # shadows on a tumbling craft are cast again at most steps

models:
  - name: target
    file: target.urdf.xacro
    angular_velocity: {random_axis: 0.0349}   # 2°/s

  - name: chaser
    file: chaser.urdf.xacro
    position: [0, -50, 0]                     # behind the target, on the V-bar
    orientation: &forwards [0, 0, 0.70710678, 0.70710678]
    joint_positions: {shoulder_pitch: -1.25, elbow: 2.5, wrist_pitch: -1.25}
    servos:                                   # stiff and damped enough to carry the target, too
      "*": {mode: velocity, p: 400, i: 1500}
      wrist_*: {mode: velocity, p: 60, i: 250}
    links:
      end_effector: {contact: {stiffness: 2.0e4, restitution: 0.3, friction: 0.5}}
    grippers:                                 # it closes once it touches the pin, and gives a little
      gripper: {frame: hand, distance: 0.01, angle: 0.03, speed: 0.02, angular_speed: 0.03, needs_contact: true,
                stiffness: [2.0e4, 1000], damping: [200, 4]}
    tanks:
      - {name: hydrazine, propellant: 60, position: [-0.3, 0, 0], radius: 0.25}
    thrusters:                                # four pods of four, each named for the way that it pushes
      - &rocket {name: top_forward, position: [-0.5, 0, 0.79], direction: [1, 0, 0],
                 max_thrust: 22, specific_impulse: 220, pwm_frequency: 10, min_impulse: 0.1, rise_time: 0.01}
      - {<<: *rocket, name: top_back, direction: [-1, 0, 0]}
      - {<<: *rocket, name: top_left, direction: [0, 1, 0]}
      - {<<: *rocket, name: top_right, direction: [0, -1, 0]}
      - &bottom {<<: *rocket, name: bottom_forward, position: [-0.5, 0, -0.79]}
      - {<<: *bottom, name: bottom_back, direction: [-1, 0, 0]}
      - {<<: *bottom, name: bottom_left, direction: [0, 1, 0]}
      - {<<: *bottom, name: bottom_right, direction: [0, -1, 0]}
      - &left {<<: *rocket, name: left_forward, position: [-0.5, 0.79, 0]}
      - {<<: *left, name: left_back, direction: [-1, 0, 0]}
      - {<<: *left, name: left_up, direction: [0, 0, 1]}
      - {<<: *left, name: left_down, direction: [0, 0, -1]}
      - &right {<<: *rocket, name: right_forward, position: [-0.5, -0.79, 0]}
      - {<<: *right, name: right_back, direction: [-1, 0, 0]}
      - {<<: *right, name: right_up, direction: [0, 0, 1]}
      - {<<: *right, name: right_down, direction: [0, 0, -1]}
    faults:
      - {thruster: top_left, type: dead, time: 60}

control:                      # `phases` switches these on and off, and gives them their targets
  cruise:
    type: flight
    model: chaser
    target: {noise: &navigation {position: 0.01, angle: 0.002, velocity: 0.002, angular_velocity: 0.0003}}
  # This one holds a point 8 m ahead of the chaser on the target, so any turn takes the chaser round it at that range.
  swing:
    type: flight
    model: chaser
    active: false
    point: [8, 0, 0]
    target: {frame: target, angular_speed: 0.02, angular_acceleration: 0.0015, noise: *navigation}
  arm:
    type: task_space
    model: chaser
    active: false
    hand: hand
    rate: 50
    gains: {bandwidth: 2}
    target:
      frame: target::fixture
      position: [-0.25, 0, 0]
      noise: {position: 0.003, angle: 0.003, velocity: 0.001, angular_velocity: 0.001}
  detumble:
    type: rate_damping
    model: chaser
    active: false
    gains: {max_torque: 8}                    # N·m, which the arm passes on to the target

phases:                       # each ends once `until` has held for `settle` s, or fails the mission at its `timeout`
  - name: approach
    set:
      cruise:
        target: {frame: target, axes: lvlh, position: [0, -8, 0], orientation: *forwards, speed: 0.3, acceleration: 0.01}
    until: [{of: cruise, measure: position_error, below: 0.05}, {of: cruise, measure: speed_error, below: 0.01}]
    timeout: 240
  - name: synchronise
    set: {swing: {active: true}}
    until: [{of: swing, measure: angle_error, below: 0.01}, {of: swing, measure: position_error, below: 0.1}]
    settle: 2
    timeout: 270
  - name: close
    set: {cruise: {active: true, target: {frame: target, position: [-4.3, 0, 0], speed: 0.1}}}
    until: {of: cruise, measure: position_error, below: 0.03}
    settle: 2
    timeout: 90
  - name: track
    set: {arm: {active: true}}
    until: [{of: arm, measure: position_error, below: 0.005}, {of: arm, measure: angle_error, below: 0.01}]
    settle: 5
    timeout: 60
  - name: latch
    set:
      chaser_gripper: {capture: "target::fixture"}
      arm: {target: {frame: "target::fixture", position: [0.005, 0, 0], speed: 0.03, acceleration: 0.01}}
    until: {of: chaser_gripper, measure: latched}
    timeout: 40
  - name: detumble
    set: {arm: {active: false}, detumble: {active: true}}
    until: {of: detumble, measure: spin_error, below: 0.0003}
    settle: 10
    timeout: 180

requirements:                 # the run exits with 1 if one fails
  - {name: keep-out, measure: keep_out, of: chaser, to: target, radii: 7, during: [approach, synchronise]}
  - {name: approach corridor, measure: keep_out, of: chaser, to: target, radii: 7,
     corridor: {axis: [-1, 0, 0], half_angle: 0.1}}
  - {name: soft contact, measure: contact_force, of: chaser, below: 50}
  - {name: latch load, measure: force, of: chaser_gripper, below: 100}
  - {name: base attitude, measure: angle, of: chaser, to: target, below: 0.02, during: [close, track, latch]}
  - {name: propellant, measure: propellant_used, of: chaser, below: 8}
  - {name: at rest, measure: angular_speed, of: target, to: world, below: 0.0005, when: end}

recording:
  rate: 5                     # Hz
