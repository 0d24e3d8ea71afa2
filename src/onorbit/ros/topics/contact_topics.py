"""The topic of a scene's hardest contacts."""

from collections.abc import Iterable, Mapping

from numpy.typing import ArrayLike

from onorbit.parts.kind import DeviceContext
from onorbit.parts.loads.hardest_contacts import CONTACT_SIZE, MAX_CONTACTS, Contacts, hardest_contacts
from onorbit.parts.topics import Topic

NAME = "/contacts"


def topics(context: DeviceContext) -> Iterable[Topic]:
    if source := hardest_contacts(context):
        kind, zeros = "std_msgs/msg/Float64MultiArray", {"data": [0.0] * MAX_CONTACTS * CONTACT_SIZE}
        yield Topic(NAME, kind, "hardest_contacts", _fields, zeros, source=source)


def _fields(batch: Contacts) -> Mapping[str, ArrayLike]:
    return {"data": batch.rows}
