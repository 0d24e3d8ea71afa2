"""The examples of Rock's manual on models, links, joints and sensors, and Rock's own test models."""

import numpy as np
import pytest
import yaml
from scenes import load_quietly, sdf_joint, sdf_link, sdf_model, simulate, write_scenario

import onorbit
from onorbit import InputError, OnorbitWarning

WET_PAINT = {"name": "wet_paint", "xml": sdf_model('<link name="camera"/>')}
VEHICLE = {
    "name": "custom_vehicle",
    "xml": sdf_model(
        sdf_link("cog", mass=100),
        sdf_link("yoke", (1, 0, 0)),
        sdf_link("camera", (1, 0, 0.5)),
        sdf_joint("camera_pan_joint", "cog", "yoke"),
        sdf_joint("camera_tilt_joint", "yoke", "camera", axis=(0, 1, 0)),
    ),
}
ARM = sdf_model(
    sdf_link("base", mass=50, inner='<sensor name="imu" type="imu"/>'),
    sdf_link("tip", (1, 0, 0)),
    sdf_joint("shoulder", "base", "tip", xyz=(-1, 0, 0)),
).replace('"craft"', '"arm"')
ARM_PROFILE = {
    "model": "model://arm",
    "links": {"tip2base": {"from_frame": "arm::tip", "to_frame": "arm::base"}},
    "joints": {"joints": {"joint_names": ["arm::shoulder"], "timeout": "never"}},
}


def test_a_model_and_its_links_are_devices():
    sim = simulate(WET_PAINT | {"position": [1, 2, 3]}, profiles={"base": {"model": "model://wet_paint"}})
    base = sim.profile("base")
    assert list(base.devices) == list(sim.devices) == ["wet_paint", "wet_paint_camera_link"]
    assert base.wet_paint_camera_link_dev is sim.device("wet_paint_camera_link")
    assert base.wet_paint_dev.read().position == pytest.approx([1, 2, 3])
    assert "wet_paint_dev" in dir(base)
    with pytest.raises(AttributeError, match="Did you mean 'wet_paint_camera_link_dev'"):
        base.wet_paint_camera_dev  # noqa: B018


def test_names_without_the_prefix():
    base = simulate(WET_PAINT).add_profile("base", "wet_paint", prefix_device_with_name=False)
    assert list(base.devices) == ["wet_paint", "camera_link"]


def test_a_model_has_one_profile():
    sim = simulate(WET_PAINT, profiles={"base": {"model": "wet_paint"}})
    with pytest.raises(InputError, match=r"To share it.*sim.profile\('base'\).wet_paint_dev"):
        sim.add_profile("other", "model://wet_paint")
    assert list(sim.profiles) == ["base"]
    with pytest.raises(InputError, match=r"scenario.yaml:\d+: profiles.other.model: profile 'base' uses"):
        simulate(WET_PAINT, profiles={"base": {"model": "wet_paint"}, "other": {"model": "wet_paint"}})


def test_a_models_pose_is_its_canonical_links():
    links = sdf_link("first", (1, 0, 0)), sdf_link("second", (0, 2, 0)), sdf_joint("j", "first", "second")
    assert simulate(sdf_model(*links)).device("craft").read().position == pytest.approx([1, 0, 0])
    chosen = sdf_model(*links).replace('name="craft"', 'name="craft" canonical_link="second"')
    assert simulate(chosen).device("craft").read().position == pytest.approx([0, 2, 0])


def test_a_link_export():
    export = {"from_frame": "custom_vehicle::camera", "to_frame": "custom_vehicle::cog"}
    placed = VEHICLE | {"position": [5, 6, 7], "orientation": [0.6, 0, 0, 0.8]}
    sim = simulate(placed, profiles={"base": {"model": "model://custom_vehicle", "links": {"camera2cog": export}}})
    assert sim.profile("base").camera2cog_dev is sim.device("custom_vehicle_camera2cog")
    sample = sim.profile("base").camera2cog_dev.read()
    assert [*sample.position, *sample.orientation] == pytest.approx([1, 0, 0.5, 0, 0, 0, 1])


def test_a_pan_tilt_unit():
    names = ["custom_vehicle::camera_tilt_joint", "custom_vehicle::camera_pan_joint"]
    export = {"ignore_joint_names": True, "joint_names": names, "timeout": 10}
    sim = simulate(VEHICLE, profiles={"base": {"model": "model://custom_vehicle", "joints": {"camera_ptu": export}}})
    unit = sim.profile("base").camera_ptu_dev
    assert unit.command(position=[0.2, -0.4])
    sim.advance(9)
    assert unit.read().names == tuple(names)
    assert unit.read().position == pytest.approx([0.2, -0.4], abs=1e-3)
    assert sim.joint(names[0]).position == unit.read().position[0]
    with pytest.warns(OnorbitWarning, match="position and effort"):
        unit.command(position=[0, 0], effort=[1, 1])
    assert unit.state == "INVALID_JOINT_COMMAND"


def test_nested_models_are_flattened():
    arms = (f'<model name="{side}_arm"><link name="base"/></model>' for side in ("left", "right"))
    sim = simulate({"name": "base", "xml": sdf_model(*arms)})
    names = {"base", "base_left_arm", "base_right_arm", "base_left_arm_base_link", "base_right_arm_base_link"}
    assert set(sim.add_profile("base", "base").devices) == names
    assert [name for name in names if hasattr(sim.device(name), "set_pose")] == ["base"]


@pytest.mark.parametrize("kind", ["ray", "imu", "gps", "camera"])
def test_sensors_are_devices(kind):
    settings = {
        "ray": "<ray><scan><horizontal><samples>3</samples><min_angle>-1</min_angle><max_angle>1</max_angle>"
        "</horizontal></scan><range><min>0.1</min><max>9</max></range></ray>",
        "camera": "<camera><image><width>8</width><height>6</height></image></camera>",
    }
    sensor = f'<sensor name="camera" type="{kind}">{settings.get(kind, "")}</sensor>'
    model = {"name": "wet_paint", "xml": sdf_model(sdf_link("camera", inner=sensor))}
    sim = simulate(model, orbit={"semi_major_axis": 7000})
    assert sim.add_profile("base", "wet_paint").wet_paint_camera_sensor_dev is sim.device("wet_paint_camera_sensor")


def _include(name, y):
    include = f"<include><uri>model://arm</uri><name>{name}</name><pose>0 {y} 0 0 0 1</pose></include>"
    return include + sdf_joint(f"{name}_bolts", "bus", f"{name}::base", "fixed")


BUS = sdf_link("bus", mass=500)
SCENES = {
    "alone": ([{"name": "arm", "file": "arm"}], [None]),
    "renamed": ([{"name": "spare", "file": "arm"}], [None]),
    "submodel": ([sdf_model(BUS, _include("crane", 2))], [None]),
    "mounted": ([sdf_model(BUS), {"name": "crane", "file": "arm", "mount": "craft::bus"}], [None]),
    "twice": ([sdf_model(BUS, _include("left", 2), _include("right", -2))], ["craft::left", "craft::right"]),
}


def _write_arm(folder):
    (folder / "arm").mkdir()
    (folder / "arm/model.sdf").write_text(ARM)
    (folder / "arm_profile.yaml").write_text(yaml.safe_dump(ARM_PROFILE))


@pytest.mark.parametrize("scene", SCENES)
def test_one_profile_serves_an_arm_wherever_it_is(tmp_path, scene):
    _write_arm(tmp_path)
    models, instances = SCENES[scene]
    profiles = {f"p{n}": {"file": "arm_profile.yaml", "instance": one} for n, one in enumerate(instances)}
    first = load_quietly(write_scenario(tmp_path, *models, profiles=profiles, search_paths=["."]))
    (tmp_path / "run").mkdir()
    (tmp_path / "run/copy.yaml").write_text(yaml.safe_dump(first._scenario.resolved()))
    sim = load_quietly(tmp_path / "run/copy.yaml")
    angles = dict(zip(sim.profiles.values(), (0.5, -0.3), strict=False))
    for arm, angle in angles.items():
        assert isinstance(arm, onorbit.Profile)
        assert set(arm.devices) == {"arm", "arm_base_link", "arm_tip_link", "arm_imu_sensor", "tip2base", "joints"}
        assert hasattr(arm.arm_dev, "set_pose") == (scene in ("alone", "renamed"))
        assert arm.joints_dev.command(position=[angle], names=["arm::shoulder"])
    sim.advance(10)
    for arm, angle in angles.items():
        assert arm.tip2base_dev.read().position == pytest.approx([np.cos(angle), np.sin(angle), 0], abs=1e-3)
        assert arm.arm_dev.read().position == pytest.approx(sim.link(f"{arm.instance}::base").state("world").position)


def test_two_arms_must_be_told_apart(tmp_path):
    _write_arm(tmp_path)
    path = write_scenario(tmp_path, *SCENES["twice"][0], profiles={"arm": ARM_PROFILE}, search_paths=["."])
    with pytest.raises(InputError, match=r"2 times\. Say which with `instance`\. Known: craft::left, craft::right"):
        load_quietly(path)


def test_rocks_joint_export_world(shared):
    sim = simulate(world={"file": str(shared / "models/rock_joints_export/joints_export.world")})
    profile = sim.add_profile("base", "m")
    export = profile.export_joint("some", ["m::j_01", "m::child::j_00"], position_offsets=[1, -1])
    assert export.read().position == pytest.approx([1.25, -0.55])
    assert sim.add_profile("child", "child").export_joint("all", ["j_01", "j_00"]).read().position == pytest.approx(
        [0.65, 0.45]
    )
    with pytest.raises(InputError, match="no moving joint 'm::j_02'"):
        profile.export_joint("fixed", ["m::j_02"])


def test_rocks_submodel_world(shared):
    folder = shared / "models/rock_submodel"
    world = {"file": str(folder / "worlds/attached_model_with_submodel.world")}
    sim = simulate(world=world, search_paths=[str(folder / "models")], orbit={"semi_major_axis": 7000})
    simple = sim.add_profile("simple", "model://simple_model")
    assert simple.instance == "attachment::included_model::simple_model"
    assert simple.simple_model_g_sensor_dev is sim.device("attachment_included_model_simple_model_g_sensor")
    assert simple.export_link("child2other", "simple_model::child", "other_model::l").to_frame == "other_model::l"
    outer = sim.add_profile("outer", "model://model_with_submodel")
    assert outer.model_with_submodel_simple_model_root_link_dev is simple.simple_model_root_link_dev
