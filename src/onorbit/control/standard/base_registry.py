"""The controllers of a spacecraft's base, in the form of `registry.CONTROLLERS`."""

BASE_CONTROLLERS: dict[str, str] = {}
