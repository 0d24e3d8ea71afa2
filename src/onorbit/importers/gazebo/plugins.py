"""Goes through a model's plugins of one role."""

from collections.abc import Callable
from typing import TypeVar

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.model.description import SCOPE, Joint, Link, Model, PluginRole
from onorbit.parts.gazebo_plugin import GazeboPlugin
from onorbit.parts.kind import Craft

Made = TypeVar("Made")


class ModelPlugin(GazeboPlugin):
    """It names links and joints within the nested model that declares it."""

    def __init__(self, index: int, model: Model, craft: Craft) -> None:
        super().__init__(model.plugins[index].settings, craft)
        self._model, self.scope = model, model.plugins[index].scope

    @property
    def model_name(self) -> str:
        return self.scope.rpartition(SCOPE)[2] or self._craft.name

    def scoped(self, name: str) -> str:
        return f"{self.scope}{SCOPE}{name}" if self.scope else name

    def link(self, name: str) -> Link:
        return self._find("link", name, {link.name: link for link in self._model.links})

    def joint(self, name: str) -> Joint:
        return self._find("joint", name, {joint.name: joint for joint in self._model.joints})

    def _find(self, kind: str, name: str, known: dict[str, Made]) -> Made:
        for wanted in (self.scoped(name), name, name.removeprefix(self._craft.name + SCOPE)):
            if wanted in known:
                return known[wanted]
        raise InputError(f"the model has no {kind} '{name}'", self.where, list_choices(name, known))


def from_plugins(
    role: PluginRole, make: Callable[[ModelPlugin], Made | None], model: Model, craft: Craft, notes: Notes
) -> list[Made]:
    """As in Gazebo, a plugin that is set up wrongly is left out, and the model still runs."""
    made = []
    for plugin in (ModelPlugin(index, model, craft) for index, one in enumerate(model.plugins) if one.role == role):
        try:
            if (thing := make(plugin)) is not None:
                made.append(thing)
        except InputError as problem:
            cause = ": ".join(filter(None, (problem.where.key, problem.cause)))
            notes.add(
                "warning", f"the plugin '{plugin.name}' is left out: {cause}. {problem.mend}".strip(), plugin.where
            )
    return made
