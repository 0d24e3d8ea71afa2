format: 1
duration: 600.0
step: 0.001
seed: 0
orbit:
  type: fixed
  publish_rate: 10.0
  publish_orbit_parameters: false
  drag_coefficient: 2.2
  atmosphere_angular_velocity: 7.292115e-05
  pos_x: 0.0
  pos_y: 0.0
  pos_z: 0.0
  orientation_x: 0.0
  orientation_y: 0.0
  orientation_z: 0.0
  orientation_w: 1.0
  time_start: '2000-01-01T11:58:55.816000+00:00'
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
  file: model0.xml
  args: {}
  servos: {}
  brakes: []
  trajectories: []
  drives: {}
  tanks: []
  thrusters: []
  faults: []
  wheels: []
  cmgs: []
  magnetorquers: []
  sensors: {}
  grippers: {}
  parts: {}
  command_delay:
    all: 0.0
  decompose: false
  joint_positions: {}
  joint_velocities:
    j: [1.0]
  links: {}
phases: []
requirements: []
control: {}
profiles: {}
packages: {}
search_paths: []
allow_missing_meshes: false
controllers: []
ros:
  controllers: {}
  controller_manager: automatic
  namespaces: {}
  remap: {}
recording:
  topics: [/joint_states]
  also: []
  exclude: []
  rate: 0.1
  rates: {}
compare:
  fast:
    models.craft.joint_velocities.j: 2
versions:
  onorbit: 0.2.0
  mujoco: 4.2.0
  numba: 0.68.1
  numpy: 2.4.6
  scipy: 1.17.1
  python: 3.11.7
