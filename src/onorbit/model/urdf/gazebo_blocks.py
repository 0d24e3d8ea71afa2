"""The <gazebo> blocks of a URDF, which hold SDF or Gazebo's shorthand for it."""

from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import list_choices
from onorbit.model.context import ReadContext, Reading
from onorbit.model.description import Joint, Link, Model, Settings
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.documents import IncludedModel
from onorbit.model.sdf.includes import Includes
from onorbit.model.sdf.materials import read_material
from onorbit.model.sdf.reader import read_lone_model
from onorbit.model.sdf.surfaces import friction_of, makes_contact, stated_material, surface_friction
from onorbit.model.sdf.vocabulary import remark_on_unread
from onorbit.model.xml.tree import Element

# Blocks state no version. This one takes both the old <use_parent_model_frame> and the new attributes.
_VERSION = (1, 6)


def apply_gazebo_blocks(model: Model, robot_element: Element, context: ReadContext) -> Model:
    blocks = [_normalised(xml.settings_of(child)) for child in robot_element.iterfind("gazebo")]
    reading = Reading(Path(model.where.file or ""), context)
    links, joints = {link.name: link for link in model.links}, {joint.name: joint for joint in model.joints}
    additions: list[Settings] = []
    attachments: dict[tuple[str, str], tuple[Settings, ...]] = {}
    for block in blocks:
        name = block.attributes.get("reference", "")
        if not name:
            remark_on_unread(block, reading, "robot")
            additions += block.children
            continue
        kind = "link" if name in links else "joint"
        if name in links:
            links[name] = _edited_link(links[name], block, reading)
        if name in joints:
            joints[name] = _edited_joint(joints[name], block)
        if name in links or name in joints:
            remark_on_unread(block, reading, "reference")
            attachments[kind, name] = attachments.get((kind, name), ()) + tuple(xml.find_all(block, "sensor"))
            # Among a model's children these are only searched for plugins.
            additions += [child for child in block.children if child.tag in ("sensor", "visual", "plugin")]
        elif name != "world":
            problem = f"<gazebo> refers to '{name}', which is no link or joint, and is not read."
            reading.remark("warning", f"{problem} {list_choices(name, [*links, *joints])}", block.where)
    model = replace(model, links=tuple(links.values()), joints=tuple(joints.values()))
    # Of repeated settings the last block wins, whereas SDF takes the first.
    settings = {child.tag: child for child in additions if child.tag in ("static", "self_collide", "pose")}
    children = (*settings.values(), *additions)
    element = IncludedModel(
        "model", "", {"name": model.name}, children, model.where, _VERSION, urdf=model, attachments=attachments
    )
    model = read_lone_model(element, _VERSION, Includes(reading, read_urdf=None), reading)
    reading.publish_remarks()
    return model


def _normalised(block: Settings) -> Settings:
    """Spell out two shorthands: <mu1 value="1"/> for <mu1>1</mu1>, and a <material> that is only a script's name."""
    children = []
    for child in block.children:
        if "value" in child.attributes:
            child = replace(child, text=child.attributes["value"], attributes={})
        if child.tag == "material" and child.text:
            script = Settings("script", children=(Settings("name", child.text),), where=child.where)
            child = Settings("material", children=(script, *child.children), where=child.where)
        children.append(child)
    return replace(block, children=tuple(children))


def _edited_link(link: Link, block: Settings, reading: Reading) -> Link:
    collisions, visuals = link.collisions, link.visuals
    for edit in xml.find_all(block, "collision"):
        kept = collisions if makes_contact(edit, reading) else ()
        collisions = tuple(replace(one, friction=surface_friction(edit, one.friction, reading)) for one in kept)
    collisions = tuple(
        replace(one, friction=friction_of(block, "mu1", "mu2", one.friction, reading)) for one in collisions
    )
    if stated := [one for edit in (*xml.find_all(block, "collision"), block) for one in stated_material(edit)]:
        collisions = tuple(replace(one, stated=(*one.stated, *stated)) for one in collisions)
    for edit in (block, *xml.find_all(block, "visual")):
        visuals = tuple(replace(one, material=read_material(edit, reading, one.material)) for one in visuals)
    if xml.flag(block, "turnGravityOff") or not xml.flag(block, "gravity", default=True):
        link = replace(link, is_weightless=True)
        reading.remark("ignored", "gravity is off in a link, but orbital gravity acts on all", block.where)
    self_collide = xml.flag(block, "selfCollide", xml.flag(block, "self_collide", link.self_collide))
    return replace(link, collisions=collisions, visuals=visuals, self_collide=self_collide)


def _edited_joint(joint: Joint, block: Settings) -> Joint:
    if joint.kind not in ("revolute", "prismatic"):
        return joint
    [axis] = joint.axes
    stiffness = xml.size(block, "springStiffness", axis.stiffness)
    rest_position = xml.number(block, "springReference", axis.rest_position)
    return replace(joint, axes=(replace(axis, stiffness=stiffness, rest_position=rest_position),))
