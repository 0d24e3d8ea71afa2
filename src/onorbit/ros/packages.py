"""Writes our message definitions as ROS packages, for clients that lack them."""

import re
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.ros.messages import DEFINITIONS_FOLDER
from onorbit.ros.ros1 import ROS1_PACKAGES

_ROS1_BUILT_IN = {"builtin_interfaces/Time": "time", "builtin_interfaces/Duration": "duration"}
_MANIFEST = """\
<?xml version="1.0"?>
<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Those messages of {name} that onorbit uses</description>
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
add_message_files(DIRECTORY msg)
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
    sources = sorted({file.parent for file in DEFINITIONS_FOLDER.glob("*/*.msg")})
    packages = {folder / source.name: source for source in sources if source.name not in others}
    for package in packages:
        if package.exists():
            raise InputError("exists, and is never overwritten", Location(package), "Choose an empty folder.")
    try:
        for package, source in packages.items():
            (package / "msg").mkdir(parents=True)
            for name, text in _files(package.name, source, ros1).items():
                (package / name).write_text(text, encoding="utf-8")
    except OSError as problem:
        raise InputError(f"cannot be written: {problem.strerror}", Location(folder), "Choose another folder.") from None
    return list(packages)


def _files(name: str, source: Path, ros1: bool) -> dict[str, str]:
    messages = {f"msg/{file.name}": file.read_text(encoding="utf-8") for file in sorted(source.glob("*.msg"))}
    if ros1:
        pattern = re.compile(f"^({'|'.join(_ROS1_BUILT_IN)})", re.MULTILINE)
        messages = {file: pattern.sub(lambda found: _ROS1_BUILT_IN[found[0]], text) for file, text in messages.items()}
    needs = sorted({"std_msgs", *re.findall(r"^(\w+)/", "\n".join(messages.values()), re.MULTILINE)} - {name})
    dependencies = "".join(f"  <depend>{each}</depend>\n" for each in needs)
    build = (_ROS1_CMAKE if ros1 else _ROS2_CMAKE).format(needs=" ".join(needs), files=" ".join(messages))
    return messages | {
        "package.xml": _MANIFEST.format(
            name=name, dependencies=dependencies, build=_ROS1_MANIFEST if ros1 else _ROS2_MANIFEST
        ),
        "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\nproject({name})\n{build}",
    }
