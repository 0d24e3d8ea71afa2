"""The two models that nearly every Gazebo world includes, and that Gazebo would download."""

import re
from urllib.parse import unquote

from onorbit.base.errors import Location
from onorbit.model.description import Settings

_URI = re.compile(r"(?:model://|https?://.*/openrobotics/models/)(sun|ground[ _]plane)(?:/\d+|/tip)?/?", re.IGNORECASE)


def builtin_document(uri: str, where: Location) -> Settings | None:
    """Return the <sdf> element of the sun or the ground plane, or None for any other URI."""
    match = _URI.fullmatch(unquote(uri))
    if match is None:
        return None

    def element(tag: str, *children: Settings, text: str = "", **attributes: str) -> Settings:
        return Settings(tag, text, attributes, children, where)

    if match[1].lower() == "sun":
        return element("sdf", element("light", name="sun"), version="1.11")
    geometry = element("geometry", element("plane", element("size", text="100 100")))
    # A contact takes the smaller of two coefficients, so this leaves the choice to the other body.
    surface = element("surface", element("friction", element("ode", element("mu", text="100"))))
    collision, visual = element("collision", geometry, surface, name="collision"), element("visual", geometry)
    link = element("link", collision, visual, name="link")
    return element("sdf", element("model", element("static", text="true"), link, name="ground_plane"), version="1.11")
