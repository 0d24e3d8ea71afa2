"""Sets up the scenario's standard controllers, and the servos' following of latched loads."""

from functools import partial
from typing import Any

from onorbit.control.registry import controller_section, load_controller_type
from onorbit.documents.validation import checked_keys
from onorbit.parts.kind import DeviceContext, Kind


def _build(context: DeviceContext) -> None:
    beliefs: dict[str, Any] = {}  # controllers that believe the same share one
    if context.keys.control:
        _make_controllers(context, beliefs)
    if context.mechanism.spare_welds and context.mechanism.coordinates:
        from onorbit.control.servo_loads import attach_servo_loads

        attach_servo_loads(context, beliefs.values())


def _make_controllers(context: DeviceContext, beliefs: dict[str, Any]) -> None:
    from onorbit.control.context import ControlContext

    shared, made = ControlContext(context, partial(context.where, "control")), []
    for name, entry in context.keys.control.items():
        with context.blaming("control", name):
            keys = checked_keys(controller_section(entry.type), entry.model_dump())
            kind = load_controller_type(entry.type)
            if keys.estimates or keys.assumed:
                from onorbit.control.navigation.believed_engine import make_believer

                made.append((make_believer(kind, name, keys, shared, beliefs), keys))
            else:
                made.append((kind(name, keys, shared), keys))
        context.add(made[-1][0], context.where("control", name))
    # Only now, since a target may be the frame that a later controller estimates.
    for belief in beliefs.values():
        belief.bind()
    for controller, keys in made:
        with context.blaming("control", controller.name):
            controller._start(keys)


def _start(context: DeviceContext) -> None:
    for name in context.keys.control:
        controller: Any = context.devices[name]
        controller._engine_started()


CONTROL = Kind(_build, start=_start)
