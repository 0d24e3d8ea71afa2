"""Finds what a file names. Stonefish takes such paths from a data folder that is given on its command line."""

from dataclasses import dataclass
from pathlib import Path

from onorbit.base.pose import as_vector
from onorbit.model.context import ReadContext
from onorbit.model.meshes.reader import read_mesh
from onorbit.model.packages import existing
from onorbit.model.shapes import Mesh
from onorbit.model.stonefish.node import Node

_LEVELS_UP = 2  # the data folder is often the one above the scenarios, or beside that


@dataclass(frozen=True)
class DataFiles:
    context: ReadContext
    top_folder: Path  # of the file that includes all others

    def locate(self, node: Node, attribute: str) -> Path:
        name = node.text(attribute)
        return self.context.resources.locate(name, self._folder_with(name, node), node.where)

    def mesh(self, node: Node, *, is_needed: bool) -> Mesh | None:
        """Read a <mesh>. One that is not needed may be missing, with a warning."""
        name, scale = node.text("filename"), as_vector([node.number("scale", 1.0)] * 3)
        return read_mesh(
            name, scale, [self._folder_with(name, node)], node.where, self.context, for_collision=is_needed
        )

    def _folder_with(self, name: str, node: Node) -> Path:
        folders = list(self.context.resources.search_paths)
        for start in (node.folder.absolute(), self.top_folder.absolute()):
            for above in (start, *start.parents[:_LEVELS_UP]):
                folders += (above, above / "data", above / "Data")
        relative = Path(name.replace("\\", "/"))
        with_file = (folder for folder in folders if existing(folder / relative))
        # A file that is missing is reported where its own folder is.
        with_folder = (folder for folder in folders if relative.parent.parts and existing(folder / relative.parent))
        return next(with_file, None) or next(with_folder, node.folder)
