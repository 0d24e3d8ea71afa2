"""Calls a service as ROS 2 on Cyclone DDS does, with types that the wheel itself serialises."""

import json
import time
from dataclasses import dataclass

from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import IdlStruct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from onorbit.live.transports.dds_settings import CYCLONE_ON_LOOPBACK


@dataclass
class Request(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Request_"):
    client: types.uint64
    call: types.int64
    structure_needs_at_least_one_member: types.uint8


@dataclass
class Response(IdlStruct, typename="std_srvs::srv::dds_::Trigger_Response_"):
    client: types.uint64
    call: types.int64
    success: bool
    message: str


domain, qos = Domain(0, CYCLONE_ON_LOOPBACK), Qos(Policy.Reliability.Reliable(0))
participant = DomainParticipant(0)
writer = DataWriter(participant, Topic(participant, "rq/onorbit/pauseRequest", Request), qos)
reader = DataReader(participant, Topic(participant, "rr/onorbit/pauseReply", Response), qos)
for _ in range(2000):
    writer.write(Request(2**63 + 5, 42, 0))
    time.sleep(0.1)
    if replies := reader.take():
        print("RESULT", json.dumps([replies[0].client, replies[0].call, replies[0].success, replies[0].message]))
        break
