# ETS-VII moves its arm out and back with no attitude control, and the base turns in reaction.
# The gravity gradient also turns it, slowly, all through the run: the report enlarges the 85 s in which the arm moves.
# The links' centres of mass are not published, so they are estimates: see the model's file.
format: 1
duration: 850                 # s. Units are SI and radians, except under `orbit`
step: 0.01

orbit:                        # gravity gradient and drag are on unless `environment` says otherwise
  semi_major_axis: 6928.137   # km: 550 km above the equator
  eccentricity: 0
  inclination: 35             # degrees
  time_start: 1998-06-21      # chosen so that the Sun is up

models:
  - name: ets7
    file: ets7.urdf.xacro     # URDF, xacro or SDF; `onorbit inspect` shows what was read
    orientation: [-0.5, -0.5, 0.5, 0.5]   # in lvlh: the arm faces the Earth, the wings lie along the orbit normal
    servos:                   # position control: p in N·m/rad, d in N·m·s/rad. A joint that has none is passive
      joint1: {p: 2000, d: 200}
      joint2: {p: 3000, d: 500}
      joint3: {p: 2000, d: 250}
      joint4: {p: 1000, d: 80}
      joint5: {p: 500, d: 50}
      joint6: {p: 50, d: 4}
    trajectories:
      - joints: [joint2, joint3, joint4]
        interpolation: linear # or cubic, or quintic, which starts and stops gently
        points:               # OnOrbitROS's manoeuvre
          - {time: 682.5, positions: [0, 0, 0]}
          - {time: 705.1, positions: [0.2638, -0.3207, 0.0568]}
          - {time: 744.5, positions: [0.2638, -0.3207, 0.0568]}
          - {time: 767.1, positions: [0, 0, 0]}
