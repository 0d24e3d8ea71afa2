"""The type `estimate`: one that a user's own filter writes, from Python or over ROS."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import ControllerKeys
from onorbit.control.estimate import ERROR_SIZE, no_estimate
from onorbit.control.navigation.estimator import LAST_FIX, ODOMETRY, Estimator
from onorbit.parts.arguments import rotation, vector_of
from onorbit.parts.topics import RosNames, Subscription

STILL = (0.0, 0.0, 0.0)


class WrittenKeys(ControllerKeys):
    link: str | None = None
    """The link or frame of `model` that is estimated. By default its root link."""
    gives: Literal["pose", "position", "orientation"] = "pose"
    """What is estimated, each with its rate."""
    observer: str | None = None
    """A link or frame from whose origin the position and velocity count, still in world's axes. By default world."""


class WrittenEstimate(Estimator):
    _section = WrittenKeys

    def __init__(self, name: str, keys: WrittenKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        placement = context.parts.mechanism.placements[context.model_names.index(self._model)]
        with below("link"):
            subject = context._anchor(keys.link or placement.root_link, self._model)
        estimate = no_estimate(keys.gives != "orientation", keys.gives != "position")
        if keys.observer:
            with below("observer"):
                if (observer := context._anchor(keys.observer)).body < 0:
                    raise KeyProblem(f"'{keys.observer}' is on no body", "Name a model, link or frame, or remove it.")
            estimate.observer, estimate.origin[:] = observer.body, observer.pose.position
        self._offer(estimate, subject)

    def write(
        self,
        *,
        position: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        velocity: ArrayLike = STILL,
        angular_velocity: ArrayLike = STILL,
        stamp: float | None = None,
        covariance: ArrayLike | None = None,
    ) -> None:
        """Replace the estimate. All is in world axes and of the time `stamp`, by default now.

        `covariance` is 12 × 12, or its diagonal: of the position, a small turn, the velocity and the angular velocity.
        One with an older stamp than the last is passed over.
        """
        estimate, clock, where = self._estimate, self._context.parts.clock, Location(key=self.name)
        for what, given, is_due in (
            ("position", position, estimate.has_position),
            ("orientation", orientation, estimate.has_attitude),
        ):
            if (given is not None) != is_due:
                cause = f"the {what} is {'missing' if is_due else 'not estimated here'}"
                raise InputError(cause, where, "Write what its key `gives` names.")
        motion = (
            *vector_of(3, STILL if position is None else position, "the position", where),
            *rotation((0, 0, 0, 1) if orientation is None else orientation, "the orientation"),
            *vector_of(3, velocity, "the velocity", where),
            *vector_of(3, angular_velocity, "the angular velocity", where),
        )
        (time,) = vector_of(1, clock.time if stamp is None else stamp, "the stamp", where)
        if time > clock.time + clock.step:
            raise InputError(f"the stamp {time:g} s is in the future", where, "Give the simulation's time.")
        spread = np.full((ERROR_SIZE, ERROR_SIZE), math.nan) if covariance is None else _matrix(covariance, where)
        if self.active and not time < estimate.time:
            estimate.motion[:], estimate.covariance[:], estimate.time = motion, spread, time
            self._figures[LAST_FIX] = time
            self._written()

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield from super()._subscriptions(ros)
        yield Subscription(f"{ros.prefix}/write", ODOMETRY, self._take_message)

    def _take_message(self, message: Any) -> None:
        """A stamp of zero is now. The twist is in the child's axes."""
        if (frame := message.header.frame_id.lstrip("/")) not in ("", self._parent_frame):
            raise InputError(f"an estimate cannot be given in '{frame}'", mend=f"Give it in {self._parent_frame}.")
        pose, twist, stamp, estimate = message.pose.pose, message.twist.twist, message.header.stamp, self._estimate
        turn = [getattr(pose.orientation, part) for part in "xyzw"]
        axes = Rotation.from_quat(rotation(turn, "the orientation")).as_matrix() if any(turn) else np.eye(3)
        position, linear, angular = ([one.x, one.y, one.z] for one in (pose.position, twist.linear, twist.angular))
        both = block_diag(axes, axes)
        spreads = (
            np.reshape(message.pose.covariance, (6, 6)),
            both @ np.reshape(message.twist.covariance, (6, 6)) @ both.T,
        )
        self.write(
            position=position if estimate.has_position else None,
            orientation=turn if estimate.has_attitude else None,
            velocity=axes @ linear,
            angular_velocity=axes @ angular,
            stamp=stamp.sec + 1e-9 * stamp.nanosec or None,
            covariance=block_diag(*spreads) if np.any(spreads) else None,
        )


def _matrix(given: ArrayLike, where: Location) -> Array:
    try:
        matrix = np.array(given, float)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
    if matrix.shape != (ERROR_SIZE, ERROR_SIZE) or not np.isfinite(matrix).all() or (np.diag(matrix) < 0).any():
        mend = "Give 12 × 12 finite numbers or 12 variances, and no negative variance."
        raise InputError("the covariance is not one", where, mend)
    return matrix
