"""<materials>, which give density, friction and restitution, and <looks>, which give colour."""

import colorsys
from collections.abc import Iterable
from pathlib import Path

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import Pose
from onorbit.model.description import Collision, Material, Settings
from onorbit.model.resources import MissingResource
from onorbit.model.shapes import Shape
from onorbit.model.stonefish.data_files import DataFiles
from onorbit.model.stonefish.node import Node

DEFAULT_FRICTION = 1.0
# kg/m³. A robot's own file seldom defines its materials, and counts on the names in Stonefish's examples.
USUAL_DENSITIES = {"Neutral": 1000.0, "Rock": 3000.0, "Fiberglass": 1500.0, "Aluminium": 2710.0, "Steel": 7810.0}


class Materials:
    def __init__(self, scenario: Node, files: DataFiles) -> None:
        self._densities: dict[str, float] = {}
        self._frictions: dict[str, float] = {}
        self._restitutions: dict[str, tuple[Settings, ...]] = {}
        self._looks: dict[str, Material] = {}
        self._table: dict[frozenset[str], tuple[float, float]] = {}  # static and sliding friction
        group = scenario.child("materials")  # Stonefish reads only the first
        for material in group.all("material"):
            density = material.size("density") if material.number("density") else 0.0
            self._densities.setdefault(material.text("name"), density)
            self._restitutions.setdefault(material.text("name"), _stated(material, "restitution"))
            if material.number("magnetic", 0.0):
                material.warn(f"not modelled: the magnetic attraction of '{material.text('name')}'")
        self._friction_table = group.child("friction_table")
        for pair in self._friction_table.all("friction"):
            self._read_friction(pair)
        self._used: list[str] = []  # by shapes that touch
        for group in scenario.all("looks"):
            for look in group.all("look"):
                self._looks.setdefault(look.text("name"), Material((*_color(look), 1.0), _texture(look, files)))

    def density(self, body: Node) -> float:
        material = body.child("material")
        name = material.text("name")
        if name in self._densities:
            return self._densities[name]
        if self._densities:
            first, density = next(iter(self._densities.items()))
            stand_in = f"as in Stonefish, the first one stands in: '{first}', of {density:g} kg/m³"
        elif name in USUAL_DENSITIES:
            density = USUAL_DENSITIES[name]
            stand_in = f"it was given {density:g} kg/m³. Define <materials> to choose"
        else:
            mend = f"Define it in <materials>, or name the file that does. {list_choices(name, USUAL_DENSITIES)}"
            raise InputError(f"material '{name}' is not defined", material.where, mend)
        body.notes.add("repaired", f"material '{name}' is not defined, so {stand_in}", material.where)
        return density

    def collision(self, body: Node, shape: Shape, pose: Pose) -> Collision:
        name = body.child("material").text("name", "")
        name = name if name in self._densities else next(iter(self._densities), name)
        self._used.append(name)
        stated = self._restitutions.get(name, ()) + _stated(body.child("contact"), "stiffness", "damping")
        return Collision(shape, pose, self._frictions.get(name, DEFAULT_FRICTION), body.text("name", ""), stated=stated)

    def look(self, body: Node) -> Material | None:
        """As in Stonefish, a look that is not defined is the plain one."""
        return self._looks.get(body.child("look").text("name", ""))

    def take_used(self) -> set[str]:
        """Return those of the shapes that were read since the last call."""
        used, self._used = set(self._used), []
        return used

    def warn_of_friction(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Warn of the first of these pairs that does not get the friction that Stonefish would give it."""
        for pair in pairs:
            ours = min(self._frictions.get(name, DEFAULT_FRICTION) for name in pair)
            static, sliding = self._table.get(frozenset(pair), (DEFAULT_FRICTION, DEFAULT_FRICTION))
            if not ours == static == sliding:
                self._friction_table.warn(
                    f"each material has one coefficient of friction, so '{pair[0]}' on '{pair[1]}' has {ours:g}, where "
                    f"Stonefish has {static:g} at rest and {sliding:g} while sliding"
                )
                return

    def _read_friction(self, pair: Node) -> None:
        """A contact uses the smaller of its two shapes' coefficients, so each gets the largest in its row."""
        coefficient = max(pair.number("static"), 0.0)
        names = pair.text("material1"), pair.text("material2")
        self._table[frozenset(names)] = coefficient, pair.number("dynamic", coefficient)
        for name in names:
            self._frictions[name] = max(coefficient, self._frictions.get(name, 0.0))


def _stated(node: Node, *attributes: str) -> tuple[Settings, ...]:
    return tuple(Settings(name, node.text(name, ""), where=node.where) for name in attributes if node.has(name))


def _color(look: Node) -> tuple[float, float, float]:
    if key := next(filter(look.has, ("rgb", "color")), None):
        channels = look.vector(key)
    elif look.has("hsv"):
        hue, saturation, value = look.vector("hsv")
        channels = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    else:
        channels = look.for_each_axis("gray", 1.0)
    red, green, blue = (min(max(channel, 0.0), 1.0) for channel in channels)
    return red, green, blue


def _texture(look: Node, files: DataFiles) -> Path | None:
    if not (name := look.text("texture", "")):
        return None
    try:
        return files.locate(look, "texture")
    except MissingResource:
        look.notes.add("ignored", f"the texture '{name}', which is missing", look.where)
        return None
