"""The measures of a model, submodel or link as a whole: its contacts, its clearance, its propellant and plumes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from onorbit.base.block import Ints
from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.control.mission.clearance import clearance_between
from onorbit.control.mission.keys import LINK_MEASURES, PLUME_MEASURES, ConditionKeys
from onorbit.control.mission.measure import Measure, size_of
from onorbit.control.mission.probes import contact_force_on, mass_lost_by
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import Output
from onorbit.physics.mechanism import Mechanism


def link_measure(context: DeviceContext, keys: ConditionKeys) -> Measure:
    mechanism, clock, unit = context.mechanism, context.clock, LINK_MEASURES[keys.measure]
    label = f"{keys.measure.replace('_', ' ')} of {keys.of}" + f" to {keys.to}" * (keys.to is not None)
    own = links_named(mechanism, keys.of, "of")
    if keys.measure == "propellant_used":
        return Measure(label, unit, mass_lost_by(clock, own), size_of("value"))
    if keys.measure in PLUME_MEASURES:
        return Measure(label, unit, _plumes_on(context, own, keys.of), size_of(keys.measure.removeprefix("plume_")))
    if keys.to is None:
        others = np.arange(len(mechanism.links))
    else:
        own, others = _apart(own, links_named(mechanism, keys.to, "to"))
    if keys.measure == "contact_force":
        output = contact_force_on(clock, _shapes_of(mechanism, own), _shapes_of(mechanism, others))
        return Measure(label, unit, output, size_of("value"), is_load=True)
    _check_solid(context, {"of": (keys.of, own), "to": (str(keys.to), others)})
    shapes = _shapes_of(mechanism, own), _shapes_of(mechanism, others)
    if not any(mechanism.model.geom_rbound[each].any() for each in shapes):
        raise KeyProblem(f"'{keys.of}' and '{keys.to}' are both endless planes", "Name something else.", ["to"])
    return Measure(label, unit, clearance_between(clock, *shapes), size_of("value"))


def _plumes_on(context: DeviceContext, links: Ints, name: str) -> Output[Any]:
    from onorbit.forces.plume.impingement import impingement_on
    from onorbit.forces.plume.load import Plumes

    if (plumes := context.kept.get(Plumes)) is None:
        raise KeyProblem("no plume can strike anything", "Give a rocket a `plume`, and a model a shape.", ["measure"])
    bodies = np.flatnonzero(np.isin(context.mechanism.body_links, links))
    if not np.isin(bodies, plumes.bodies).any():
        raise KeyProblem(f"'{name}' has no shapes for a plume to strike", "Give it a <visual> or <collision>.", ["of"])
    return impingement_on(context.clock, plumes, bodies)


def links_named(mechanism: Mechanism, name: str, key: str) -> Ints:
    is_inside = [f"{link}{SCOPE}".startswith(f"{name}{SCOPE}") for link in mechanism.links]
    if not (links := np.flatnonzero(is_inside)).size:
        known = [*(placement.name for placement in mechanism.placements), *mechanism.links]
        raise KeyProblem(f"there is no model or link '{name}'", list_choices(name, known), [key])
    return links


def _apart(own: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Where one is a part of the other, it is measured against the rest."""
    if np.array_equal(own, others):
        raise KeyProblem("has the same links as `of`", "Name another model or link.", ["to"])
    return (own, np.setdiff1d(others, own)) if own.size < others.size else (np.setdiff1d(own, others), others)


def _shapes_of(mechanism: Mechanism, links: Ints) -> Ints:
    return np.flatnonzero(np.isin(mechanism.body_links[mechanism.model.geom_bodyid], links))


def _check_solid(context: DeviceContext, sides: Mapping[str, tuple[str, Ints]]) -> None:
    """`sides` has the name and the links under each key."""
    bodies = list(context.mechanism.links.values())
    for key, (name, links) in sides.items():
        if not any(bodies[link].link.collisions for link in links):
            cause = f"'{name}' has no shapes to measure, as it has no <collision>"
            raise KeyProblem(cause, "Give it one, or measure `keep_out`.", [key])
    for key, (name, links) in sides.items():
        if not _shapes_of(context.mechanism, links).size:
            cause, mend = "nothing can touch it", "Give another model a <collision>, or its links <self_collide>."
            if not context.keys.environment.contacts:
                cause, mend = "contacts are off", "Set `environment.contacts` to true."
            raise KeyProblem(f"'{name}' has no shapes to measure, as {cause}", mend, [key])
