"""Finds the library that reaches ROS, or says how to install one."""

import importlib
import sys
from importlib.util import find_spec

from rosbags.typesys.store import Typestore

from onorbit.base.errors import InputError, list_choices
from onorbit.base.extras import how_to_install
from onorbit.live.transports.rclpy_types import installed_definition
from onorbit.live.transports.transport import Transport
from onorbit.ros.definitions import ROS1, ros2_distribution
from onorbit.ros.wire_types import wire_types

TRANSPORTS = ("ros2", "ros1", "rclpy", "cyclonedds")
_DEBIAN_PACKAGES = "/usr/lib/python3/dist-packages"  # which a virtual environment does not see
_MENDS = {
    "rclpy": "Source the setup.bash of a ROS 2 built for this Python, or leave out --transport.",
    "cyclonedds": "Source the setup.bash of a ROS 2 built for this Python, or do without ROS. "
    + how_to_install("ros2"),
    "rospy": "Source ROS 1's setup.bash, or run `apt install python3-rospy python3-std-srvs`. Unless that ROS is for"
    " this version of Python, also run `pip install rospkg netifaces defusedxml`.",
}


def choose_library(transport: str) -> str:
    """Return the name of the library to use, once it is known to import."""
    if transport not in TRANSPORTS:
        raise InputError(f"'{transport}' is not a transport", mend=list_choices(transport, TRANSPORTS))
    if transport == "ros1" and find_spec("rospy") is None and _DEBIAN_PACKAGES not in sys.path:
        sys.path.append(_DEBIAN_PACKAGES)
    libraries = {"ros2": ("rclpy", "cyclonedds"), "ros1": ("rospy",)}.get(transport, (transport,))
    failures = []
    for library in libraries:
        try:
            importlib.import_module(f"onorbit.live.transports.{library}_transport")
        except ImportError as problem:
            failures.append(f"{library} cannot be imported ({problem})")
        else:
            return library
    raise InputError(", and ".join(failures), mend=_MENDS[libraries[-1]])


def types_for(library: str) -> Typestore:
    if library == "rclpy":
        return wire_types(ros2_distribution(), installed_definition)
    return wire_types(ROS1 if library == "rospy" else ros2_distribution())


def connect(library: str, store: Typestore, network: bool, node: str) -> Transport:
    if library == "rclpy":
        from onorbit.live.transports.rclpy_transport import RclpyTransport

        return RclpyTransport(store, network, node)
    if library == "cyclonedds":
        from onorbit.live.transports.cyclonedds_transport import CycloneTransport

        return CycloneTransport(store, network, node)
    from onorbit.live.transports.rospy_transport import RospyTransport

    return RospyTransport(store, network)
