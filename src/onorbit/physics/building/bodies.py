"""Gives each link its MuJoCo body."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Inertial
from onorbit.physics.building.graph import Graph
from onorbit.physics.building.masses import GYRATION_FLOOR
from onorbit.physics.building.mujoco_terms import pose_keys
from onorbit.physics.building.tree import Branch, Tree

# MuJoCo needs every jointed body to have mass, so a massless one gets this share of the lightest link's.
MASS_FLOOR_SHARE = 1e-9
MIN_MASS_FLOOR = 1e-12  # kg


@dataclass
class BodyBuilder:
    spec: Any
    graph: Graph
    tree: Tree

    def __post_init__(self) -> None:
        self.of: dict[str | None, Any] = {None: self.spec.worldbody}
        self.made: list[tuple[str, Any]] = []
        self._twins = Counter(loop.far for loop in self.tree.loops if loop.joint and loop.joint.kind != "fixed")
        lightest = min((link.inertial.mass for link in self.graph.links.values() if link.inertial.mass), default=1.0)
        self._mass_floor = max(MASS_FLOOR_SHARE * lightest, MIN_MASS_FLOOR)

    def pose(self, name: str | None) -> Pose:
        if name is None:
            return IDENTITY
        return self.graph.carriers.get(name) or self.graph.links[name].pose

    def add(self, branch: Branch, is_twin: bool = False) -> Any:
        """Add the far link's body. A twin is the part of a link that a loop's joint holds."""
        link = self.graph.links.get(branch.far)
        inertial, share = link.inertial if link else Inertial(), 1 / (1 + self._twins[branch.far])
        mass = share * inertial.mass
        moments, axes = np.linalg.eigh(share * inertial.inertia)
        if branch.joint is None or branch.joint.kind != "fixed":
            floor = MIN_MASS_FLOOR if link and link.is_pivot else self._mass_floor
            mass, moments = max(mass, floor), np.maximum(moments, GYRATION_FLOOR * floor)
        moments = np.maximum(moments, 0.0)
        moments[2] = min(moments[2], moments[0] + moments[1])  # a flat plate, to the last bit
        principal = np.empty(4)
        mujoco.mju_mat2Quat(principal, (axes * np.sign(np.linalg.det(axes))).ravel())
        body = self.of[branch.near].add_body(
            name=str(len(self.made)),
            mass=mass,
            ipos=inertial.center,
            iquat=principal,
            inertia=moments,
            explicitinertial=True,
            simple=False,  # a simple body's inertia is frozen at compile time, so it could not burn propellant
            **pose_keys(self.pose(branch.near).inverse() @ self.pose(branch.far)),
        )
        self.made.append((branch.far, body))
        if not is_twin:
            self.of[branch.far] = body
        return body
