"""Writes our definitions as ROS packages, for clients that lack them."""

import re
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.ros.definitions import ROS1, ROS1_PACKAGES, definitions, ros2_distribution

_ROS1_BUILT_IN = {"builtin_interfaces/Time": "time", "builtin_interfaces/Duration": "duration"}
_ROS1_LISTINGS = {"msg": "add_message_files", "srv": "add_service_files", "action": "add_action_files"}
_MANIFEST = """\
<?xml version="1.0"?>
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Those interfaces of {name} that onorbit uses</description>
  <maintainer email="nobody@example.com">onorbit</maintainer>
  <license>MIT</license>
{dependencies}{build}</package>
"""
_ROS1_MANIFEST = """\
  <buildtool_depend>catkin</buildtool_depend>
  <build_depend>message_generation</build_depend>
  <exec_depend>message_runtime</exec_depend>
"""
_ROS2_MANIFEST = """\
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
"""
_ROS1_CMAKE = """\
find_package(catkin REQUIRED COMPONENTS message_generation {needs})
{listings}
generate_messages(DEPENDENCIES {needs})
catkin_package(CATKIN_DEPENDS message_runtime {needs})
"""
_ROS2_CMAKE = """\
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces(${{PROJECT_NAME}} {files} DEPENDENCIES {needs})
ament_package()
"""


def write_packages(folder: Path, ros1: bool) -> list[Path]:
    """Return the packages' folders. One that exists is refused, since it may be the real package."""
    others = ROS1_PACKAGES.keys() if ros1 else ROS1_PACKAGES.values()
    packages: dict[Path, dict[str, str]] = {}
    for file, text in definitions(ROS1 if ros1 else ros2_distribution()).items():
        if file.parent.name not in others:
            packages.setdefault(folder / file.parent.name, {})[f"{file.suffix[1:]}/{file.name}"] = text
    for package in packages:
        if package.exists():
            raise InputError("exists, and is never overwritten", Location(package), "Choose an empty folder.")
    try:
        for package, interfaces in packages.items():
            for name, text in _files(package.name, interfaces, ros1).items():
                (package / name).parent.mkdir(parents=True, exist_ok=True)
                (package / name).write_text(text, encoding="utf-8")
    except OSError as problem:
        raise InputError(f"cannot be written: {problem.strerror}", Location(folder), "Choose another folder.") from None
    return list(packages)


def _files(name: str, messages: dict[str, str], ros1: bool) -> dict[str, str]:
    kinds = {file.partition("/")[0] for file in messages}
    listings = "\n".join(f"{call}(DIRECTORY {kind})" for kind, call in _ROS1_LISTINGS.items() if kind in kinds)
    if ros1:
        pattern = re.compile(f"^({'|'.join(_ROS1_BUILT_IN)})", re.MULTILINE)
        messages = {file: pattern.sub(lambda found: _ROS1_BUILT_IN[found[0]], text) for file, text in messages.items()}
    needs = sorted({"std_msgs", *re.findall(r"^(\w+)/", "\n".join(messages.values()), re.MULTILINE)} - {name})
    if "action" in kinds:
        needs.append("actionlib_msgs" if ros1 else "action_msgs")
    dependencies = "".join(f"  <depend>{each}</depend>\n" for each in needs)
    build = (_ROS1_CMAKE if ros1 else _ROS2_CMAKE).format(
        needs=" ".join(needs), files=" ".join(messages), listings=listings
    )
    return messages | {
        "package.xml": _MANIFEST.format(
            name=name, dependencies=dependencies, build=_ROS1_MANIFEST if ros1 else _ROS2_MANIFEST
        ),
        "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\nproject({name})\n{build}",
    }
