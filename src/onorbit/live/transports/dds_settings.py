"""Which DDS domain to join, and the settings that keep each DDS library on the loopback interface."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onorbit.base.errors import InputError, Location

_LAST_DOMAIN = 232  # beyond it, the ports that DDS derives pass 65535
_FIRST_PORT, _PORTS_PER_DOMAIN = 7400, 250
_PARTICIPANTS = 32  # how many on this host are greeted by unicast, as ROS 2 does
_GREETING_PERIOD = 250  # ms: a node that searches by multicast finds us only by a greeting, and `ros2` looks for 500 ms

CYCLONE_ON_LOOPBACK = f"""\
<CycloneDDS><Domain Id="any">
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <SPDPInterval>{_GREETING_PERIOD} ms</SPDPInterval>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>{_PARTICIPANTS}</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1" PruneDelay="inf"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""

# A reader that has missed a first message asks for it after 70 ms by default, and a one-shot publisher stays for 100.
# One that joins a busy topic can miss the word of where it starts, and then holds all back until the next heartbeat.
# By default that comes after 3 s, when a short goal has ended with no feedback. None is sent once all is acknowledged.
_FAST_DDS_PROFILES = f"""\
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>{_PARTICIPANTS}</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="onorbit" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>loopback</transport_id><transport_id>memory</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>{_GREETING_PERIOD}000000</nanosec></leaseAnnouncement>
        </discovery_config>
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <data_reader profile_name="onorbit" is_default_profile="true">
    <times><{{delay}}><sec>0</sec><nanosec>1000000</nanosec></{{delay}}></times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_reader>
  <data_writer profile_name="onorbit" is_default_profile="true">
    <times><{{heartbeat}}><sec>0</sec><nanosec>50000000</nanosec></{{heartbeat}}></times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_writer>
</profiles>"""
FAST_DDS_ON_LOOPBACK = {  # by its version, the variable that names the file, and the file
    2: (
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        _FAST_DDS_PROFILES.format(delay="initialAcknackDelay", heartbeat="heartbeatPeriod"),
    ),
    3: (
        "FASTDDS_DEFAULT_PROFILES_FILE",
        _FAST_DDS_PROFILES.format(delay="initial_acknack_delay", heartbeat="heartbeat_period"),
    ),
}


def domain_id() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 9 and int(text) <= _LAST_DOMAIN):
        mend = f"Set it to a whole number from 0 to {_LAST_DOMAIN}, or unset it."
        raise InputError(f"{text!r} is not a domain", Location(key="ROS_DOMAIN_ID"), mend)
    return int(text)


@contextmanager
def tied_to_loopback(domain: int) -> Iterator[None]:
    """Cyclone listens on every interface, whichever it uses. On Linux, tie the sockets that it opens here to `lo`."""
    before = _open_sockets()
    yield
    for number, _ in _open_sockets() - before:
        # Made from the number, a socket would take on Python's default timeout and stop blocking for its owner.
        with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as view:
            os.dup2(number, view.fileno(), inheritable=False)
            address, first = view.getsockname(), _FIRST_PORT + _PORTS_PER_DOMAIN * domain
            if address[:1] == ("0.0.0.0",) and 0 <= address[1] - first < _PORTS_PER_DOMAIN:
                view.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


def _open_sockets() -> set[tuple[int, str]]:
    found = set()
    for link in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            found.add((int(link.name), os.readlink(link)))
    return {(number, target) for number, target in found if target.startswith("socket:")}


def ros_is_kept_local() -> bool:
    """Whether the user's environment keeps ROS 2 on this host, whatever we were allowed."""
    search = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper()
    return os.environ.get("ROS_LOCALHOST_ONLY") == "1" or search in ("LOCALHOST", "OFF")
