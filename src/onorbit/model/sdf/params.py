"""<experimental:params>: the edits that an <include> makes to the model that it brings in."""

from collections.abc import Callable
from dataclasses import replace

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import SCOPE, Settings
from onorbit.model.limits import MAX_MODEL_DEPTH
from onorbit.model.sdf.documents import IncludedModel
from onorbit.model.sdf.elements import AnySettings

_ACTIONS = ("add", "modify", "remove", "replace")


def apply_params(model: IncludedModel, params: Settings) -> IncludedModel:
    for edit in params.children:
        model = _apply_edit(model, edit)
    return model


def _apply_edit(model: IncludedModel, edit: Settings) -> IncludedModel:
    if "element_id" not in edit.attributes:
        raise InputError(f"<{edit.tag}> has no element_id", edit.where, "Name what it edits, as in link::visual.")
    path, adding = edit.attributes["element_id"], edit.attributes.get("action") == "add"
    if path.count(SCOPE) > MAX_MODEL_DEPTH:
        raise InputError(f"element_id goes past the limit of {MAX_MODEL_DEPTH} levels", edit.where)
    if adding and not path:
        return _with_child(model, edit)
    route = _route(model, path, None if adding else edit.tag)
    if route is None:
        kind = "element" if adding else f"<{edit.tag}>"
        names = (child.attributes["name"] for child in model.children if "name" in child.attributes)
        mend = "Only SDF models can be edited." if model.urdf else list_choices(path, names)
        raise InputError(f"the included model has no {kind} '{path}'", edit.where, mend)
    return _change(model, route, lambda target: _with_child(target, edit) if adding else _edited(target, edit))


def _route(element: Settings, path: str, tag: str | None) -> list[int] | None:
    """The indices of the children that lead to a scoped name. Names may themselves hold `::`."""
    for index, child in enumerate(element.children):
        name = child.attributes.get("name", "")
        if isinstance(child, IncludedModel) and child.merged:
            rest = _route(child, path, tag)
        elif name == path and tag in (None, child.tag):
            rest = []
        elif name and path.startswith(name + SCOPE):
            rest = _route(child, path.removeprefix(name + SCOPE), tag)
        else:
            continue
        if rest is not None:
            return [index, *rest]
    return None


def _change(element: AnySettings, route: list[int], change: Callable[[Settings], Settings | None]) -> AnySettings:
    """Rebuild `element` with the descendant at `route` changed, or removed where `change` gives None."""
    index, *rest = route
    children = element.children
    changed = _change(children[index], rest, change) if rest else change(children[index])
    return replace(element, children=(*children[:index], *([changed] if changed else []), *children[index + 1 :]))


def _edited(target: Settings, edit: Settings) -> Settings | None:
    action = edit.attributes.get("action")
    if action == "replace":
        return _plain(edit)
    if action == "modify":
        return _modified(target, edit)
    if action == "remove" and not edit.children:
        return None
    if action not in (None, "remove"):
        raise InputError(f"unknown action '{action}'", edit.where, list_choices(action or "", _ACTIONS))
    for part in edit.children:
        target = _without_child(target, part) if action else _with_edited_child(target, part)
    return target


def _with_edited_child(target: Settings, edit: Settings) -> Settings:
    if "action" not in edit.attributes:
        raise InputError(f"<{edit.tag}> has no action", edit.where, f"Give it one of {', '.join(_ACTIONS)}.")
    if edit.attributes["action"] == "add":
        return _with_child(target, edit)
    return _change(target, [_required_index(target, edit)], lambda child: _edited(child, edit))


def _with_child(target: AnySettings, edit: Settings) -> AnySettings:
    if "name" in edit.attributes and edit.tag != "plugin" and _index(target, edit) is not None:
        problem = f"the included model already has a <{edit.tag}> named '{edit.attributes['name']}' there"
        raise InputError(problem, edit.where, 'Choose another name, or use action="replace".')
    return replace(target, children=(*target.children, _plain(edit)))


def _without_child(target: Settings, edit: Settings) -> Settings:
    return _change(target, [_required_index(target, edit)], lambda _child: None)


def _modified(target: Settings, edit: Settings) -> Settings:
    target = replace(target, attributes={**target.attributes, **_plain(edit).attributes})
    if not edit.children and not target.children:
        return replace(target, text=edit.text, where=edit.where)
    children = list(target.children)
    for part in edit.children:
        if (index := _index(target, part)) is None:
            children.append(_plain(part))  # the file had left it at its default
        else:
            children[index] = _modified(children[index], part)
    return replace(target, children=tuple(children))


def _index(target: Settings, edit: Settings) -> int | None:
    name = edit.attributes.get("name")
    for index, child in enumerate(target.children):
        if child.tag == edit.tag and name in (None, child.attributes.get("name")):
            return index
    return None


def _required_index(target: Settings, edit: Settings) -> int:
    if (index := _index(target, edit)) is None:
        mend = list_choices(edit.tag, dict.fromkeys(child.tag for child in target.children))
        raise InputError(f"the included <{target.tag}> has no such <{edit.tag}>", edit.where, mend)
    return index


def _plain(edit: Settings) -> Settings:
    return replace(edit, attributes={k: v for k, v in edit.attributes.items() if k not in ("element_id", "action")})
