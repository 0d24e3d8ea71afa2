"""Loads, configures, switches and unloads controllers, by the rules of ros2_control's controller manager."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.documents.document import Document, read_document
from onorbit.importers.ros_control import read_ros_controllers
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import is_ros_name
from onorbit.parts.servos.hardware import HardwareComponent, hardware_components
from onorbit.parts.servos.joint_controllers import JointController, JointControllers
from onorbit.parts.servos.keys import ControllerState
from onorbit.parts.servos.ros_controllers import MANAGER, ControllerFiles, ControllerSetup, missing_interface

MAX_GIVEN = 200  # controllers for which clients may give a type or files, and files for each


@dataclass
class Requested:
    """What clients have asked of the managers, by controller. It outlasts a reset, as it does in Gazebo."""

    states: dict[str, ControllerState] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)


class _InterfaceError(InputError):
    """A controller cannot have its command interfaces."""


class ControllerManager:
    """One serves all namespaces, so names are absolute. What cannot be done raises InputError.

    A controller that onorbit has started by itself can be loaded, configured and activated once more, so that a
    spawner works whether or not it was needed.
    """

    def __init__(
        self,
        context: DeviceContext,
        requested: Requested,
        on_define: Callable[[JointController], None],
        on_stop: Callable[[JointController], None],
    ) -> None:
        self._context, self._requested, self._on_define, self._on_stop = context, requested, on_define, on_stop
        self._controls: JointControllers = context.kept[JointControllers]
        self._files: ControllerFiles = context.kept[ControllerFiles]
        self._components = hardware_components(context)

    @property
    def namespaces(self) -> list[str]:
        """Those that have a manager."""
        found = [each.namespace for each in self._controls.declared.values()]
        found += [file.namespace for file in self._files.values() if not file.controllers]
        waits = self._context.keys.ros.controller_manager == "spawner"
        is_all_external = self._components and all(each.is_external for each in self._components)
        return [] if is_all_external else list(dict.fromkeys(found)) or [""] * waits

    def node(self, namespace: str) -> str:
        names = (file.manager for file in self._files.values() if file.namespace == namespace)
        return f"{namespace}/{next(names, MANAGER)}"

    def start(self) -> None:
        """Take up the joints that nothing drives yet, and go back to what clients had asked for before a reset."""
        servos, controls = self._context.servos, self._controls

        def idle(rows: Sequence[int]) -> list[int]:
            return [row for row in rows if servos.is_passive(row)]

        for each in controls.declared.values():
            if each.is_from_plugin and each.name in controls.active:
                controls.activate(each, idle(each.rows))
        waits = self._context.keys.ros.controller_manager == "spawner"
        for part in self._components:
            if part.block.plugin != "onorbit" and (waits or part.is_external or self._is_from_plugin(part.model)):
                controls.hold(idle([row for joint, row in part.rows.items() if part.commands[joint]]))
        states = self._requested.states
        for name in sorted(states, key=lambda name: states[name] == "active"):
            try:
                self._define_as_given(name)
                self._put(self._named(name), states[name])
            except InputError as problem:  # a file was edited
                self._context.notes.add("warning", f"{name} is gone since the reset: {problem}")
                del states[name]

    def state(self, controller: JointController) -> ControllerState:
        return self._requested.states.get(controller.name) or controller.keys.state or "active"

    def known(self, namespace: str) -> list[JointController]:
        return [each for each in self._controls.declared.values() if each.namespace == namespace]

    def loaded(self, namespace: str) -> list[JointController]:
        return [each for each in self.known(namespace) if self.state(each) != "unloaded"]

    def components(self, namespace: str) -> list[HardwareComponent]:
        joints = self._context.present.names.joints
        models = {joints[row].partition(SCOPE)[0] for each in self.known(namespace) for row in each.rows}
        return [each for each in self._components if each.model in models or not models]

    def give(self, name: str, parameter: str, values: list[str]) -> None:
        """Take a `type` or `params_file`, as a spawner sets them before it loads a controller."""
        requested = self._requested
        if not is_ros_name(name) or not 0 < len(values) <= MAX_GIVEN:
            raise InputError(f"{name[:80]} has no usable name or {parameter}")
        if len({name, *requested.types, *requested.files}) > MAX_GIVEN:
            raise InputError(f"more than the limit of {MAX_GIVEN} controllers have been given parameters")
        if parameter == "type":
            requested.types[name] = values[0]
        else:
            requested.files[name] = values

    def load(self, name: str, state: ControllerState) -> None:
        known = self._controls.declared.get(name)
        if known and name in self._requested.states and self.state(known) != "unloaded":
            raise InputError(f"{name} is loaded already")
        if known and self.state(known) != "unloaded":
            self._put(known, "unloaded")
        self._define_as_given(name)
        self._put(self._named(name), state)

    def configure(self, name: str) -> None:
        controller = self._loaded(name)
        if name in self._requested.states:
            self._refuse_if_active(controller)
        self._put(controller, "inactive")

    def put_away(self, name: str, state: ControllerState) -> None:
        """Clean it up, or unload it."""
        self._refuse_if_active(controller := self._loaded(name))
        self._put(controller, state)

    def switch(self, starts: Sequence[str], stops: Sequence[str], is_strict: bool) -> list[InputError]:
        """Return what was passed over. If it is strict, or at a fault of interfaces, nothing changes, as upstream."""
        stopping, starting, problems = dict[str, JointController](), dict[str, JointController](), []
        for names, chosen in ((stops, stopping), (starts, starting)):
            for name in dict.fromkeys(names):
                try:
                    controller = self._loaded(name)
                    if chosen is starting:
                        stopping |= self._make_way(controller, stopping, starting)
                    elif self.state(controller) != "active":
                        raise InputError(f"{name} is not active")
                    chosen[name] = controller
                except InputError as problem:
                    if is_strict or isinstance(problem, _InterfaceError):
                        raise
                    problems.append(problem)
        for controller in stopping.values():
            self._put(controller, "inactive")
        for controller in starting.values():
            self._put(controller, "active")
        return problems

    def _make_way(
        self, controller: JointController, stopping: dict[str, JointController], starting: dict[str, JointController]
    ) -> dict[str, JointController]:
        """Return those that give way to it: a plugin's, which no one has asked for."""
        name, state, asked = controller.name, self.state(controller), self._requested.states
        if state == "unconfigured":
            raise InputError(f"{name} is not configured")
        if state == "active" and name not in stopping:
            if name in asked:
                raise InputError(f"{name} is active already")
            return {}
        offered = {
            j: part.commands[j] for part in self._components for j in part.rows if part.rows[j] in controller.rows
        }
        if missing := missing_interface(controller.keys, offered):
            raise _InterfaceError(f"{name} needs the command interface {missing}, which the model lacks")
        active = (each for each in self._controls.declared.values() if self.state(each) == "active")
        others = [*(each for each in active if each.name not in stopping), *starting.values()]
        rivals = {each.name: each for each in others if {*each.rows} & {*controller.rows}}
        for rival in rivals.values():
            if rival.name in (*asked, *starting) or not rival.is_from_plugin:
                mend = "Deactivate it in the same switch."
                raise _InterfaceError(f"{rival.name} has a joint of {name}", mend=mend)
        return rivals

    def _put(self, controller: JointController, state: ControllerState) -> None:
        self._requested.states[controller.name] = state
        is_active = controller.name in self._controls.active
        if is_active and state != "active":
            self._on_stop(controller)
            self._controls.deactivate(controller)
        elif state == "active" and not is_active:
            self._controls.activate(controller, controller.rows)

    def _define_as_given(self, name: str) -> None:
        requested, (namespace, _, own_name) = self._requested, name.rpartition("/")
        if name not in requested.types and name not in requested.files:
            return
        models = [model for model, file in self._files.items() if file.namespace == namespace]
        documents, notes = [each for model in models for each in self._files[model].documents], Notes()
        documents += [read_document(path, notes) for path in requested.files.get(name, ())]
        if kind := requested.types.get(name):
            data = {name: {"ros__parameters": {"type": kind}}}
            documents.append(Document(Path("spawner"), data, {(): Location(f"{own_name}.type")}))
        for configured in read_ros_controllers(documents, namespace, notes):
            if configured.name == name:
                if old := self._controls.declared.get(name):
                    self._on_stop(old)
                    self._controls.active.discard(name)
                setup: ControllerSetup = self._context.kept[ControllerSetup]
                self._on_define(setup.add(configured.unloaded(), models[0] if len(models) == 1 else None))
        self._context.notes.extend(notes)

    def _is_from_plugin(self, model: str) -> bool:
        return model in self._files and self._files[model].is_from_plugin

    def _named(self, name: str) -> JointController:
        if name not in self._controls.declared:
            mend = f"{list_choices(name[:80], self._controls.declared)} C++ controllers need the external manager."
            raise InputError(f"no controller that onorbit has is named {name[:80]}", mend=mend)
        return self._controls.declared[name]

    def _loaded(self, name: str) -> JointController:
        if self.state(controller := self._named(name)) == "unloaded":
            raise InputError(f"{name} is not loaded")
        return controller

    def _refuse_if_active(self, controller: JointController) -> None:
        if self.state(controller) == "active":
            raise InputError(f"{controller.name} is active", mend="Deactivate it first.")
