"""Small URDF files for the tests of the model readers."""

from onorbit.base.notes import Notes
from onorbit.model.files import read_description
from onorbit.model.resources import Resources

INERTIAL = '<inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
TWO_LINKS = '<link name="a"/><link name="b"/>'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def robot(body):
    """The body starts on line 2."""
    return f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">\n{body}\n</robot>\n'


def joint(inside="", kind="revolute", name="j", parent="a", child="b"):
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>'


def read(path, args=None, **resources):
    """Return the description and its notes."""
    notes = Notes()
    return read_description(path, Resources(**resources), notes, args), list(notes)


def read_body(folder, body, args=None, **resources):
    return read(write(folder / "r.urdf", robot(body)), args, **resources)
