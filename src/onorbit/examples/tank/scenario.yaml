# A small servicer swings its arm out and back, first in a neutral-buoyancy tank and then in orbit.
# In orbit the base turns in reaction and comes back. In water the arm paddles: the servos work harder,
# and the base ends up somewhere else. The report's first section compares the two.
format: 1
duration: 30

orbit: {type: fixed}          # no orbit: the tank stands still
environment:
  medium: water
  uniform_gravity: [0, 0, -9.81]
  fluid:
    trim: links               # each link neither sinks nor tips, as if divers had foamed it

compare:
  orbit:                      # runs after the tank, with these keys changed
    orbit: {semi_major_axis: 6798.137, inclination: 51.6}
    environment: {medium: vacuum}

models:
  - name: servicer
    file: servicer.urdf.xacro
    servos:                   # p in N·m/rad, d in N·m·s/rad
      shoulder: {p: 3000, d: 400}
      elbow: {p: 1500, d: 120}
      wrist: {p: 300, d: 15}
    trajectories:
      - joints: [shoulder, elbow, wrist]
        points:
          - {time: 2, positions: [0, 0, 0]}
          - {time: 6, positions: [1.2, 0.9, 0.5]}    # a quick stroke
          - {time: 10, positions: [1.2, 0.9, 0.5]}
          - {time: 22, positions: [0, 0, 0]}         # and a slow return
