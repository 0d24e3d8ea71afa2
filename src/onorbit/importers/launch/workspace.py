"""Finds the packages that a launch file names, with no ROS installed."""

import os
import re
from contextlib import suppress
from pathlib import Path

from onorbit.base.errors import Location
from onorbit.model.packages import package_name
from onorbit.model.resources import BUILT_IN_PACKAGES, MissingResource, Resources

# Only their scripts and their stock launch files are asked for, and those have stand-ins.
_NEVER_SOUGHT = ("gazebo_ros", "xacro", "rviz")
_UNFOUND = re.compile(r"\$\(find (\S+?)\)")


class Workspace:
    """`packages` and `search_paths` become the scenario's, so that its models find what the launch file did."""

    def __init__(self, launch_file: Path, packages: dict[str, Path], search_paths: list[Path]) -> None:
        self._folder = launch_file.parent
        self.packages, self.search_paths = dict(packages), list(search_paths)
        for start in dict.fromkeys((self._folder, launch_file.resolve().parent)):  # it may be a link into a package
            own = next((folder for folder in (start, *start.parents) if os.path.isfile(folder / "package.xml")), None)
            if own:
                self.packages.setdefault(package_name(own) or own.name, own)
                sources = [folder for folder in own.parents if folder.name == "src"]
                self.search_paths += dict.fromkeys([own.parent, *sources[:1]])
                break
        # Models are only looked into here. The scenario that comes of it decides whether a mesh may be missing.
        self.resources = Resources(self.packages, self.search_paths, allow_missing_meshes=True)

    def find(self, package: str) -> str:
        """A package that is not there is left as it was written. That matters only if one of its files is needed."""
        if package not in self.packages and package not in _NEVER_SOUGHT:
            with suppress(MissingResource):
                folder = self.resources.locate(f"package://{package}", self._folder, Location())
                if not folder.is_relative_to(BUILT_IN_PACKAGES):
                    self.packages[package] = Path(os.path.abspath(folder))
        return str(self.packages.get(package, f"$(find {package})"))

    def locate(self, name: str, where: Location) -> Path:
        """Return a file that must exist. A relative name starts from the file that holds it."""
        try:
            return Path(os.path.abspath(self.resources.locate(name, Path(where.file or "").parent, where)))
        except MissingResource:
            if (package := missing_package(name)) is None:
                raise
        mend = f"Put it beside this package, or give its folder: --set packages.{package}=/path/to/{package}."
        raise MissingResource(f"cannot find the package '{package}'", where, mend)


def missing_package(path: str) -> str | None:
    return found[1] if (found := _UNFOUND.search(path)) else None
