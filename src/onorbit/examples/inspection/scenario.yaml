# A free-flyer goes once round a satellite on a natural relative orbit, an ellipse of 15 m by 30 m, with no thrust.
# Seen from the stars, the line of sight on such an ellipse swings by only ±19.5°. So the inspector just holds still
# and keeps its target in view, with the Sun over its shoulder, while the Earth passes behind.
format: 1
duration: 5926                # one orbit
step: 0.1

orbit:
  semi_major_axis: 7078.137   # km: 700 km above the equator, where the mean motion n is 0.001060206 rad/s
  inclination: 35             # degrees
  mean_anomaly_ini: 250
  time_start: 2026-01-01T15:00:00

environment:
  drag: false                 # which would shift the ellipse a little with each orbit

models:
  - name: target
    file: target.urdf.xacro
    root: lvlh                # it holds its attitude to the Earth

  - name: inspector
    file: inspector.urdf
    position: [7.5, 0, 0]                   # straight above the target
    velocity: [0, -0.01590309, 0.0008]      # along the track, −2 n times that height
    orientation: [0, 0.70710678, 0.70710678, 0]   # x towards the target, z along the track
    angular_velocity: [0, 0, -0.001060206]  # −n in lvlh, which is none against the stars
    sensors:
      camera:
        type: camera
        link: body
        position: [0.16, 0, 0.05]   # on that link. It looks along x
        rate: 0.01            # Hz: a frame every 100 s
        width: 800
        height: 600
        horizontal_fov: 1.36
        ambient: 0.07         # in Suns: more than the default, so that the target shows in eclipse
      lidar:
        type: lidar
        link: body
        position: [0.16, 0, -0.06]
        rate: 0.01
        horizontal: {samples: 256, min_angle: -0.7, max_angle: 0.7}
        vertical: {samples: 193, min_angle: -0.55, max_angle: 0.55}
        range: {min: 0.3, max: 60}
        noise: 0.005
      imu:
        type: imu
        link: body
        rate: 1
        angular_velocity_noise: {stddev: 2e-5, bias_stddev: 1e-5}
        linear_acceleration_noise: 1e-4
      gps:
        type: gps
        link: body
        position: [0, 0, 0.16]
        rate: 1
        horizontal_position_noise: 1.5
        vertical_position_noise: 3

recording:
  rate: 0.5                   # Hz, for topics with no rate of their own
