# Two copies of ETS-VII move their wrists 0.4 m out and back, and only one of their bases turns. One arm moves in the
# plainest way. The other follows the same line but keeps to the reaction null space.
# They fly in free space, so that nothing but the arm turns them.
# With six joints, three go to keeping the base still, and few lines are left for the wrist: this is one of them.
format: 1
duration: 50                  # s. With no `orbit`, this is free space

models:
  - name: plain
    file: ../ets7/ets7.urdf.xacro
    position: [-6, 0, 0]
    joint_positions: {joint1: 0.35, joint2: 0.8, joint3: 0.9}

  - name: reactionless
    file: ../ets7/ets7.urdf.xacro
    joint_positions: {joint1: 0.35, joint2: 0.8, joint3: 0.9}

control:
  plain_arm:
    type: task_space          # drives the joints so that a link follows a target
    model: plain
    level: acceleration       # or velocity, or force
    hand: link_6
    controlled: position      # the wrist's attitude is left free
    target:
      frame: world
      waypoints:              # s and m. One with no position waits
        - {time: 20, position: [-5.4849, 0.1868, 1.4528]}
        - {time: 25}
        - {time: 45, position: [-5.3349, 0.2412, 1.8228]}

  reactionless_arm:
    type: task_space
    model: reactionless
    level: acceleration
    hand: link_6
    controlled: position
    reactionless: true        # the one difference
    target:
      frame: world
      waypoints:
        - {time: 20, position: [0.5151, 0.1868, 1.4528]}
        - {time: 25}
        - {time: 45, position: [0.6651, 0.2412, 1.8228]}
