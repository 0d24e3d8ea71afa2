"""Puts in place of each <include> the model that it names, with its overrides applied."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import InputError
from onorbit.model.context import ReadContext, Reading
from onorbit.model.description import Model, Settings
from onorbit.model.limits import MAX_MODEL_DEPTH
from onorbit.model.resources import MissingResource
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.builtin_models import builtin_document
from onorbit.model.sdf.documents import IncludedModel, checked_version
from onorbit.model.sdf.model_config import model_file
from onorbit.model.sdf.params import apply_params
from onorbit.model.sdf.population import clones
from onorbit.model.sdf.vocabulary import remark_on_unread
from onorbit.model.xml.files import read_xml
from onorbit.model.xml.tree import Element

MAX_PARTS = 100_000  # links, joints, frames, models and the like, counted each time that they are included

UrdfReader = Callable[[Element, Path, ReadContext], Model]

_PARAMS = "experimental:params"


class Includes:
    """Each file is read once, however often it is included. `read_urdf` is None inside a URDF."""

    def __init__(self, reading: Reading, read_urdf: UrdfReader | None) -> None:
        self._reading, self._read_urdf = reading, read_urdf
        self._open_files = [reading.file.resolve()]
        self._located: dict[tuple[str, Path | str | None], Path] = {}
        self._models: dict[Path, IncludedModel | None] = {}
        self._parts = 0

    def expand(self, element: xml.AnySettings, depth: int = 0) -> xml.AnySettings:
        """Return a world or a model with no <include> or <population> left in it."""
        self._parts += len(element.children) + 1
        if isinstance(element, IncludedModel) and element.urdf:
            self._parts += len(element.urdf.links) + len(element.urdf.joints)
        if self._parts > MAX_PARTS:
            cause = f"the models exceed the limit of {MAX_PARTS:,} links, joints and other parts"
            raise InputError(cause, element.where, "Look for a file that is included many times over.")
        if depth > MAX_MODEL_DEPTH:
            raise InputError(f"models are nested past the limit of {MAX_MODEL_DEPTH} levels", element.where)
        children = [new for child in element.children for new in self._expand_child(child, element, depth + 1)]
        return replace(element, children=tuple(children))

    def _expand_child(self, child: Settings, parent: Settings, depth: int) -> Iterator[Settings]:
        if child.tag == "model":
            yield self.expand(child, depth)
        elif child.tag == "population" and parent.tag == "world":
            yield from (self.expand(clone, depth) for clone in clones(child, self._reading))
        elif child.tag != "include":
            yield child
        elif model := self._include(child, depth):
            yield model

    def _include(self, include: Settings, depth: int) -> IncludedModel | None:
        model = self._model_named_by(include)
        if model is None:
            return None
        if model.source in self._open_files:
            ring = [*self._open_files[self._open_files.index(model.source) :], model.source]
            cause = f"files include each other in a cycle: {' -> '.join(map(str, ring))}"
            raise InputError(cause, include.where, "Remove this <include>.")
        outer_files = self._open_files
        self._open_files = [*outer_files, model.source] if model.source else outer_files
        model = self.expand(model, depth)
        self._open_files = outer_files
        model = self._with_overrides(model, include)
        for params in xml.find_all(include, _PARAMS):
            for edit in params.children:
                remark_on_unread(edit, self._reading)
            model = apply_params(model, self.expand(params, depth))
        return model

    def _with_overrides(self, model: IncludedModel, include: Settings) -> IncludedModel:
        pose, static = xml.find(include, "pose"), xml.find(include, "static")
        model = xml.overridden(model, filter(None, [pose, static]))
        model = xml.renamed(model, xml.text(include, "name") or xml.name_of(model))
        if placement := xml.text(include, "placement_frame"):
            if pose is None:
                raise InputError("<placement_frame> needs a <pose>", include.where, "Say where that frame goes.")
            model = replace(model, attributes={**model.attributes, "placement_frame": placement})
        merged = xml.flag_attribute(include, "merge")
        if merged and (xml.flag(model, "static") or xml.flag(model, "self_collide")):
            problem = "as in Gazebo, a merged model takes <static> and <self_collide> from the one that it joins"
            self._reading.remark("warning", problem, include.where)
        children = (*model.children, *xml.find_all(include, "plugin"))
        return replace(model, children=children, merged=merged, where=include.where)

    def _model_named_by(self, include: Settings) -> IncludedModel | None:
        """None for a file that holds only a light or an actor."""
        uri, context = xml.required_text(include, "uri"), self._reading.context
        source, key = xml.find_or_empty(include, "uri"), (uri, include.where.file)
        if key not in self._located:
            try:
                path = self._locate(source)
            except MissingResource:
                if document := builtin_document(uri, source.where):
                    return self._only_model(document, None, include)
                raise
            is_model_folder = path.is_dir() or path.suffix == ".config"
            self._located[key] = model_file(path, context) if is_model_folder else path
        path = self._located[key]
        if path not in self._models:
            root = read_xml(path, context)
            if root.tag == "robot":
                if self._read_urdf is None:
                    mend = "Use xacro:include."
                    raise InputError("a URDF cannot include a URDF through <gazebo>", include.where, mend)
                urdf = self._read_urdf(root, path, context)
                self._models[path] = IncludedModel("model", "", {"name": urdf.name}, source=path.resolve(), urdf=urdf)
            else:
                self._models[path] = self._only_model(xml.settings_of(root), path.resolve(), include)
        return self._models[path]

    def _locate(self, uri: Settings) -> Path:
        """For Gazebo a bare name is a model on its resource path, as if model:// stood before it."""
        try:
            return self._reading.locate(uri)
        except MissingResource:
            if not re.fullmatch(r"[\w-]+", uri.text):
                raise
        return self._reading.locate(replace(uri, text=f"model://{uri.text}"))

    def _only_model(self, document: Settings, source: Path | None, include: Settings) -> IncludedModel | None:
        version = checked_version(document, self._reading)
        models = xml.find_all(document, "model")
        if not models and (xml.find(document, "light") or xml.find(document, "actor")):
            return None
        if len(models) != 1:
            held = "a world" if xml.find(document, "world") else f"{len(models)} models"
            raise InputError(f"{source} holds {held}", include.where, "Include a file that holds one model.")
        model = models[0]
        return IncludedModel("model", "", model.attributes, model.children, model.where, version, source)
