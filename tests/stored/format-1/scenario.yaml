format: 1
duration: 2.0
step: 0.01
tolerance: 1e-10
seed: 0
orbit:
  type: kepler
  publish_rate: 10.0
  publish_orbit_parameters: false
  drag_coefficient: 2.2
  atmosphere_angular_velocity: 7.292115e-05
  time_start: '2026-03-20T12:00:00+00:00'
  semi_major_axis: 6928.137
  eccentricity: 0.0
  inclination: 35.0
  right_ascension_ini: 0.0
  argument_of_perigee_ini: 0.0
  mean_anomaly_ini: 0.0
  rate_of_right_ascension: 0.0
  rate_argument_of_perigee: 0.0
environment:
  gravity: point_mass
  relative_motion: true
  gravity_gradient: true
  drag: true
  solar_pressure: false
  contacts: true
  animations: false
  atmosphere: ussa76
  dynamic_pressure_factor: 0.5
  reflectivity_coefficient: 1.3
  rays:
    geometry: visual
    density: 1.0
    every_step: false
  fluid:
    added_mass: 1.0
    trim: none
models:
- name: craft
  file: craft.urdf
  args: {}
  grippers: {}
  thrusters:
  - name: main
    position: [-0.3, 0.0, 0.0]
    direction: [1.0, 0.0, 0.0]
    type: rocket
    max_thrust: 4.0
    pwm_frequency: 10.0
    specific_impulse: 100.0
  tanks:
  - name: tank
    propellant: 1.0
    radius: 0.0
  wheels:
  - name: x
    axis: [1.0, 0.0, 0.0]
    inertia: 0.01
    max_torque: 0.1
    max_speed: 100.0
    speed: 0.0
  - name: y
    axis: [0.0, 1.0, 0.0]
    inertia: 0.01
    max_torque: 0.1
    max_speed: 100.0
    speed: 0.0
  - name: z
    axis: [0.0, 0.0, 1.0]
    inertia: 0.01
    max_torque: 0.1
    max_speed: 100.0
    speed: 0.0
  faults: []
  sensors:
    imu:
      enabled: true
      type: imu
      rate: 5.0
    camera:
      enabled: true
      type: camera
      position: [0.35, 0.0, 0.15]
      rate: 1.0
      width: 16
      height: 12
      ambient: 0.5
  decompose: false
  joint_positions: {}
  joint_velocities: {}
  links: {}
  servos:
    wrist:
      p: 4.0
      d: 0.4
  brakes: []
  trajectories:
  - joints: [wrist]
    interpolation: quintic
    points:
    - time: 0.0
      positions: [0.0]
    - time: 1.0
      positions: [0.5]
- name: buoy
  file: buoy.urdf
  args: {}
  grippers: {}
  thrusters: []
  tanks: []
  wheels: []
  faults: []
  sensors: {}
  position: [3.0, 0.0, 0.0]
  root: lvlh
  decompose: false
  joint_positions: {}
  joint_velocities: {}
  links: {}
  servos: {}
  brakes: []
  trajectories: []
phases:
- name: coast
  set: {}
  until: []
  settle: 0.0
  duration: 1.0
- name: burn
  set:
    craft::thrusters:
      setpoints: [0.5]
  until: []
  settle: 0.0
requirements:
- measure: propellant_used
  of: craft
  below: 0.01
  name: thrift
  during: []
  when: always
control:
  hold:
    type: attitude
    model: craft
    active: false
    target:
      frame: lvlh
profiles: {}
packages: {}
search_paths: []
allow_missing_meshes: false
controllers: []
ros:
  controllers: {}
  namespaces: {}
  remap: {}
recording:
  topics: ['*']
  also: []
  exclude: []
  rate: 5.0
  rates: {}
compare: {}
versions:
  onorbit: 0.1.0
  mujoco: 4.2.0
  numba: 0.68.1
  numpy: 2.4.6
  scipy: 1.17.1
  python: 3.11.7
