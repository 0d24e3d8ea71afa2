import math

import pytest

from onorbit.model.description import Axis, Mimic

LINKS = f'<link name="a"/><link name="b"><pose>0 0 1 {math.pi / 2} 0 0</pose></link>'


def joint(kind, body="", name="j", parent="a", child="b"):
    return f'<joint name="{name}" type="{kind}"><parent>{parent}</parent><child>{child}</child>{body}</joint>'


@pytest.mark.parametrize(
    ("version", "flag", "in_model_frame"),
    [("1.4", "", True), ("1.4", "0", False), ("1.5", "", False), ("1.6", "true", True), ("1.7", "true", False)],
)
def test_the_frame_of_an_axis_depends_on_the_version(sdf, version, flag, in_model_frame):
    stated = f"<use_parent_model_frame>{flag}</use_parent_model_frame>" if flag else ""
    [found] = sdf.model(LINKS + joint("revolute", f"<axis><xyz>0 0 2</xyz>{stated}</axis>"), version).joints
    assert found.axes[0].direction == pytest.approx((0, 1, 0) if in_model_frame else (0, 0, 1))
    assert ("use_parent_model_frame" in sdf.noted("warning")) == (version == "1.7")


def test_an_included_file_keeps_its_own_version(sdf):
    sdf.write_sdf(
        "old.sdf", f'<model name="old">{LINKS}{joint("revolute", "<axis><xyz>0 0 1</xyz></axis>")}</model>', "1.4"
    )
    [found] = sdf.model("<include><uri>old.sdf</uri><pose>0 0 0 1 2 3</pose></include>").joints
    assert found.axes[0].direction == pytest.approx((0, 1, 0))


@pytest.mark.parametrize(
    "limit",
    [
        "",
        "<lower>-1e16</lower><upper>1e+16</upper><effort>-1</effort><velocity>-1</velocity>",
        "<lower>-inf</lower><upper>1.79769e+308</upper><effort>inf</effort>",
        "<lower>1</lower><upper>-1</upper><effort>0</effort>",
    ],
)
def test_every_spelling_of_no_limit(sdf, limit):
    assert sdf.model(LINKS + joint("revolute", f"<axis><limit>{limit}</limit></axis>")).joints[0].axes == (Axis(),)


@pytest.mark.parametrize(
    ("body", "pitch"),
    [
        ("<thread_pitch>4</thread_pitch>", -0.25),
        ("<screw_thread_pitch>3</screw_thread_pitch><thread_pitch>4</thread_pitch>", 3 / math.tau),
        ("", 1 / math.tau),
    ],
)
def test_screw_pitch_is_right_handed_metres_per_radian(sdf, body, pitch):
    assert sdf.model(LINKS + joint("screw", body)).joints[0].pitch == pytest.approx(pitch)


def test_springs_second_axes_and_mimics(sdf):
    spring = "<dynamics><spring_stiffness>5</spring_stiffness><spring_reference>-0.2</spring_reference></dynamics>"
    leader = joint("revolute2", f"<axis>{spring}</axis><axis2><xyz>1 0 0</xyz></axis2>")
    law = "<multiplier>2</multiplier><offset>1</offset><reference>3</reference>"
    follower = joint("prismatic", f'<axis><mimic joint="j" axis="axis2">{law}</mimic></axis>', "k", child="c")
    first, second = sdf.model(f'<model name="n">{LINKS}<link name="c"/>{leader}{follower}</model>').joints
    assert (first.kind, first.axes) == ("universal", (Axis(stiffness=5, rest_position=-0.2), Axis((1, 0, 0))))
    assert second.axes[0].mimic == Mimic("n::j", 2, -5, 1)


def test_a_ball_keeps_only_its_losses(sdf):
    axis = "<axis><dynamics><damping>2</damping></dynamics><limit><upper>1</upper></limit></axis>"
    assert sdf.model(LINKS + joint("ball", axis)).joints[0].axes == (Axis(damping=2),)
    assert "ball" in sdf.noted("warning")


@pytest.mark.parametrize(("axis", "reverse", "multiplier"), [("1", False, -3), ("-1", False, 3), ("1", True, 3)])
def test_a_gearbox_becomes_a_mimic(sdf, axis, reverse, multiplier):
    ends = {"parent": "b", "child": "base"} if reverse else {"parent": "base"}
    hinges = joint("revolute", "", "ja", "base", "a") + joint(
        "revolute", f"<axis><xyz>0 0 {axis}</xyz></axis>", "jb", **ends
    )
    gear = joint("gearbox", "<gearbox_ratio>3</gearbox_ratio><gearbox_reference_body>base</gearbox_reference_body>")
    _, geared = sdf.model(f'<link name="base"/><link name="a"/><link name="b"/>{hinges}{gear}').joints
    assert geared.axes[0].mimic == Mimic("ja", multiplier)


def test_a_joint_whose_child_is_the_world_is_posed_in_the_world(sdf):
    body = f"<pose>5 0 0 0 0 0</pose>{LINKS}" + joint("revolute", "<pose>7 0 0 0 0 0</pose>", child="world")
    [found] = sdf.model(body, "1.6").joints
    assert (found.parent, found.child, found.pose.position) == ("a", None, (2, 0, 0))


def test_old_files_may_name_a_joint_like_its_link(sdf):
    [found] = sdf.model(LINKS + joint("fixed", name="b", parent="m::a"), "1.5").joints
    assert (found.name, found.parent, found.child) == ("b", "a", "b")
    assert not sdf.noted("warning")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (joint("revolute", child="bb"), "Did you mean 'b'"),
        (joint("revolut"), "Did you mean 'revolute'"),
        (joint("fixed", child="a"), "to itself"),
        (joint("fixed", child="j"), "cycle"),
        (joint("fixed", child=""), "has no <child>"),
        (joint("fixed") * 2, "two joints are named 'j'"),
        (joint("revolute", "<axis><xyz>0 0 0</xyz></axis>"), "<xyz> is zero"),
        (joint("revolute", '<axis><xyz expressed_in="c">1 0 0</xyz></axis>'), "expressed_in is 'c'"),
        (joint("revolute", '<axis><mimic joint="k"/></axis>'), "mimic"),
        (joint("revolute", "<axis><limit><lower>nan</lower></limit></axis>"), "NaN"),
        (joint("screw", "<thread_pitch>0</thread_pitch>"), "is zero"),
    ],
)
def test_bad_joints(sdf, body, message):
    assert message in sdf.refusal(LINKS + body)
