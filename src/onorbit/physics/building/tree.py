"""Cuts the graph of links into the trees that MuJoCo needs, and lists the joints that close loops."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from onorbit.model.description import Joint
from onorbit.physics.building.graph import Graph, parents_of, topmost


@dataclass(frozen=True)
class Branch:
    """`far` hangs from `near` by `joint`. None is the world, from which a free root or a carrier hangs by no joint."""

    near: str | None
    far: str
    joint: Joint | None

    @property
    def is_reversed(self) -> bool:
        return self.joint is not None and self.joint.child != self.far


@dataclass(frozen=True)
class Tree:
    branches: list[Branch]  # parents before children
    loops: list[Branch]


def span(graph: Graph, preferred_roots: Iterable[str]) -> Tree:
    """Grow trees from the world, the carriers and then each loose piece, by fixed and forward joints first."""
    incident = defaultdict(list)
    for index, joint in enumerate(graph.joints):
        incident[joint.parent].append((joint.kind != "fixed", False, index))
        incident[joint.child].append((joint.kind != "fixed", True, index))
    tree, used = Tree([], []), set()
    reached: set[str | None] = {None, *graph.carriers}
    tree.branches.extend(Branch(None, carrier, None) for carrier in graph.carriers)

    def grow(*roots: str | None) -> None:
        frontier = sorted(edge for root in roots for edge in incident[root])
        while frontier:
            _, backwards, index = heapq.heappop(frontier)
            if index in used:
                continue
            used.add(index)
            joint = graph.joints[index]
            near, far = (joint.child, joint.parent) if backwards else (joint.parent, joint.child)
            if far is None or far in reached:
                tree.loops.append(_loop(joint, graph))
                continue
            reached.add(far)
            tree.branches.append(Branch(near, far, joint))
            for edge in incident[far]:
                heapq.heappush(frontier, edge)

    grow(None, *graph.carriers)
    parents = parents_of(graph.joints)
    for link in (*preferred_roots, *graph.links):
        if link not in reached:
            root = topmost(link, parents)
            reached.add(root)
            tree.branches.append(Branch(None, root, None))
            grow(root)
    return tree


def _loop(joint: Joint, graph: Graph) -> Branch:
    """A loop is cut through its far link, whose halves are welded again. The heavier link welds more firmly."""
    links = [graph.links[name] for name in (joint.child, joint.parent) if name in graph.links]
    far = max(links, key=lambda link: link.inertial.mass).name
    return Branch(joint.parent if far == joint.child else joint.child, far, joint)
