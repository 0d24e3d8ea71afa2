# Does the capture still succeed when the target's tumble and inertia, and the chaser's start, are not as planned?
# Each run also has a seed of its own, and with it other navigation noise.
scenario: scenario.yaml
runs: 200
seed: 1

vary:
  models.target.angular_velocity: {type: direction, length: [0.0087, 0.0436]}   # 0.5 to 2.5°/s about any axis
  models.target.orientation: {type: orientation}
  models.target.links.*.mass_scale: {type: uniform, within: 0.1}
  models.target.links.*.inertia_scale: {type: normal, sigma: 0.05, truncate: 3}
  models.chaser.position: {type: normal, sigma: [1, 3, 1]}                      # m, about the scenario's
  models.chaser.velocity: {type: normal, sigma: 0.01}
  models.chaser.faults.0.time: {type: uniform, low: 0, high: 400}

metrics:
  - {name: peak turn rate, measure: angular_speed, of: chaser, to: world, take: max}
  - {name: closest range, measure: distance, of: chaser, to: target, take: min}
