"""Which DDS domain to join, and the settings that keep each DDS library on the loopback interface."""

import os

from onorbit.base.errors import InputError, Location

_LAST_DOMAIN = 232  # beyond it, the ports that DDS derives pass 65535
_PARTICIPANTS = 32  # how many on this host are greeted by unicast, as ROS 2 does

CYCLONE_ON_LOOPBACK = f"""\
<CycloneDDS><Domain Id="any">
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>{_PARTICIPANTS}</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1" PruneDelay="inf"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""

FAST_DDS_ON_LOOPBACK = f"""\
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
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
      </builtin>
    </rtps>
  </participant>
</profiles>"""


def domain_id() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 9 and int(text) <= _LAST_DOMAIN):
        mend = f"Set it to a whole number from 0 to {_LAST_DOMAIN}, or unset it."
        raise InputError(f"{text!r} is not a domain", Location(key="ROS_DOMAIN_ID"), mend)
    return int(text)


def ros_is_kept_local() -> bool:
    """Whether the user's environment keeps ROS 2 on this host, whatever we were allowed."""
    search = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper()
    return os.environ.get("ROS_LOCALHOST_ONLY") == "1" or search in ("LOCALHOST", "OFF")
