"""Shows how links bend, larger than life. It is for the eye, and changes no plotted number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.description import Visual
from onorbit.model.meshes.slicing import sliced
from onorbit.model.shapes import Plane
from onorbit.model.triangles import triangulate
from onorbit.results.scene import ModalFacts, RunScene
from onorbit.ros.relative_poses import relative_poses

MAGNIFICATIONS = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 10_000.0)  # that the page offers
MOST_MAGNIFICATION = 1e6
SLICES = 24
_LEAST_OVERHANG = 0.25  # of a cantilever's length, by which its centre of mass lies out from its origin


def checked_magnification(factor: float, scene: RunScene) -> float:
    if not 1 <= factor <= MOST_MAGNIFICATION:
        raise InputError(f"{factor:g} is not a magnification", mend="Give a number from 1 to 1e6.")
    if factor != 1 and not scene.facts.bends:
        raise InputError("nothing in this run bends, so there is nothing to magnify", mend="Leave out --magnify.")
    return factor


def magnification_text(factor: float) -> str:
    return f"Bending is magnified {factor:g} times" if factor != 1 else ""


@dataclass(frozen=True)
class _Cantilever:
    """Its shapes are drawn on the cubic that is clamped at its root and meets the reported point, and then straight."""

    link: int
    column: int  # among the links with modes
    frame: Pose  # in the link's: at the root, with x along the span
    point: Array  # in that frame
    ends: Array  # of the slices, along x
    slices: list[tuple[Visual, ...]]  # in that frame

    def poses(self, bend: Array) -> Array:
        """Return each slice's in the link's frame. `bend` is the point's deflection and rotation."""
        (shift, turn), reach = bend.reshape(2, 3) @ self.frame.rotation, self.point[0]
        shift = shift - np.cross(turn, self.point * (0, 1, 1))  # of the axis, beside the point
        slope = np.cross(turn, (reach, 0, 0))
        out = np.minimum(self.ends / reach, 1)[:, None]
        line = np.outer(self.ends, (1, 0, 0)) + out**2 * ((3 - 2 * out) * shift + (out - 1) * slope)
        line += (self.ends[:, None] / reach - out) * slope
        chords, middles = np.diff(line, axis=0), (self.ends[1:] + self.ends[:-1]) / 2
        # The shortest turn from x to a chord, after the twist.
        tilts = np.column_stack([np.cross((1, 0, 0), chords), chords[:, 0] + np.linalg.norm(chords, axis=1)])
        tilts /= np.linalg.norm(tilts, axis=1, keepdims=True)
        twists = np.outer(np.sin(np.minimum(middles / reach, 1) * np.pi / 2), turn * (1, 0, 0))
        placed = np.hstack([(line[1:] + line[:-1]) / 2, tilts])
        return _composed(_row(self.frame), _composed(placed, _pose_rows(np.outer(-middles, (1, 0, 0)), twists)))


class Bending:
    """What is seen is in `whole`, by link, or else in `slices`."""

    def __init__(self, scene: RunScene) -> None:
        facts = scene.facts
        self._flexures = sorted(facts.flexures, key=lambda each: len(each.carried))  # the outermost first
        self._in_near = np.reshape([_row(each.in_near) for each in self._flexures], (-1, 7))
        self._in_far = np.reshape([_row(each.in_far) for each in self._flexures], (-1, 7))
        self._cantilevers = [
            each for column, modal in enumerate(facts.modal_links) for each in _cantilever(scene, modal, column)
        ]
        cut = {each.link for each in self._cantilevers}
        self.whole = [() if row in cut else link.seen for row, link in enumerate(scene.shapes)]
        self.slices = [visuals for each in self._cantilevers for visuals in each.slices]

    def magnified(self, links: Array, factor: float) -> Array:
        """Return (..., links, 7) with each flexure's motion multiplied. All that hangs beyond it goes along."""
        links, flexures = links.copy(), self._flexures
        near = _composed(links[..., [each.near for each in flexures], :], self._in_near)
        far = _composed(links[..., [each.far for each in flexures], :], self._in_far)
        moved = relative_poses(far, near)
        axis, real = moved[..., 3:6] * np.copysign(1, moved[..., 6:]), np.abs(moved[..., 6:])
        turn = 2 * axis / np.sinc(np.arctan2(np.linalg.norm(axis, axis=-1, keepdims=True), real) / np.pi)
        wanted = _composed(near, _pose_rows(factor * moved[..., :3], factor * turn))
        undoing = _composed(far, _inverse(wanted))  # each one's change of pose in world, inverted
        for number, each in enumerate(flexures):
            links[..., each.carried, :] = relative_poses(links[..., each.carried, :], undoing[..., [number], :])
        return links

    def slice_poses(self, links: Array, bends: Array) -> Array:
        """Return (slices, 7) in world. `bends` has a row for each link with modes."""
        rows = (_composed(links[each.link], each.poses(bends[each.column])) for each in self._cantilevers)
        return np.vstack([np.empty((0, 7)), *rows])


def _cantilever(scene: RunScene, modal: ModalFacts, column: int) -> Iterator[_Cantilever]:
    """A link that does not stand out to one side of its origin, such as a hub with both its wings, is none."""
    from scipy.spatial.transform import Rotation

    link, seen = scene.facts.links[modal.link], scene.shapes[modal.link].seen
    axes = np.linalg.eigh(link.inertia)[1].T
    span = max((*axes, *-axes), key=lambda axis: axis @ link.center)
    corners = [
        triangulate(each.shape).vertices @ each.pose.rotation.T + each.pose.position
        for each in seen
        if not isinstance(each.shape, Plane)
    ]
    if not len(along := np.vstack([np.empty((0, 3)), *corners]) @ span):
        return
    root, end, middle = max(along.min(), 0.0), along.max(), span @ link.center
    point = link.center + (end - middle) * span if modal.point is None else np.array(modal.point)
    if middle < _LEAST_OVERHANG * np.ptp(along) or min(end, point @ span) - root < 1e-6:
        return
    turn = as_unit_quaternion(Rotation.align_vectors([span], [(1, 0, 0)])[0].as_quat())
    frame, ends = Pose(as_vector(link.center + (root - middle) * span), turn), np.linspace(0, end - root, SLICES + 1)
    slices = sliced([replace(each, pose=frame.inverse() @ each.pose) for each in seen], ends[1:-1].tolist())
    yield _Cantilever(modal.link, column, frame, (point - frame.position) @ frame.rotation, ends, slices)


def _composed(outer: Array, inner: Array) -> Array:
    """Of poses (..., 7), as `Pose`'s `@` is."""
    return relative_poses(inner, _inverse(outer))


def _inverse(poses: Array) -> Array:
    return relative_poses(_row(Pose()), poses)


def _pose_rows(positions: Array, turns: Array) -> Array:
    """`turns` are rotation vectors."""
    half = np.linalg.norm(turns, axis=-1, keepdims=True) / 2
    return np.concatenate([positions, turns / 2 * np.sinc(half / np.pi), np.cos(half)], axis=-1)


def _row(pose: Pose) -> Array:
    return np.array([*pose.position, *pose.orientation])
