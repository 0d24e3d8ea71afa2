"""The Earth's constants, in SI units. All but J2 are those of WGS-84."""

MU = 3.986004418e14  # m³/s²
EARTH_RADIUS = 6378137.0  # m, equatorial
EARTH_FLATTENING = 1 / 298.257223563
EARTH_ROTATION_RATE = 7.292115e-5  # rad/s, about eci's z
J2 = 1.08262668e-3  # EGM96; about eci's z

KILOMETRE = 1000.0  # m
DAY = 86400.0  # s
