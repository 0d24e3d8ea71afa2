# A template: a cubesat holds its attitude on three wheels while a small arm moves.
# Change what you need: onorbit's docs/reference/keys.md has every key. Units are SI and radians, except under `orbit`.
format: 1
duration: 300                 # s
step: 0.01                    # s; `auto` suits long coasts with the arm braked
seed: 0                       # of the sensors' noise

orbit:                        # km and degrees. A TLE's `lines`, or a file's path, can replace the elements
  semi_major_axis: 6878.137   # from the Earth's centre: a mean altitude of about 500 km
  eccentricity: 0.001
  inclination: 97.4
  time_start: 2026-03-20T12:00:00
  drag_coefficient: 2.2

environment:
  gravity: point_mass         # or j2
  drag: true
  solar_pressure: true

models:
  - name: cubesat
    file: cubesat.urdf.xacro  # URDF, xacro or SDF; `onorbit inspect` shows what was read
    args: {bus_mass: 18}
    position: [0, 0, 0]       # in lvlh: x up, y along the track, z along the orbit normal
    orientation: [0, 0, 0, 1] # x, y, z, w
    angular_velocity: [0.01, -0.01, 0.005]   # what the deployer left it with

    servos:                   # p in N·m/rad, d in N·m·s/rad. A joint that has none is passive
      shoulder: {p: 2, d: 0.5}
      elbow: {p: 1, d: 0.15}
    trajectories:
      - joints: [shoulder, elbow]
        interpolation: quintic
        points:
          - {time: 100, positions: [0, 0]}
          - {time: 130, positions: [0.8, -1.2]}
          - {time: 200, positions: [0.8, -1.2]}
          - {time: 230, positions: [0, 0]}

    wheels:                   # inertia in kg·m², torque in N·m and speed in rad/s
      - &wheel {name: x, axis: [1, 0, 0], inertia: 0.0001, max_torque: 0.007, max_speed: 600}
      - {<<: *wheel, name: y, axis: [0, 1, 0]}
      - {<<: *wheel, name: z, axis: [0, 0, 1]}

    sensors:
      imu: {type: imu, rate: 10, angular_velocity_noise: 1.0e-5}
      gps: {type: gps, rate: 1, horizontal_position_noise: 2}

control:                      # or your own, in Python: controllers: [{python: "mine.py:control", rate: 10}]
  hold:
    type: attitude
    target: {frame: lvlh, orientation: [0, 0, 0, 1]}

phases:
  - {name: settle, duration: 90}
  - {name: work}              # with no duration, it lasts until the run ends

requirements:                 # the run exits with 1 if one fails
  - {name: pointing, measure: angle, of: cubesat, to: lvlh, below: 0.01, during: work}   # rad

recording:
  rate: 10                    # Hz
