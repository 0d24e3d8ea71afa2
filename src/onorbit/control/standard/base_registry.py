"""The controllers of a spacecraft's base, in the form of `registry.CONTROLLERS`."""

BASE_CONTROLLERS: dict[str, str] = {
    "attitude": "base.pilots:Attitude",
    "flight": "base.pilots:Flight",
    "rate_damping": "base.rate_damping:RateDamping",
}
