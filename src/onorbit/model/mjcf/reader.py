"""Reads a <mujoco> element into a `Model`, and into the `World` that it is where a scenario asks for one."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.context import ReadContext, Reading
from onorbit.model.description import SCOPE, Frame, Joint, Link, Model, World
from onorbit.model.inertia import checked_inertial, stated_tensor
from onorbit.model.mjcf.actuators import read_actuators
from onorbit.model.mjcf.compiled import Compiled, pose_of
from onorbit.model.mjcf.geoms import Geoms
from onorbit.model.mjcf.joints import Joints
from onorbit.model.mjcf.sensors import read_sensors
from onorbit.model.xml.tree import Element, location_of


def read_mjcf(root: Element, path: Path, context: ReadContext) -> Model:
    """The model's frame is the file's world. Its scenery, in which nothing can move, is only in its `world`."""
    reading = Reading(path, context)
    compiled = Compiled(root, reading)
    model, geoms, joints = compiled.model, Geoms(compiled), Joints(compiled)
    _warn_of_surroundings(compiled, root, reading)
    actuators, (apart, touching) = read_actuators(compiled, joints), geoms.filters()
    is_moving = np.isin(model.body_rootid, model.body_rootid[model.jnt_bodyid])
    scenery = set(np.flatnonzero(~is_moving).tolist())

    links, tree = list[Link](), list[Joint]()
    for body in range(0 if geoms.visuals[0] or geoms.collisions[0] else 1, model.nbody):
        chain, between = joints.chain(body) if body else ([_anchor(compiled)], [])
        links += [*between, replace(_link(compiled, geoms, body, context), self_collide=body in touching)]
        tree += chain
    if not links:
        mend = "Add a <body>. If this file is only included, give the one that includes it."
        raise InputError(f"model '{compiled.name}' has no bodies", location_of(root), mend)
    above = {str(joint.child): joint for joint in tree}
    sensors = read_sensors(compiled, above)
    children = {joint.name: link for link, joint in above.items()}
    whole = Model(
        compiled.name,
        tuple(links),
        (*above.values(), *joints.closures(scenery)),
        frames=tuple(_sites(compiled)),
        sensors=tuple(replace(one, link=children[one.joint]) if one.joint else one for one in sensors),
        actuators=actuators,
        exclusions=tuple((compiled.bodies[first], compiled.bodies[second]) for first, second in apart),
        where=location_of(root),
    )
    reading.publish_remarks()
    unmoving = {compiled.bodies[body] for body in scenery}
    kept = {link.name for link in links} - unmoving or unmoving - {"world"} or unmoving
    return replace(_part(whole, kept, compiled), world=_as_world(whole, compiled))


def _anchor(compiled: Compiled) -> Joint:
    return Joint(
        compiled.new_name("world_fixed"), "fixed", None, "world", where=compiled.where(compiled.spec.worldbody)
    )


def _link(compiled: Compiled, geoms: Geoms, body: int, context: ReadContext) -> Link:
    model, part, name = compiled.model, compiled.parts.bodies[body], compiled.bodies[body]
    compiled.warn_of(part, [("a body's gravcomp", part.gravcomp), ("a body's plugin", part.plugin.active)])
    principal, where = pose_of(model.body_ipos[body], model.body_iquat[body]), compiled.where(part)
    tensor = stated_tensor(model.body_inertia[body], (0, 0, 0), principal)
    mass = float(model.body_mass[body])
    inertial = checked_inertial(mass, principal.position, tensor, name, where, context.notes)
    visuals, collisions = tuple(geoms.visuals[body]), tuple(geoms.collisions[body])
    lacks_visual = body in geoms.lacking_visuals
    return Link(name, compiled.body_pose(body), inertial, visuals, collisions, where=where, lacks_visual=lacks_visual)


def _sites(compiled: Compiled) -> Iterator[Frame]:
    """MuJoCo names sites apart from bodies, but here a link would hide the frame of its name."""
    bodies, names = set(compiled.bodies), {site.name for site in compiled.spec.sites}
    for site in filter(lambda one: one.name, compiled.spec.sites):
        name, body, pose = site.name, compiled.model.site_bodyid[site.id], compiled.site_pose(site.id)
        if name in bodies and (name != compiled.bodies[body] or pose != IDENTITY):
            while name in bodies or name in names:
                name += "_site"
            names.add(name)
            compiled.warn(f"'{site.name}' names the body, so the frame of this site is '{name}'", site)
        yield Frame(name, compiled.bodies[body] if body else None, pose)


def _warn_of_surroundings(compiled: Compiled, root: Element, reading: Reading) -> None:
    options, stated = compiled.model.opt, root.findall("option")
    where = location_of(stated[-1] if stated else root)
    if options.gravity.any() and compiled.is_on("gravity"):
        # A file that is silent has MuJoCo's default, which says no more of a craft than a URDF does.
        is_stated = any("gravity" in option.attrib for option in stated)
        text = "the file's gravity is not used. `environment.uniform_gravity` gives weight in free space"
        reading.remark("warning" if is_stated else "ignored", text, where)
    if options.density or options.viscosity:
        reading.remark("warning", "the file's fluid is not used. `environment.medium` gives air or water", where)


def _part(whole: Model, names: Collection[str], compiled: Compiled) -> Model:
    """Return the model of only these links. Its canonical link is the root of the heaviest tree."""
    joints = tuple(joint for joint in whole.joints if joint.child in names)
    joint_names, actuators = {joint.name for joint in joints}, whole.actuators
    roots = [body for body in np.unique(compiled.model.body_rootid) if compiled.bodies[body] in names]
    return replace(
        whole,
        links=tuple(link for link in whole.links if link.name in names),
        joints=joints,
        canonical_link=compiled.bodies[max(roots, key=lambda body: compiled.model.body_subtreemass[body])],
        frames=tuple(frame for frame in whole.frames if frame.link in names),
        sensors=tuple(sensor for sensor in whole.sensors if sensor.link in names),
        actuators=replace(
            actuators,
            thrusters=tuple(rocket for rocket in actuators.thrusters if rocket.link in names),
            motors=tuple(motor for motor in actuators.motors if motor.joint in joint_names),
        ),
        exclusions=tuple(pair for pair in whole.exclusions if pair[0] in names),
    )


def _as_world(whole: Model, compiled: Compiled) -> World:
    """Each set of bodies that joints or equalities tie together is a model, with the name and frame of its root."""
    rows = {link.name: row for row, link in enumerate(whole.links)}
    children = {joint.name: joint.child for joint in whole.joints}
    ties = [(joint.parent, joint.child) for joint in whole.joints]
    ties += [(children[axis.mimic.joint], joint.child) for joint in whole.joints for axis in joint.axes if axis.mimic]
    ends = np.array([(rows[one], rows[other]) for one, other in ties if one and other], int).reshape(-1, 2)
    count, groups = connected_components(
        coo_array((np.ones(len(ends)), ends.T), (len(rows), len(rows))), directed=False
    )
    parts = [
        _part(whole, {whole.links[row].name for row in np.flatnonzero(groups == group)}, compiled)
        for group in range(count)
    ]
    names = ["scenery" if part.canonical_link == "world" else part.canonical_link for part in parts]
    owners = {link: names[groups[row]] for link, row in rows.items()}
    models = []
    for name, part in zip(names, parts, strict=True):
        exclusions = tuple(
            (own, other if owners[other] == name else f"{owners[other]}{SCOPE}{other}")
            for own, other in part.exclusions
        )
        models.append(
            _framed_at(replace(part, name=name, exclusions=exclusions), whole.links[rows[part.canonical_link]].pose)
        )
    return World(whole.name, tuple(models), where=whole.where)


def _framed_at(model: Model, pose: Pose) -> Model:
    back = pose.inverse()
    links = tuple(replace(link, pose=back @ link.pose) for link in model.links)
    joints = tuple(replace(joint, pose=back @ joint.pose) for joint in model.joints)
    return replace(model, links=links, joints=joints, pose=pose)
