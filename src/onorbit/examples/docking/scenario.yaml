# A servicer's sprung probe enters a satellite's cone in geostationary orbit, and is captured, damped and retracted.
# Both craft drift freely. `onorbit sweep` on sweep.yaml draws the contact conditions of the international standard.
format: 1
duration: 240                 # at most: the run ends with its last phase
step: 0.05

orbit:
  semi_major_axis: 42164.17   # km
  time_start: 2026-03-20T12:00:00

models:
  - name: client
    file: client.urdf.xacro
    links:
      cone: {contact: {youngs_modulus: 7.0e10, poisson_ratio: 0.33, friction: 0.15}}

  - name: servicer
    file: servicer.urdf.xacro
    position: [-0.05, 0.08, 0.03]             # of the probe's head, from the cone's mouth
    velocity: [0.08, 0.02, 0]
    orientation: [0.02, 0.02, -0.03, 0.99915]
    links:                                    # the stiffness stands for the probe's bending
      probe: {contact: {stiffness: 2.0e5, restitution: 0.3, friction: 0.15}}
    grippers:
      latch:
        frame: probe
        position: [0.85, 0, 0]                # its head
        target: client::socket
        distance: 0.015
        angle: 0.3
        speed: 0.2
        freedom: ball                         # the two craft may still swing about the head
        free_damping: 3000
        stiffness: [5.0e4, 2.0e4]
        damping: [2000, 14000]
        breaking_load: [10000, null]
        # It draws the client in until its cone is 1 cm from the servicer's ring, as the probe's motor would.
        retraction: {position: [-0.42, 0, 0], speed: 0.015, angular_speed: 0.005}

phases:
  - name: approach
    until: {of: servicer_latch, measure: latched}
    timeout: 40
  - name: damp
    until: [{of: servicer_latch, measure: speed, below: 0.0005}, {of: servicer_latch, measure: angular_speed, below: 0.0005}]
    settle: 2
    timeout: 60
  - name: retract
    set: {servicer_latch: {retract: true}}
    until: {of: servicer_latch, measure: mated}
    timeout: 130

requirements:
  - {name: peak load, measure: interface_force, of: "client::cone", to: servicer, below: 3000}
  - {name: bending, measure: torque, of: "servicer::stroke", across: [1, 0, 0], below: 1000}
  - {name: stroke, measure: position, of: "servicer::stroke", above: -0.09, below: 0.2}
  - {name: wings clear, measure: clearance, of: "servicer::wings", to: client, above: 0.5}

recording:
  rate: 10                    # Hz
