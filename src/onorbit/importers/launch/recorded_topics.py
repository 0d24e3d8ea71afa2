"""The topics that a launch file's rosbag would record."""

import re

from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.words import split_options

_ROSBAG_OPTIONS = "-o -O -x -b -l -L --output-prefix --output-name --exclude --buffsize --chunksize --limit --node"
_ROSBAG_VALUE_COUNTS = dict.fromkeys(f"{_ROSBAG_OPTIONS} --duration --size --max-splits --min-space".split(), 1)


def write_recorded_topics(node: Node, draft: Draft) -> None:
    options, names = split_options(node.words, _ROSBAG_VALUE_COUNTS, node.where)
    for name in names[names[:1] == ["record"] :]:  # a common slip, by which rosbag would wait for a topic /record
        if {"-e", "--regex"} & {option for option, _ in options}:
            name = re.sub(r"\(\.[*+]\)|\.[*+]", "*", name.removeprefix("^").removesuffix("$"))
        draft.append(("recording", "also"), node.full_name(name), node.where)
