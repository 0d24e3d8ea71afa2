"""Models with Gazebo's plugins."""

from scenes import link, robot

from onorbit.ros.table import topic_table


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def plugin(kind, inner="", name="p", **values):
    """`kind` is gazebo_ros's name for it, or else a whole file name."""
    file = kind if "-" in kind or "." in kind else f"libgazebo_ros_{kind}.so"
    return f'<plugin name="{name}" filename="{file}">{inner}{tags(**values)}</plugin>'


def ros2(namespace, *rules):
    return f"<ros>{tags(namespace=namespace)}{''.join(tags(remapping=rule) for rule in rules)}</ros>"


def sensing(kind, inner):
    return robot(link("base"), f'<gazebo reference="base"><sensor name="s" type="{kind}">{inner}</sensor></gazebo>')


def types(sim):
    return {name: topic.type.rpartition("/")[2] for name, topic in topic_table(sim).items()}


def warnings_of(sim):
    return "\n".join(note.text for note in sim.notes if note.is_warning)
