# Does the mission still succeed with another tumble, and a client that does not weigh what the chaser assumes?
# Each run also has a seed of its own, and with it other noise, biases and dropouts in every sensor.
scenario: scenario.yaml
runs: 20
seed: 1

vary:
  models.client.angular_velocity: {type: direction, length: [0.0349, 0.0611]}   # 2 to 3.5°/s about any axis
  models.client.orientation: {type: orientation}
  models.client.links.*.mass_scale: {type: choice, values: [0.9, 1.1]}          # the bus and the array, each for itself
  models.client.links.bus.inertia_scale: {type: uniform, low: [0.9, 0.9, 0.9], high: [1.1, 1.1, 1.1]}
  models.client.links.bus.center: {type: uniform, within: [0.3, 0.1, 0.1]}      # m

metrics:
  - {name: tumble, measure: angular_speed, of: client, to: world, take: start}
  - {name: plume pressure, measure: plume_pressure, of: client}
