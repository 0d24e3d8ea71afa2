# Which of the International Docking System Standard's contact conditions end in a capture, and with what loads?
scenario: scenario.yaml
runs: 300
seed: 1

set:
  models.servicer.position: [-0.05, 0, 0]
  models.servicer.velocity: [0.075, 0, 0]
  models.servicer.orientation: [0, 0, 0, 1]

vary:
  models.servicer.position: {type: disc, axis: [1, 0, 0], radius: 0.10}
  models.servicer.velocity: {type: disc, axis: [1, 0, 0], radius: 0.04, along: [0.05, 0.10]}
  models.servicer.orientation: {type: orientation, about_each_axis: 0.0698}   # 4°
  models.servicer.angular_velocity: {type: uniform, within: 0.00349}          # 0.2°/s

metrics:
  - {name: contact force, measure: contact_force, of: servicer, take: max}
  - {name: latch force, measure: force, of: servicer_latch, take: max}

envelopes:
  - ["models.servicer.velocity, along", "models.servicer.velocity, across"]
  - ["models.servicer.position, across", "models.servicer.orientation, angle from nominal"]
