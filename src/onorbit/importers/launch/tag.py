"""One tag of a launch file."""

from onorbit.base.errors import InputError
from onorbit.importers.launch.scope import Scope
from onorbit.importers.launch.words import plain
from onorbit.model.xml.tree import Element, location_of

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Tag:
    """An element whose attributes are substituted as they are asked for."""

    def __init__(self, element: Element, scope: Scope) -> None:
        self.element, self.scope, self.where = element, scope, location_of(element)

    def raw(self, attribute: str) -> str | None:
        """Paths in it are still one word each."""
        text = self.element.get(attribute)
        return None if text is None else self.scope.substitute(text, self.where)

    def text(self, attribute: str) -> str:
        return plain(self.raw(attribute) or "").strip()

    def required(self, attribute: str) -> str:
        if not (text := self.text(attribute)):
            raise InputError(f"<{self.element.tag}> has no `{attribute}`", self.where, "Add this attribute.")
        return text

    def flag(self, attribute: str, default: bool = False) -> bool:
        if attribute not in self.element.attrib:
            return default
        if (text := self.text(attribute)).lower() not in _TRUTH:
            raise InputError(f"`{attribute}` is '{text[:80]}'", self.where, "It must be true, false, 1 or 0.")
        return _TRUTH[text.lower()]

    @property
    def is_wanted(self) -> bool:
        return self.flag("if", default=True) and not self.flag("unless")
