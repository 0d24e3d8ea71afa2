"""A model's links and joints as the rows of a tree."""

import math
from collections import deque

from onorbit.cli.outline.layout import Row, figure, figures
from onorbit.model.description import FLEXURES, Axis, Joint, Model

# Past this depth, rows are numbered instead of indented, so that a long chain stays readable.
MAX_INDENT = 16


def tree_rows(model: Model) -> tuple[list[Row], list[Joint]]:
    """Return (link, mass, joint, details) for each link, and the joints left over, which close loops."""
    masses: dict[str | None, str] = {
        link.name: f"{figure(link.inertial.mass)} kg" if link.inertial.mass else "massless" for link in model.links
    }
    roots, branches, loops = _spanning_forest(model)
    rows: list[Row] = []
    pending: list[tuple[str | None, Joint | None, tuple[bool, ...], int]] = [
        (root, None, (), 0) for root in roots[::-1]
    ]
    while pending:
        name, joint, continued, depth = pending.pop()
        guides = "".join("│ " if more else "  " for more in continued[:-1])
        guides += "" if joint is None else f"[{depth}] " if depth > MAX_INDENT else "├ " if continued[-1] else "└ "
        about_joint = (joint.name, joint_details(joint)) if joint else ("", "")
        rows.append((guides + (name or "world"), masses.get(name, ""), *about_joint))
        for index, (child, child_joint) in enumerate(reversed(branches.get(name, ()))):
            pending.append((child, child_joint, (*continued, index > 0)[: MAX_INDENT + 1], depth + 1))
    return rows, loops


def _spanning_forest(
    model: Model,
) -> tuple[list[str | None], dict[str | None, list[tuple[str | None, Joint]]], list[Joint]]:
    """Hang each link on a joint of which it is the child, or on any other joint where there is none."""
    onward: dict[str | None, list[Joint]] = {}
    backward: dict[str | None, list[Joint]] = {}
    for joint in model.joints:
        onward.setdefault(joint.parent, []).append(joint)
        backward.setdefault(joint.child, []).append(joint)
    names: list[str | None] = sorted((link.name for link in model.links), key=lambda name: name in backward)
    roots, seen, used = [], set(), set()
    branches: dict[str | None, list[tuple[str | None, Joint]]] = {}
    for root in [None, *names] if None in onward or None in backward else names:
        if root in seen:
            continue
        roots.append(root)
        seen.add(root)
        steps = deque([(root, joint) for joint in (*onward.get(root, ()), *backward.get(root, ()))])
        while steps:
            near, joint = steps.popleft()
            far = joint.child if joint.parent == near else joint.parent
            if far not in seen:
                seen.add(far)
                used.add(joint.name)
                branches.setdefault(near, []).append((far, joint))
                steps.extendleft((far, one) for one in reversed(onward.get(far, ())))
                steps.extend((far, one) for one in backward.get(far, ()))
    return roots, branches, [joint for joint in model.joints if joint.name not in used]


def joint_details(joint: Joint) -> str:
    if joint.kind in ("fixed", "ball", "floating", *FLEXURES):
        return ", ".join([joint.kind, *(fact for axis in joint.axes for fact in _passive_facts(axis))])
    if joint.kind == "planar":
        return ", ".join([f"planar, normal {_direction(joint.axes[-1])}", *_passive_facts(joint.axes[-1])])
    axes = "; ".join(_axis_details(axis, slides=joint.kind == "prismatic") for axis in joint.axes)
    return f"{joint.kind} {axes}" + (f", pitch {joint.pitch:.4g} m/rad" if joint.kind == "screw" else "")


def _direction(axis: Axis) -> str:
    for name, component in zip("xyz", axis.direction, strict=True):
        if abs(component) > 1 - 1e-12:
            return name if component > 0 else f"-{name}"
    return figures(axis.direction)


def _axis_details(axis: Axis, *, slides: bool) -> str:
    unit, effort_unit = ("m", "N") if slides else ("rad", "N·m")
    is_bounded = math.isfinite(axis.lower) or math.isfinite(axis.upper)
    facts = [_direction(axis), f"{axis.lower:.4g} to {axis.upper:.4g} {unit}" if is_bounded else "endless"]
    limits = ((axis.effort_limit, effort_unit), (axis.speed_limit, f"{unit}/s"))
    facts += [f"{limit:.4g} {limit_unit}" for limit, limit_unit in limits if math.isfinite(limit)]
    if mimic := axis.mimic:
        factor = f"{mimic.multiplier:g} × " if mimic.multiplier != 1 else ""
        facts.append(f"mimics {factor}{mimic.joint}" + (f" {mimic.offset:+g}" if mimic.offset else ""))
    return ", ".join([*facts, *_passive_facts(axis)])


def _passive_facts(axis: Axis) -> list[str]:
    values = {
        "damping": axis.damping,
        "friction": axis.friction,
        "spring": axis.stiffness,
        "starts at": axis.initial_position,
    }
    return [f"{name} {value:.4g}" for name, value in values.items() if value]
