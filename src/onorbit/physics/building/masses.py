"""Refuses or repairs the masses that no engine could move."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.physics.building.graph import Graph
from onorbit.physics.building.tree import Tree

GYRATION_FLOOR = 0.01  # m²: the inertia that a point mass is given, per kg


def check_masses(graph: Graph, tree: Tree, notes: Notes) -> None:
    carried: Counter[str | None] = Counter()
    for branch in reversed(tree.branches):
        if link := graph.links.get(branch.far):
            carried[branch.far] += link.inertial.mass > 0
            carried[branch.near] += carried[branch.far]
            if carried[branch.far]:
                continue
            if branch.joint is None:
                mend = "Give it or a link on it an <inertial>, or fix the model with `root: fixed`."
                raise InputError(f"link '{link.name}' flies free but has no mass", link.where, mend)
            if branch.joint.kind not in ("fixed", "riding"):
                text = f"joint '{branch.joint.name}' moves no mass, so it was given a negligible one"
                notes.add("repaired", text, branch.joint.where)


def spread_point_masses(graph: Graph, tree: Tree, notes: Notes) -> None:
    """A free body whose only mass is one point has no attitude to speak of: the least torque would spin it away."""
    roots: dict[str | None, str] = {}
    massive = defaultdict(list)
    for branch in tree.branches:
        if branch.joint is None and branch.far in graph.links:
            roots[branch.far] = branch.far
        elif branch.near in roots:
            roots[branch.far] = roots[branch.near]
        if branch.far in roots and graph.links[branch.far].inertial.mass:
            massive[roots[branch.far]].append(graph.links[branch.far])
    for link, *others in massive.values():
        if not others and not link.inertial.inertia.any():
            moment = GYRATION_FLOOR * link.inertial.mass
            graph.links[link.name] = replace(link, inertial=replace(link.inertial, inertia=moment * np.eye(3)))
            text = f"link '{link.name}' flies free with no inertia, so it was given {moment:.3g} kg·m² about each axis"
            notes.add("repaired", text, link.where)
