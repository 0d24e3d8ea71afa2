"""The link or joint that a sensor or actuator is on."""

from collections.abc import Sequence
from typing import TypeVar

from onorbit.base.errors import InputError, list_choices
from onorbit.model.description import Joint, Link
from onorbit.model.stonefish.node import Node

Host = TypeVar("Host", Link, Joint)


def host_of(device: Node, tag: str, candidates: Sequence[Host]) -> Host:
    reference, known = device.child(tag), {candidate.name: candidate for candidate in candidates}
    if (name := reference.name) not in known:
        cause = f"{device.tag} '{device.name}' is on '{name}', which is no {tag}"
        raise InputError(cause, reference.where, list_choices(name, known))
    return known[name]
