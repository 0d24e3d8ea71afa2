"""Every orbit type, by its `type`. A new one is one file and one line here."""

import pkgutil

from onorbit.scenario.orbits.types.keys import OrbitKeys

# As module:class, below this package.
ORBIT_TYPES: dict[str, str] = {
    "kepler": "kepler:KeplerKeys",
    "numerical": "numerical:NumericalKeys",
    "tle": "tle:TleKeys",
    "path": "path:PathKeys",
    "fixed": "fixed:FixedKeys",
}

# The type that a key implies where `type` is absent.
TYPE_OF_KEY = {
    **dict.fromkeys(("position", "velocity"), "numerical"),
    **dict.fromkeys(("lines", "omm"), "tle"),
    **dict.fromkeys(("points", "file"), "path"),
    **{f"pos_{axis}": "fixed" for axis in "xyz"},
    **{f"orientation_{axis}": "fixed" for axis in "xyzw"},
}


def load_orbit_type(name: str) -> type[OrbitKeys]:
    keys: type[OrbitKeys] = pkgutil.resolve_name(f"{__package__}.{ORBIT_TYPES[name]}")
    return keys
