"""Goes through a launch file and its includes as roslaunch does, and gathers the nodes and parameters."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.importers.launch.nodes import Node, stand_in
from onorbit.importers.launch.parameters import Parameters, param_value, read_param, read_rosparam
from onorbit.importers.launch.scope import Scope
from onorbit.importers.launch.tag import Tag
from onorbit.importers.launch.workspace import Workspace, missing_package
from onorbit.model.context import ReadContext
from onorbit.model.xml.tree import Element, location_of, parse_xml, written_name

MAX_NESTING = 100  # of groups and includes
MAX_FILES = 1_000  # included or loaded, counting each time
MAX_TAGS = 50_000

_WITHOUT_EFFECT = ("machine", "master", "test")


@dataclass(frozen=True)
class Launch:
    nodes: list[Node]
    parameters: Parameters
    workspace: Workspace
    skipped: list[InputError]  # why includes were left out


def read_launch(path: Path, args: Mapping[str, str], workspace: Workspace, notes: Notes) -> Launch:
    reader = _Reader(Launch([], Parameters(path), workspace, []), notes)
    root = reader.parse(path)
    reader.read_children(root, Scope(path, workspace, dict(args)))
    # roslaunch lets an arg be used that no tag declares, and `pass_all_args` hands args on.
    known, text = reader.all_args if root.xpath(".//@pass_all_args") else _args_of(root), " ".join(root.xpath(".//@*"))
    for name in args:
        if name not in known and not re.search(rf"\barg[ (]+['\"]?{re.escape(name)}\b", text):
            raise InputError(f"has no arg '{name}'", Location(path), list_choices(name, known))
    return reader.launch


def _args_of(root: Element) -> dict[str, None]:
    return dict.fromkeys(root.xpath(".//arg[not(parent::include)]/@name"))


class _Reader:
    def __init__(self, launch: Launch, notes: Notes) -> None:
        self.launch, self._notes = launch, notes
        self._context = ReadContext(launch.workspace.resources, notes)
        self._files = self._tags = 0
        self.all_args: dict[str, None] = {}
        self._readers: dict[str, Callable[[Tag], None]] = {
            "arg": self._arg,
            "env": self._env,
            "group": lambda tag: self.read_children(tag.element, tag.scope.inner(tag.text("ns"))),
            "include": self._include,
            "node": self._node,
            "param": lambda tag: read_param(tag, launch.parameters),
            "remap": lambda tag: tag.scope.remaps.update({tag.required("from"): tag.required("to")}),
            "rosparam": self._rosparam,
        }

    def parse(self, path: Path) -> Element:
        root = parse_xml(path, self._context)[0]
        if root.tag != "launch":
            mend = "Give a file whose root is <launch>. A model or a world is named in a scenario."
            raise InputError(f"<{written_name(root.tag)}> is not the root of a launch file", location_of(root), mend)
        for element in root.xpath(".//let | .//node[@exec] | .//push-ros-namespace | .//push_ros_namespace"):
            raise InputError(
                "is a ROS 2 launch file, and only ROS 1's are read", location_of(element), "Write a scenario."
            )
        self.all_args |= _args_of(root)
        return root

    def read_children(self, parent: Element, scope: Scope) -> None:
        if scope.depth > MAX_NESTING:
            cause = f"groups and includes are nested deeper than the limit of {MAX_NESTING}"
            raise InputError(cause, location_of(parent), "Look for a file that includes itself.")
        for element in parent:
            tag, self._tags = Tag(element, scope), self._tags + 1
            if self._tags > MAX_TAGS:
                raise InputError(f"the launch files hold more than the limit of {MAX_TAGS:,} tags", tag.where)
            if element.tag in self._readers:
                if tag.is_wanted:
                    self._readers[element.tag](tag)
            elif element.tag in _WITHOUT_EFFECT:
                self._notes.add("ignored", f"<{element.tag}> has no effect here", tag.where)
            else:
                name = written_name(element.tag)
                self._notes.add("warning", f"<{name}> is ignored. {list_choices(name, self._readers)}", tag.where)

    def _arg(self, tag: Tag) -> None:
        name, scope = tag.required("name"), tag.scope
        value, default = tag.raw("value"), tag.raw("default")
        if value is not None and default is not None:
            raise InputError(f"the arg '{name}' has both a `value` and a `default`", tag.where, "Keep one.")
        if name in scope.declared and not scope.takes_all_args:
            raise InputError(f"the arg '{name}' has been declared already", tag.where, "Keep one.")
        if value is not None and name in scope.args and not scope.takes_all_args:
            mend = "Write `default` in place of `value` to let it be set."
            raise InputError(f"the arg '{name}' is fixed here, so it cannot be given", tag.where, mend)
        scope.declared.add(name)
        if value is not None:
            scope.args[name] = value
        elif default is not None:
            scope.args.setdefault(name, default)

    def _env(self, tag: Tag) -> None:
        if tag.element.get("name") in ("GAZEBO_MODEL_PATH", "GAZEBO_RESOURCE_PATH"):
            folders = [Path(entry) for entry in tag.text("value").split(":")]
            self.launch.workspace.search_paths += [one for one in folders if one.is_absolute() and one.is_dir()]

    def _include(self, tag: Tag) -> None:
        name, inner, passed = tag.required("file"), tag.scope.inner(tag.text("ns")), {}
        for child in (Tag(element, tag.scope) for element in tag.element):
            if child.element.tag == "env" and child.is_wanted:
                self._env(child)
            elif child.element.tag == "arg" and child.is_wanted:
                if (value := child.raw("value" if "value" in child.element.attrib else "default")) is None:
                    raise InputError("an <arg> in an <include> needs a `value`", child.where, "Add this attribute.")
                passed[child.required("name")] = value
        takes_all = tag.flag("pass_all_args")
        args = (tag.scope.args if takes_all else {}) | passed
        if node := stand_in(name, args, inner, tag.where, self._notes):
            self.launch.nodes.append(node)
            return
        self._count_file(tag.where)
        try:
            path = self.launch.workspace.locate(name, tag.where)
        except InputError as problem:
            # Most are displays, planners and drivers. Without its orbit, though, the run would mean something else.
            if missing_package(name) in (None, "orbit_publisher_pkg"):
                raise
            self.launch.skipped.append(problem)
            self._notes.add("warning", f"this include is left out: {problem.cause}. {problem.mend}", tag.where)
            return
        root = self.parse(path)
        if unused := [name for name in passed if name not in _args_of(root) and not takes_all]:
            known = list_choices(unused[0], _args_of(root))
            raise InputError(f"{path.name} has no arg '{unused[0]}'", tag.where, known)
        self.read_children(root, replace(inner, file=path, args=args, declared=set(), takes_all_args=takes_all))

    def _node(self, tag: Tag) -> None:
        outer = tag.scope.inner(tag.text("ns"))
        own = outer.inner(tag.required("name"))
        for name, (value, where) in own.private.items():
            self.launch.parameters.set(f"{own.namespace}/{name}", value, where)
        for child in (Tag(element, own) for element in tag.element):
            if child.element.tag == "param" and child.is_wanted:
                name = child.required("name").removeprefix("~")
                self.launch.parameters.set(f"{own.namespace}/{name}", param_value(child), child.where)
            elif child.element.tag in ("remap", "rosparam") and child.is_wanted:
                self._readers[child.element.tag](child)
        kind = tag.required("pkg"), tag.required("type")
        self.launch.nodes.append(Node(own.namespace, *kind, tag.raw("args") or "", own.remaps, tag.where))

    def _rosparam(self, tag: Tag) -> None:
        self._count_file(tag.where)
        read_rosparam(tag, self.launch.parameters, self._notes)

    def _count_file(self, where: Location) -> None:
        self._files += 1
        if self._files > MAX_FILES:
            raise InputError(f"the launch files include or load more than the limit of {MAX_FILES:,} files", where)
