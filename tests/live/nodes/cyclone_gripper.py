"""Sends an action's goal as ROS 2 on Cyclone DDS does, with types that the wheel itself serialises."""

import json
import time

from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from onorbit.live.transports.dds_settings import CYCLONE_ON_LOOPBACK

domain, qos = Domain(0, CYCLONE_ON_LOOPBACK), Qos(Policy.Reliability.Reliable(0))
participant, ACTION = DomainParticipant(0), "control_msgs::action::dds_::GripperCommand"


def struct(name, **fields):
    return make_idl_struct(name.rpartition(":")[2], name, fields, dataclassify=True)


def call(service, request, response, *values):
    """Once, as soon as the client has found the server."""
    head, name = {"client": types.uint64, "call": types.int64}, service.title().replace("_", "")
    request = struct(f"{ACTION}_{name}_Request_", **head, **request)
    response, service = struct(f"{ACTION}_{name}_Response_", **head, **response), f"/hand/gripper_cmd/_action/{service}"
    writer = DataWriter(participant, Topic(participant, f"rq{service}Request", request), qos)
    reader = DataReader(participant, Topic(participant, f"rr{service}Reply", response), qos)
    deadline = time.monotonic() + 200
    while not (writer.get_matched_subscriptions() and reader.get_matched_publications()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    writer.write(request(7, 1, *values))
    return reader.take_one(timeout=200 * 10**9)


Uuid = struct("unique_identifier_msgs::msg::dds_::UUID_", uuid=types.array[types.uint8, 16])
Time = struct("builtin_interfaces::msg::dds_::Time_", sec=types.int32, nanosec=types.uint32)
Command = struct("control_msgs::msg::dds_::GripperCommand_", position=types.float64, max_effort=types.float64)
Goal = struct(f"{ACTION}_Goal_", command=Command)
Result = struct(f"{ACTION}_Result_", position=types.float64, effort=types.float64, stalled=bool, reached_goal=bool)
goal_id = Uuid(bytes(range(200, 216)))
answer = call(
    "send_goal", {"goal_id": Uuid, "goal": Goal}, {"accepted": bool, "stamp": Time}, goal_id, Goal(Command(0.05, 0))
)
ended = call("get_result", {"goal_id": Uuid}, {"status": types.int8, "result": Result}, goal_id)
print("RESULT", json.dumps([answer.accepted, ended.status, ended.result.reached_goal, ended.result.position]))
