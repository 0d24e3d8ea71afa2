"""The devices of models and submodels. A model's pose is that of its canonical link, as in Gazebo."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose, Vector, as_unit_quaternion, as_vector
from onorbit.devices.link import own_frame_now, state_now
from onorbit.devices.profiles.frame_devices import FrameDevice, Sight, xyz
from onorbit.devices.relocation import RigidGroup, Twist
from onorbit.parts.arguments import rotation, vector_of
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.kind import DeviceContext
from onorbit.parts.topics import (
    RosNames,
    Subscription,
)
from onorbit.physics.frames import FrameName
from onorbit.physics.runge_kutta import MAX_SPEED
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY


class ModelDevice(FrameDevice):
    """A submodel, or a model that is mounted on another: it can be read but not placed."""

    def __init__(self, name: str, context: DeviceContext, canonical_link: str) -> None:
        self._link = context.mechanism.links[canonical_link]
        super().__init__(name, context.clock, Sight(Anchor(canonical_link, self._link.body)))
        self._context = context


class RootModelDevice(ModelDevice):
    def set_pose(
        self,
        position: ArrayLike | None = None,
        orientation: ArrayLike | None = None,
        *,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
        frame: FrameName = "world",
    ) -> None:
        """Place the canonical link, and the rest of the model with it. What is left out stays as `frame` sees it."""
        engine, sample = self._context.engine, self._context.present.sample()
        if engine.failure:
            raise engine.failure
        motion, orbit = sample.links[0, engine.mechanism.body_links[self._link.body]].copy(), sample.orbit[0].copy()
        present, link = self._context.present, self._sight.source.name
        seen, own = state_now(present, motion, frame, link), own_frame_now(present, frame, link)
        wanted = Pose(
            self._given(position, seen.position, "position"),
            rotation(seen.orientation if orientation is None else orientation, f"the orientation of '{self.name}'"),
        )
        axes, carrying = _frame_in_world(frame, orbit) if own is None else _pose_and_twist(own)
        placed = axes @ wanted
        pose, before = _pose_and_twist(motion)
        shift, point = placed @ pose.inverse(), np.array(placed.position)
        group = RigidGroup(engine, self._link.model)
        if group.flies_free:
            linear = axes.rotate(self._given(velocity, seen.velocity, "velocity"))
            angular = axes.rotate(self._given(angular_velocity, seen.angular_velocity, "angular velocity"))
            after = Twist(point, carrying.velocity_at(point) + linear, carrying.spin + angular)
            if max(*abs(after.velocity), *abs(after.spin)) > MAX_SPEED:
                raise InputError(
                    f"'{self.name}' would move faster than {MAX_SPEED:g} m/s or rad/s", mend="Use SI units."
                )
        elif velocity is None and angular_velocity is None:
            after = Twist(point, shift.rotation @ before.velocity, shift.rotation @ before.spin)
        else:
            raise InputError(f"'{self.name}' does not fly free, so it cannot be set moving", mend="Set `root: free`.")
        group.move(shift, before, after)

    def _given(self, given: ArrayLike | None, present: ArrayLike, quantity: str) -> Vector:
        return as_vector(present) if given is None else vector_of(3, given, f"the {quantity} of '{self.name}'")

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        def place(message: Any) -> None:
            turn, frame = message.pose.orientation, message.header.frame_id.lstrip("/") or "world"
            self.set_pose(xyz(message.pose.position), (*xyz(turn), turn.w), frame=cast(FrameName, frame))

        yield Subscription(f"{ros.prefix}/set_pose", "geometry_msgs/msg/PoseStamped", place)


def _pose_and_twist(motion: Array) -> tuple[Pose, Twist]:
    pose = Pose(as_vector(motion[POSITION]), as_unit_quaternion(motion[ORIENTATION]))
    return pose, Twist(motion[POSITION], motion[VELOCITY], motion[ANGULAR_VELOCITY])


def _frame_in_world(frame: FrameName, orbit: Array) -> tuple[Pose, Twist]:
    still = np.zeros(3)
    if frame == "lvlh":
        return Pose(orientation=as_unit_quaternion(orbit[ORIENTATION])), Twist(still, still, orbit[ANGULAR_VELOCITY])
    if frame == "eci":
        return Pose(as_vector(-orbit[POSITION])), Twist(still, -orbit[VELOCITY], still)
    return IDENTITY, Twist(still, still, still)
