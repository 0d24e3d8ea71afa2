"""Finds every name that a program can reach from what the package exports, without an underscore.

Run this file to print the list that tests/stored/interface.txt keeps.
"""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import typing
from collections.abc import Mapping
from pathlib import Path

import typer.main
from scenes import load_quietly

import onorbit
import onorbit.extend
import onorbit.learning
from onorbit.cli.main import app
from onorbit.parts.device import Device
from onorbit.parts.outputs import Output
from onorbit.physics.tap import Tap

STORED_RUN = Path(__file__).parent / "stored/format-1"
EXPORTED = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (onorbit, onorbit.extend, onorbit.learning)
    for name in package.__all__
}
MADE_BY_USERS = (
    onorbit.OrbitEnd,
    onorbit.learning.ScenarioEnv,
    onorbit.learning.ScenarioVectorEnv,
    onorbit.learning.Task,
)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("onorbit.")


def subclasses(base):
    return [base, *(kind for child in base.__subclasses__() if is_ours(child) for kind in subclasses(child))]


def own_members(kind):
    """Return the public members that a class adds, each with its function, or with None if it is an attribute."""
    names = {*vars(kind), *inspect.get_annotations(kind)}
    if not hasattr(kind, "_fields"):  # a named tuple has no source of its own
        for targets in re.findall(r"^\s+(self\.\w+(?:, [\w.]+)*)(?::[^=\n]+)? = ", inspect.getsource(kind), re.M):
            names.update(re.findall(r"self\.(\w+)", targets))
    foreign = {name for base in kind.__mro__ if not is_ours(base) for name in dir(base)}
    public = sorted(name for name in names - foreign if not name.startswith("_"))
    return {name: getattr(kind, name) if callable(getattr(kind, name, None)) else None for name in public}


class Surface:
    """`classes` are those that signatures promise, and those that the examples' simulations hold."""

    def __init__(self):
        self.classes, self._seen = {}, {}
        for module in pkgutil.walk_packages(onorbit.__path__, "onorbit."):
            if module.name.split(".")[1] in ("parts", "devices", "control", "forces", "importers"):
                for name, thing in vars(importlib.import_module(module.name)).items():
                    if name.endswith(("Sample", "Status")) and not name.startswith("_"):
                        self._add_type(thing, "an output")
        for name, thing in EXPORTED.items():
            self._add_type(thing if inspect.isclass(thing) else _returned(thing), name)
        for kind in (*subclasses(Device), *subclasses(Output), *subclasses(Tap)):
            self._add_type(kind, "a device")
        for example in ("capture", "cubesat", "inspection", "tank"):
            self._add_object(load_quietly(onorbit.example_path(example)), "Simulation")
        recording = onorbit.read_recording(STORED_RUN)
        self._add_object([recording, recording.read()], "read_recording")

    def listing(self):
        """Return each name, with its parameters if it is called. Flags stand under their command."""
        found = {name: _parameters(thing) for name, thing in EXPORTED.items()}
        for kind in (kind for kind in self.classes if not kind.__name__.startswith("_")):
            for base in filter(is_ours, reversed(kind.__mro__)):
                for name, function in own_members(base).items():
                    found[f"{_label(kind)}.{name}"] = _parameters(function)
        for name, command in typer.main.get_command(app).commands.items():
            flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-")
            found |= dict.fromkeys([f"onorbit {name}", *(f"onorbit {name} {flag}" for flag in flags)], "")
        return dict(sorted(found.items()))

    def _add_type(self, kind, way):
        for part in (typing.get_origin(kind), *typing.get_args(kind)):
            if part is not None and part is not kind:
                self._add_type(part, way)
        if not inspect.isclass(kind) or not is_ours(kind) or kind in self.classes:
            return
        self.classes[kind] = way
        for base in kind.__bases__:
            self._add_type(base, way)
        fields = _hints(kind) if dataclasses.is_dataclass(kind) else {}
        for name in own_members(kind):
            member = inspect.getattr_static(kind, name, None)
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            self._add_type(fields.get(name) or _returned(function), f"{kind.__name__}.{name}")

    def _add_object(self, thing, way, holders=()):
        if isinstance(thing, Mapping | list | tuple):
            for item in thing.values() if isinstance(thing, Mapping) else thing:
                self._add_object(item, way, holders)
        kind = type(thing)
        if not is_ours(kind) or kind in holders or id(thing) in self._seen:
            return
        self._seen[id(thing)] = thing
        self._add_type(kind, way)
        for name in dir(thing):
            if not name.startswith("_") and not inspect.isroutine(value := getattr(thing, name, None)):
                self._add_object(value, f"{kind.__name__}.{name}", (*holders, kind))
        if isinstance(thing, Output):
            self._add_object(thing.read(), "an output", holders)


def _label(kind):
    return f"extend.{kind.__name__}" if kind in vars(onorbit.extend).values() else kind.__name__


def _hints(thing):
    try:
        return typing.get_type_hints(thing)
    except NameError:  # of what is imported only for the type checker
        return {}


def _returned(function):
    return _hints(function).get("return") if inspect.isfunction(function) else None


def _parameters(thing):
    """As in "(path, overrides=, *, orbit=)". A class has them only if users make it themselves."""
    if thing is None or (inspect.isclass(thing) and thing not in MADE_BY_USERS):
        return ""
    signature = inspect.signature(thing)
    plain = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(plain)).replace("Ellipsis", "")


if __name__ == "__main__":
    print("\n".join(name + parameters for name, parameters in Surface().listing().items()))
