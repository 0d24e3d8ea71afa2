"""Which SDF elements are read, which are not modelled, and which are unknown and so probably misspelt."""

from onorbit.base.notes import NoteKind
from onorbit.model.context import Reading
from onorbit.model.description import Settings
from onorbit.model.xml.spelling import lookalike
from onorbit.model.xml.values import are_zeros

_AXIS = "xyz dynamics limit use_parent_model_frame initial_position mimic"

# For a tag, or for `parent/tag`: the children that are read or mean nothing here | those that are not modelled.
_CHILDREN = {
    "sdf": "world model | actor light",
    "world": "model include joint frame plugin physics gravity wind magnetic_field state population"
    " | actor atmosphere audio gui light road scene spherical_coordinates",
    "world/physics": "max_step_size gravity magnetic_field real_time_factor real_time_update_rate"
    " | max_contacts ode bullet simbody dart",
    "world/wind": "linear_velocity",
    "population": "model pose box cylinder model_count distribution frame",
    "distribution": "type rows cols step",
    "include": "uri name static pose placement_frame plugin | model_state",
    "model": "link joint frame model include plugin pose static self_collide allow_auto_disable"
    " | gripper enable_wind model_state",
    "frame": "pose",
    "link": "pose inertial collision visual sensor self_collide gravity must_be_base_link | kinematic velocity_decay"
    " enable_wind frame light battery projector particle_emitter audio_sink audio_source",
    "inertial": "mass pose inertia density | auto_inertia_params fluid_added_mass frame",
    "inertia": "ixx ixy ixz iyy iyz izz",
    "collision": "pose geometry surface density max_contacts | laser_retro auto_inertia_params frame",
    "surface": "friction contact bounce | soft_contact",
    "bounce": "threshold restitution_coefficient",
    "surface/friction": "ode bullet torsional",
    "torsional": "| coefficient use_patch_radius patch_radius surface_radius ode",  # it acts only with a radius
    "friction/ode": "mu mu2 | fdir1 slip1 slip2",
    "friction/bullet": "friction friction2 | fdir1 rolling_friction",
    "surface/contact": "collide_without_contact collide_without_contact_bitmask collide_bitmask ode bullet"
    " | category_bitmask poissons_ratio elastic_modulus",
    "contact/ode": "kp kd | soft_cfm soft_erp max_vel min_depth",
    "contact/bullet": "kp kd | soft_cfm soft_erp split_impulse split_impulse_penetration_threshold",
    "visual": "pose geometry material transparency plugin cast_shadows meta visibility_flags | laser_retro frame",
    "material": "ambient diffuse script pbr specular emissive lighting shader shininess render_order double_sided",
    "geometry": "box sphere cylinder capsule ellipsoid cone plane mesh polyline empty heightmap image",
    "box": "size",
    "sphere": "radius",
    "cylinder": "radius length",
    "capsule": "radius length",
    "cone": "radius length",
    "ellipsoid": "radii",
    "plane": "normal size",
    "polyline": "point height",
    "mesh": "uri scale submesh | convex_decomposition",
    "submesh": "name center",
    "joint": "parent child pose axis axis2 sensor thread_pitch screw_thread_pitch gearbox_ratio"
    " gearbox_reference_body | physics frame",
    "axis": _AXIS,
    "axis2": _AXIS,
    "dynamics": "damping friction spring_reference spring_stiffness",
    "limit": "lower upper effort velocity | stiffness dissipation",
    "mimic": "multiplier offset reference",
    "robot/gazebo": "link joint frame model include plugin pose static self_collide allow_auto_disable"
    " | gripper enable_wind",
    "gazebo/collision": "surface max_contacts | pose geometry laser_retro",
    "gazebo/visual": "material transparency plugin cast_shadows meta visibility_flags | pose geometry laser_retro",
    "reference/gazebo": "sensor plugin collision visual material mu1 mu2 selfCollide self_collide gravity"
    " turnGravityOff springStiffness springReference provideFeedback preserveFixedJoint disableFixedJointLumping"
    " implicitSpringDamper cfmDamping maxContacts canonicalBody must_be_base_link kp kd | fdir1 maxVel minDepth"
    " dampingFactor laserRetro stopCfm stopErp fudgeFactor kinematic velocity_decay static physics enable_wind"
    " light battery projector particle_emitter",
}
_ATTRIBUTES = {
    "sdf": "version",
    "gazebo": "reference",
    "physics": "type default",
    "model": "canonical_link placement_frame",
    "include": "merge",
    "pose": "relative_to frame degrees rotation_format",
    "frame": "attached_to",
    "inertial": "auto",
    "mesh": "optimization",
    "joint": "type",
    "xyz": "expressed_in",
    "mimic": "joint axis",
}
_ANYWHERE = ("name", "element_id", "action")
# Kept whole, left out whole, or remarked on where they are read.
_UNCHECKED = frozenset({"sensor", "plugin", "state", "script", "pbr", "shader", "meta", "heightmap", "image"})
_REPEATABLE = frozenset(
    {"world", "model", "include", "link", "joint", "frame", "plugin", "sensor", "collision", "visual"}
    | {"physics", "population", "state", "polyline", "point"}
)
# These change the motion in Gazebo, so leaving them out deserves a warning.
_CONSEQUENTIAL = frozenset(
    {"kinematic", "velocity_decay", "fluid_added_mass", "gripper", "actor", "model_state", "dampingFactor"}
    | {"enable_wind", "static", "soft_contact", "slip1", "slip2", "rolling_friction", "patch_radius", "surface_radius"}
)


def remark_on_unread(element: Settings, reading: Reading, parent_tag: str = "") -> None:
    """Remark on everything in `element` that the reader will pass over."""
    if element.tag in _UNCHECKED:
        return
    _check_attributes(element, reading)
    listing = _CHILDREN.get(f"{parent_tag}/{element.tag}") or _CHILDREN.get(element.tag, "")
    # Gazebo's examples keep instructions as text in <sdf>.
    if listing and element.tag != "sdf" and any(map(str.isalnum, element.text)):
        reading.remark("warning", f"text directly inside <{element.tag}> is not read", element.where)
    read, _, unmodelled = (words.split() for words in listing.partition("|"))
    seen = set()
    for child in element.children:
        place = f"<{child.tag}> in <{element.tag}>"
        if child.tag in read:
            if child.tag in seen and child.tag not in _REPEATABLE:
                reading.remark("warning", f"{place} is repeated, and only the first counts", child.where)
            seen.add(child.tag)
            remark_on_unread(child, reading, element.tag)
        elif child.tag in unmodelled:
            if not _is_switched_off(child):
                kind: NoteKind = "warning" if child.tag in _CONSEQUENTIAL else "ignored"
                reading.remark(kind, f"{place} is not modelled", child.where)
        elif ":" in child.tag:
            if child.tag != "experimental:params":
                reading.remark("ignored", f"the custom element {place} is not read", child.where)
        elif not _is_switched_off(child) or _guess(child.tag, read):
            reading.remark("warning", f"unknown element {place} is not read{_guess(child.tag, read)}", child.where)
        else:
            reading.remark("ignored", f"unknown element {place} is not read", child.where)


def _is_switched_off(element: Settings) -> bool:
    """Whether an element holds only zeros and `false`, like the defaults that Gazebo writes into saved files."""
    return are_zeros(element.text) and not element.attributes and all(map(_is_switched_off, element.children))


def _check_attributes(element: Settings, reading: Reading) -> None:
    known = _ATTRIBUTES.get(element.tag, "").split()
    for name in element.attributes:
        if name not in (*known, *_ANYWHERE) and ":" not in name:
            problem = f"unknown attribute '{name}' of <{element.tag}> is not read{_guess(name, known)}"
            reading.remark("warning", problem, element.where)


def _guess(wrong: str, known: list[str]) -> str:
    meant = lookalike(wrong, known)
    return f"; did you mean '{meant}'?" if meant else ""
