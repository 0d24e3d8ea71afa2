# A tumbling cubesat opens a solar panel, detumbles on magnetorquers and points at the Sun.
# Wheels do the pointing, and the magnetorquers unload them.
format: 1
duration: 9600                # s: the phases end it sooner
step: 0.05

orbit:
  semi_major_axis: 6878.137
  eccentricity: 0.001
  inclination: 97.4
  right_ascension_ini: 20
  mean_anomaly_ini: 150       # it starts in the Earth's shadow
  publish_rate: 1
  time_start: 2026-03-20T12:00:00

models:
  - name: cubesat
    file: cubesat.urdf.xacro
    angular_velocity: [0.1, -0.08, 0.12]     # rad/s: 10° a second
    residual_dipole: [0.004, -0.002, 0.008]  # A·m²

    servos:
      hinge: {p: 0.02, d: 0.01}
    trajectories:
      - joints: [hinge]
        interpolation: quintic
        points:
          - {time: 120, positions: [0]}
          - {time: 180, positions: [1.5708]}

    magnetorquers:            # A·m²
      - {name: rod_x, axis: [1, 0, 0], max_dipole: 0.3}
      - {name: rod_y, axis: [0, 1, 0], max_dipole: 0.3}
      - {name: rod_z, axis: [0, 0, 1], max_dipole: 0.3}
    wheels:
      - &wheel {name: wheel_x, axis: [1, 0, 0], inertia: 5.0e-6, max_torque: 0.0005, max_speed: 700}
      - {<<: *wheel, name: wheel_y, axis: [0, 1, 0]}
      - {<<: *wheel, name: wheel_z, axis: [0, 0, 1]}

    sensors:
      magnetometer: {type: magnetometer, rate: 2, noise: 1.5e-8}                   # T
      sun: {type: sun_sensor, position: [0.05, 0, 0.1], rate: 1, noise: 0.002}     # it looks along +x

control:
  detumble: {type: b_dot, magnetometer: magnetometer, gain: 8.0e-5, active: false}
  point:
    type: attitude
    facing: {frame: sun, axis: [1, 0, 0]}
    unloading: 0.003          # 1/s
    active: false

phases:
  - {name: deploy, duration: 240}
  - name: detumble
    set: {detumble: {active: true}}
    until: {measure: angular_speed, of: cubesat, to: world, below: 0.01}     # rad/s
    settle: 60
    timeout: 5000
  - name: acquire             # the pointing controller takes the magnetorquers over
    set: {point: {active: true}}
    until: {measure: pointing_error, of: cubesat, to: sun, below: 0.01}      # rad
    settle: 60
    timeout: 600
  - {name: point, duration: 3000}

requirements:
  - {name: panel is open, measure: position, of: "cubesat::hinge", above: 1.55, during: [detumble, point]}
  - {name: cells face the Sun, measure: pointing_error, of: "cubesat::panel", axis: [0, 1, 0], to: sun,
     below: 0.01, during: point}
  - {name: wheels have room, measure: speed, of: "cubesat::wheels", below: 500}                 # rad/s
  - {name: wheels are unloaded, measure: speed, of: "cubesat::wheels", below: 30, during: point, when: end}

recording:
  rate: 1
