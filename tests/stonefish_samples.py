"""Small Stonefish files, written on the fly."""

from onorbit.base.notes import Notes
from onorbit.model.files import read_description
from onorbit.model.resources import Resources

MATERIALS = """<materials>
<material name="Foam" density="100" restitution="0.1"/><material name="Steel" density="8000" restitution="0.5"/>
</materials>"""
OCEAN = '<environment><ned latitude="0" longitude="0"/><ocean><water density="1025"/></ocean></environment>'


def frame(tag, xyz="0 0 0", rpy="0 0 0"):
    return f'<{tag} xyz="{xyz}" rpy="{rpy}"/>'


def solid(tag="dynamic", name="it", kind="box", size='xyz="1 2 3"', inner="", keys="", material="Foam"):
    dimensions = f"<dimensions {size}/>" if size else ""
    return f'<{tag} name="{name}" type="{kind}" {keys}>{dimensions}<material name="{material}"/>{inner}</{tag}>\n'


def mesh(file, inner=""):
    return f'<physical><mesh filename="{file}"/>{inner}</physical>'


def robot(*parts, name="bot", keys='fixed="false"'):
    return f'<robot name="{name}" {keys}>\n{solid("base_link", "base")}{"".join(parts)}</robot>'


def joint(name, parent, child, kind="revolute", inner='<axis xyz="0 0 1"/>'):
    return f'<joint name="{name}" type="{kind}"><parent name="{parent}"/><child name="{child}"/>{inner}</joint>\n'


def thruster(inner, kind="thruster", name="t"):
    blades = '<propeller diameter="0.2" right="true"/>'
    return f'<actuator name="{name}" type="{kind}"><link name="base"/>{blades}{inner}</actuator>'


def sensor(kind, inner="", host='<link name="base"/>', publisher=""):
    topic = f'<ros_publisher topic="/{kind}" {publisher}/>'
    return f'<sensor name="{kind}" type="{kind}" rate="100">{host}{inner}{topic}</sensor>'


def ocean(*inner):
    return OCEAN.replace("</ocean>", f"{''.join(inner)}</ocean>")


def current(xyz, inner=""):
    return f'<current type="uniform"><velocity xyz="{xyz}"/>{inner}</current>'


def warnings_of(sim):
    return "\n".join(note.text for note in sim.notes if note.is_warning)


def scenario(*parts):
    return "<scenario>\n" + "\n".join(parts) + "\n</scenario>"


def write(folder, *parts, name="scene.scn"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(scenario(*parts))
    return folder / name


def read(folder, *parts, args=None, **resources):
    """Return the world, and the text of its notes."""
    notes = Notes()
    world = read_description(write(folder, MATERIALS, *parts), Resources(**resources), notes, args)
    return world, "\n".join(f"{note.kind}: {note}" for note in notes)
