# Four CMGs hold a station while its arm carries a module from aft to fore, through a singularity.
# The arm's momentum is along the orbit normal, where the cluster is trapped at 290 of the 790 N·m·s that it can store.
# The steering turns a rotor across to get past that. The report compares it with steering that cannot, which loses
# the attitude. Under Actuators it shows the singularity measure falling to zero, and the gimbals' escape.
format: 1
duration: 900
step: 0.05

orbit:
  semi_major_axis: 6778.137   # km: 400 km above the equator
  inclination: 51.6
  time_start: 2026-03-20T12:00:00

compare:                      # it runs after the scenario, with this key changed
  trapped: {control.pilot.steering.escape: false}

models:
  - name: station
    file: station.urdf.xacro
    joint_positions: {shoulder: -0.9, elbow: -0.4}
    cmgs:                     # a pyramid about y, whose rotors cancel at first
      - &cmg {name: port, gimbal_axis: [0, 1, 1.41421356], spin_axis: [1, 0, 0], momentum: 250,
              max_gimbal_rate: 0.2, gimbal_inertia: 1.5, max_gimbal_torque: 20}
      - {<<: *cmg, name: zenith, gimbal_axis: [1.41421356, 1, 0], spin_axis: [0, 0, -1]}
      - {<<: *cmg, name: starboard, gimbal_axis: [0, 1, -1.41421356], spin_axis: [-1, 0, 0]}
      - {<<: *cmg, name: nadir, gimbal_axis: [-1.41421356, 1, 0], spin_axis: [0, 0, 1]}
    servos:                   # p in N·m/rad, d in N·m·s/rad
      shoulder: {p: 2.0e5, d: 2.0e5}
      elbow: {p: 1.0e5, d: 1.0e5}
    trajectories:
      - joints: [shoulder, elbow]
        points:
          - {time: 50, positions: [-0.9, -0.4]}
          - {time: 800, positions: [0.9, 0.4]}

control:
  pilot:
    type: attitude            # with no target it holds its attitude in lvlh
    steering: {escape: true}

phases:
  - {name: hold, duration: 50}
  - {name: carry, duration: 750}
  - {name: settle, duration: 100}

requirements:
  - {name: pointing, measure: angle_error, of: pilot, below: 0.00175}   # 0.1°
  - {name: momentum, measure: momentum, of: "station::cmgs", below: 750}
  - {name: left ready, measure: singularity_measure, of: "station::cmgs", above: 0.5, during: [settle]}

recording:
  rate: 2                     # Hz
