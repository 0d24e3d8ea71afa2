import pytest

from onorbit.base.errors import InputError
from onorbit.model.description import Submodel
from onorbit.model.shapes import Box, Sphere

PART = """<model name="part"><pose>1 0 0 0 0 0</pose><link name="a">
    <inertial><mass>3</mass></inertial>
    <visual name="v"><geometry><box/></geometry></visual>
    <sensor name="eye" type="camera"><pose>0 0 2 0 0 0</pose></sensor>
</link></model>"""
INCLUDE_PART = "<include><uri>model://part</uri>{}</include>"


@pytest.fixture(autouse=True)
def part(sdf):
    return sdf.write_sdf("part/model.sdf", PART)


def edited(sdf, edits):
    sdf.write_sdf("outer.sdf", f'<model name="outer">{INCLUDE_PART.format("")}</model>')
    return sdf.model(f"<include><uri>outer.sdf</uri><experimental:params>{edits}</experimental:params></include>")


def test_nesting_stays_known(sdf, part):
    model = sdf.model(
        INCLUDE_PART.format('<name>left</name><plugin name="p" filename="libp.so"/>') + '<link name="b"/>'
    )
    assert model.canonical_link == "b"
    assert model.submodels == (Submodel("left", model.links[0].pose, "left::a", part),)
    assert model.links[0].pose.position == (1, 0, 0)
    assert [(one.name, one.link, one.pose.position) for one in model.sensors] == [("left::eye", "left::a", (0, 0, 2))]
    assert [(one.name, one.scope, one.role) for one in model.plugins] == [("p", "left", None)]
    assert "'libp.so' is not run" in sdf.noted("warning")


def test_flat_names_imply_nested_models(sdf):
    model = sdf.model('<link name="arm::hand::palm"/><link name="arm::base"/>', "1.6")
    assert {one.name for one in model.submodels} == {"arm", "arm::hand"}


def test_a_nested_static_model_is_fixed_to_the_world(sdf):
    hinge = '<joint name="{}" type="revolute"><parent>s::a</parent><child>{}</child></joint>'
    still = '<model name="s"><static>true</static><link name="a"/><link name="b"/></model>'
    model = sdf.model(f'{still}<link name="c"/>{hinge.format("inner", "s::b")}{hinge.format("outer", "c")}')
    assert not model.static
    ends = {(joint.kind, joint.parent, joint.child) for joint in model.joints}
    assert ends == {("revolute", "s::a", "c"), ("fixed", None, "s::a"), ("fixed", None, "s::b")}


def test_model_config_gives_the_newest_readable_version(sdf):
    entries = "".join(f'<sdf version="{version}">v{version}.sdf</sdf>' for version in ("1.9", "1.10", "2.0", "1.4"))
    sdf.write("part/model.config", f"<model>{entries}</model>")
    sdf.write_sdf("part/v1.10.sdf", '<model name="newest"><link name="a"/></model>')
    assert sdf.model(INCLUDE_PART.format("")).links[0].name == "newest::a"


def test_a_malformed_config_falls_back_on_model_sdf(sdf):
    sdf.write("part/model.config", "<model><author>A <a@example.org></author></model>")
    assert sdf.model(INCLUDE_PART.format("")).links[0].name == "part::a"
    assert "model.sdf is read instead" in sdf.noted("warning")


def test_params_edit_through_nested_includes(sdf):
    model = edited(
        sdf,
        """<link element_id="part::a" action="modify"><inertial><mass>7</mass></inertial></link>
        <sensor element_id="part::a::eye" action="remove"/>
        <visual element_id="part::a::v"><geometry action="replace"><sphere/></geometry></visual>
        <visual element_id="part::a" name="w" action="add"><geometry><box/></geometry></visual>
        <link element_id="" name="extra" action="add"/>""",
    )
    link, extra = model.links
    assert (link.inertial.mass, extra.name, model.sensors) == (7, "outer::extra", ())
    assert [visual.shape for visual in link.visuals] == [Sphere(1), Box((1, 1, 1))]


def test_params_leave_other_copies_alone(sdf):
    edit = '<link element_id="a" action="remove"><visual name="v"/></link>'
    bare = INCLUDE_PART.format(f"<name>bare</name><experimental:params>{edit}</experimental:params>")
    assert [len(link.visuals) for link in sdf.model(bare + INCLUDE_PART.format("")).links] == [0, 1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ('<link element_id="part::b" action="remove"/>', "has no <link> 'part::b'"),
        ('<link element_id="part::a" action="delete"/>', "unknown action"),
        ('<link element_id="part" name="a" action="add"/>', "already has"),
        ('<link element_id="part::a"><pose/></link>', "no action"),
        ('<link action="remove"/>', "no element_id"),
    ],
)
def test_bad_params(sdf, edit, message):
    with pytest.raises(InputError, match=message):
        edited(sdf, edit)


def test_a_urdf_is_included_with_its_names_scoped(sdf):
    joint = '<joint name="{}" type="continuous"><parent link="{}"/><child link="{}"/><origin xyz="0 1 0"/>{}</joint>'
    joints = joint.format("j", "world", "a", "") + joint.format("k", "a", "b", '<mimic joint="j"/>')
    sdf.write("arm.urdf", f'<robot name="arm"><link name="world"/><link name="a"/><link name="b"/>{joints}</robot>')
    model = sdf.model("<include><uri>arm.urdf</uri><pose>5 0 0 0 0 0</pose></include>")
    assert [(one.parent, one.child) for one in model.joints] == [(None, "arm::a"), ("arm::a", "arm::b")]
    assert model.joints[1].pose.position == model.links[1].pose.position == (5, 2, 0)
    assert model.joints[1].axes[0].mimic.joint == "arm::j"


def test_bad_includes(sdf):
    sdf.write_sdf("loop.sdf", '<model name="loop"><include><uri>main.sdf</uri></include></model>')
    sdf.write_sdf("world.sdf", '<world name="w"/>')
    assert "cycle" in sdf.refusal("<include><uri>loop.sdf</uri></include>")
    assert "holds a world" in sdf.refusal("<include><uri>world.sdf</uri></include>")
    assert "looked for" in sdf.refusal("<include><uri>model://absent</uri></include>")
    assert "two models are named 'part'" in sdf.refusal(INCLUDE_PART.format("") * 2)
    assert "needs a <pose>" in sdf.refusal(INCLUDE_PART.format("<placement_frame>a</placement_frame>"))


def nested_files(sdf, depth, copies):
    sdf.write_sdf("0.sdf", '<model name="n"><link name="a"/></model>')
    for level in range(depth):
        includes = "".join(f"<include><uri>{level}.sdf</uri><name>n{copy}</name></include>" for copy in range(copies))
        sdf.write_sdf(f"{level + 1}.sdf", f'<model name="n">{includes}</model>')
    return f"<include><uri>{depth}.sdf</uri></include>"


def test_limits_of_depth_and_size(sdf):
    assert sdf.model(nested_files(sdf, 48, 1)).links[0].name.count("::") == 49
    assert "limit of 50 levels" in sdf.refusal(nested_files(sdf, 49, 1))
    assert "limit of 100,000" in sdf.refusal(nested_files(sdf, 12, 10))
