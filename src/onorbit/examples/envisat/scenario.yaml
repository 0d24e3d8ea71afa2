# On its sensors alone, a chaser flies from 8 km to a tumbling Envisat, grips it, stops its tumble and lowers its orbit.
# `--set seed=7` gives another axis of tumble and other noise. `onorbit sweep` on sweep.yaml also draws the rate of
# tumble, and errors in the client's mass properties of which the chaser is not told.
format: 1
duration: 11000               # at most: the run ends with its last phase
step: 0.25
tolerance: 1.0e-4
seed: 1

orbit:
  semi_major_axis: 7143.137   # km: 765 km above the equator
  inclination: 98.4           # degrees: Sun-synchronous
  type: numerical
  time_start: 2026-03-20T12:00:00
  publish_rate: 0.1           # Hz

environment:
  gravity: j2
  rays: {geometry: collision, density: 0.5}

models:
  - name: client
    file: envisat.urdf.xacro
    angular_velocity: {random_axis: 0.0524}   # 3°/s
    links:
      array: {wing: {out_of_plane: 0.07, in_plane: 0.25, torsion: 0.3, damping_ratio: 0.01, count: 1}}

  - name: chaser
    file: chaser.urdf.xacro
    # Off the plane, so that a hop that is cut short passes beside the client.
    start: {client: client, position: [0, -8000, -150], curvilinear: true}
    orientation: [0, 0, 0.70710678, 0.70710678]
    joint_positions: {shoulder_pitch: 0.6, elbow: -1.8, wrist_pitch: 1.2}
    drives: {"*": {gear_ratio: 160, motor_inertia: 2.0e-4}}
    brakes: "*"
    servos: {"*": {mode: velocity, p: 8000, i: 8000}}
    links:
      hand: {contact: {stiffness: 2.0e4, restitution: 0.3, friction: 0.3}}
    grippers:                                 # it closes once it touches the ring, and gives a little
      gripper: {frame: hand, distance: 0.03, angle: 0.05, speed: 0.03, angular_speed: 0.03, needs_contact: true,
                stiffness: [2.0e4, 5.0e4], damping: [1.0e3, 1.0e4]}
    tanks:
      - {name: fuel, propellant: 500, position: [-0.2, 0, 0], radius: 0.55,
         slosh: {mass_fraction: 0.3, frequency: 0.2, damping_ratio: 0.1}}
    thruster_layout: {type: corners, size: [2.2, 2, 2], max_thrust: 110, specific_impulse: 290,
                      pwm_frequency: 4, min_impulse: 0.5,
                      plume: &plume {gamma: 1.3, limit_angle: 0.8}}
    thrusters:
      - {name: engine, position: [-1.4, 0, 0], direction: [1, 0, 0], max_thrust: 425, specific_impulse: 320, plume: *plume}
      - &tow {name: tow_left, position: [-1.1, 0.5, 0], direction: [1, 0, 0], max_thrust: 40, specific_impulse: 290, plume: *plume}
      - {<<: *tow, name: tow_right, position: [-1.1, -0.5, 0]}
    sensors:
      imu: {type: imu, rate: 4, angular_velocity_noise: {stddev: 1.0e-5, bias_stddev: 1.0e-5},
            linear_acceleration_noise: {stddev: 1.0e-4, bias_stddev: 1.0e-5}}
      stars_up: &tracker {type: star_tracker, rate: 1, cross_axis_noise: 3.0e-5, roll_noise: 2.0e-4,
                          orientation: [0, -0.70710678, 0, 0.70710678]}
      stars_down: {<<: *tracker, orientation: [0, 0.70710678, 0, 0.70710678]}
      radar: {type: range_bearing, target: client, rate: 1, latency: 1, position: [1.2, -0.7, -0.5], field_of_view: 1.6,
              range_noise: 0.05, range_noise_growth: 0.0005, bearing_noise: 0.0005}
      touch: {type: contact, link: hand, force_noise: 0.2}
      lidar: {type: relative_pose, target: "client::ring", rate: 2, latency: 0.5, dropout_probability: 0.05,
              position: [1.2, 0.7, -0.5], field_of_view: 1.6, max_range: 150,
              position_noise: 0.002, position_noise_growth: 0.001, orientation_noise: 0.002, orientation_noise_growth: 0.0003}

control:                      # `phases` switches these on and off, and gives them their targets
  stars: {type: attitude_filter, model: chaser, imu: imu, star_trackers: [stars_up, stars_down], rate: 1}
  far: {type: orbit_filter, model: chaser, sensor: radar, attitude: stars, center_sigma: 0.5, rate: 1}
  near:                       # its noises allow for the array's flexure and the plumes
    type: tumble_filter
    model: chaser
    sensor: lidar
    attitude: stars
    active: false
    rate: 4
    inertia: &moments [17023, 124826, 129112]
    center: [5.5, 0, 0]
    center_sigma: 0.3
    acceleration_noise: 3.0e-4
    angular_acceleration_noise: 1.0e-4

  guide:
    <<: &believes             # all that a controller knows of the two craft
      model: chaser
      estimates: {chaser: [stars, far], client: [far, near]}
      assumed: {client: {mass: 7828, inertia: *moments}}
    type: rendezvous
    rate: 2
    client: client
    facing: {frame: client}
    thrusters: &small "[pm]x*"
    engine: engine
    engine_threshold: 0.5
    pointing_tolerance: 0.05
    gains: {bandwidth: 0.1, deadband: 0.01, max_torque: 30}
  pilot:
    <<: &flies {<<: *believes, type: flight, active: false, rate: 4, thrusters: *small,
                gains: {bandwidth: 0.4, position_bandwidth: 0.2, max_torque: 40}}
  # This one holds a point 28 m ahead of the chaser on the client, so any turn takes the chaser round it at that range.
  swing: {<<: *flies, point: [28, 0, 0], target: {frame: client, angular_speed: 0.02, angular_acceleration: 0.002},
          gains: {bandwidth: 0.25, position_bandwidth: 0.1, max_torque: 40}}   # higher ones would feed the slosh
  arm: {<<: *believes, type: task_space, active: false, hand: hand, rate: 4, gains: {bandwidth: 0.8}}
  detumble: {<<: *believes, type: rate_damping, active: false, rate: 4, thrusters: *small, gains: {bandwidth: 0.04, max_torque: 70}}
  tug:                        # gentle, since all its force and torque pass through the arm
    <<: *believes
    type: rendezvous
    active: false
    rate: 4
    client: client
    thrusters: *small
    engine: tow_*
    pointing_tolerance: 0.15
    tolerance: 0.005
    gains: {bandwidth: 0.03, max_torque: 60}

phases:                       # each waits for what the chaser believes, or for its hand's sensors
  - {name: acquire, duration: 300}
  - name: hop
    set: {guide: {transfer: {position: [0, -800, 150], curvilinear: true, orbits: 0.5, corrections: 2}}}
    until: &burnt {of: guide, measure: burns_left, below: 0}
  - name: enter
    set: {guide: {transfer: {safety_ellipse: {radial: 60, cross_track: 60, phase: 1.57}, orbits: 0.4, corrections: 1}}}
    until: *burnt
  - name: inspect             # a quarter of the ellipse, which ends below the client
    set: {near: {active: true}}
    duration: 1500
    until: {of: near, measure: spin_sigma, below: 0.001}
    timeout: 1800
  - name: approach
    set:
      pilot: {active: true, facing: {frame: client},
              target: {frame: client, axes: lvlh, position: [-28, 0, 0], speed: 0.3, acceleration: 0.02}}
    until: [{of: pilot, measure: position_error, below: 0.3}, {of: pilot, measure: speed_error, below: 0.03}]
    timeout: 300
  - name: synchronise
    set: {swing: {active: true}}
    until: [{of: swing, measure: time_left, below: 0}, {of: swing, measure: position_error, below: 0.5}]
    settle: 2
    timeout: 300
  - name: close
    set: {pilot: {active: true, facing: false, target: {frame: "client::ring", position: [-4.6, 0, 0], speed: 0.25, acceleration: 0.02}}}
    until: [{of: pilot, measure: position_error, below: 0.05}, {of: pilot, measure: speed_error, below: 0.01}]
    settle: 2
    timeout: 200
  - name: reach
    set: {arm: {active: true, target: {frame: "client::rim", position: [-0.1, 0, 0], speed: 0.05}}}
    until: [{of: arm, measure: position_error, below: 0.01}, {of: arm, measure: angle_error, below: 0.01}]
    settle: 2
    timeout: 60
  - name: touch
    set: {arm: {target: {frame: "client::rim", position: [0.02, 0, 0], speed: 0.01, acceleration: 0.01}}}
    until: {of: chaser_touch_sensor, measure: force, above: 5}
    timeout: 40
  - name: grip
    set: {chaser_gripper: {capture: "client::rim"}}
    until: {of: chaser_gripper, measure: latched}
    timeout: 40
  - name: rigidise            # the thrusters rest, and the servos bring the joints to a stop
    set: {pilot: {active: false}, arm: {active: false}, near: {active: false}, far: {active: false}}
    duration: 20
  - {name: brake, set: {"chaser::*": {brake: true}}, duration: 0.25}
  - name: detumble
    set: {detumble: {active: true}}
    until: {of: detumble, measure: spin_error, below: 0.001}
    settle: 5
    timeout: 500
  - name: burn
    set: {tug: {active: true, burn: [0, -3, 0]}}
    until: {of: tug, measure: burns_left, below: 0}
    timeout: 1500

requirements:                 # these judge the truth. The array's tip sweeps a sphere of 21 m
  - {name: passive safety, measure: passive_safety, of: chaser, to: client, above: 25, during: [acquire, hop, enter, inspect]}
  - {name: keep-out, measure: keep_out, of: chaser, to: client, radii: 25, corridor: {axis: [-1, 0, 0], half_angle: 0.1}}
  - {name: clearance, measure: clearance, of: "chaser::bus", to: client, above: 2,
     during: [close, reach, touch, grip, rigidise, brake, detumble, burn]}
  - {name: soft contact, measure: contact_force, of: chaser, below: 200}
  - &joint {name: shoulder yaw, measure: torque, of: chaser_shoulder_yaw_drive, below: 176,
            during: [reach, touch, grip, rigidise, detumble, burn]}   # an ideal brake's instant stop is no real load
  - {<<: *joint, name: shoulder pitch, of: chaser_shoulder_pitch_drive}
  - {<<: *joint, name: shoulder roll, of: chaser_shoulder_roll_drive}
  - {<<: *joint, name: elbow, of: chaser_elbow_drive}
  - {<<: *joint, name: wrist pitch, of: chaser_wrist_pitch_drive}
  - {<<: *joint, name: wrist yaw, of: chaser_wrist_yaw_drive}
  - {<<: *joint, name: wrist roll, of: chaser_wrist_roll_drive}
  - {name: propellant, measure: propellant_used, of: chaser, below: 80}
  - {name: detumbled, measure: angular_speed, of: client, to: world, below: 0.002, during: [detumble], when: end}
  - {name: slowed, measure: speed, of: client, along: [0, -1, 0], above: 2, during: [burn], when: end}

recording:
  rate: 1                     # Hz
  rates: {/gravityGradient/*: 0.1, /drag/*: 0.1, /chaser/imu: 1}
  exclude: [/tf, /*_drive/twist, /*_drive/friction, /*_drive/motor_*, /*_tank/pressure]
