"""The sensors that cast rays.

An entry maps a `type`, as SDF or a scenario writes it, to "module:NAME", where NAME is a `SensorKind` and the module is
named from `onorbit.devices.sensors`, as in "optical.lidar:LIDAR". Several types may share a kind. The module is
imported when a scene first has such a sensor, so import nothing here.
"""

RAY_SENSORS: dict[str, str] = {}
