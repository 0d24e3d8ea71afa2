import numpy as np
import pytest
from scenes import LOW_ORBIT, angle_between, link, robot, sdf_joint, sdf_link, sdf_model, simulate

from onorbit import InputError

TURN = np.array([0.2, -0.4, 0.4, 0.8])
PARTS = (sdf_link("tip", (1, 0, 0)), sdf_link("hub", (0, 0.5, 0), mass=10), sdf_joint("j", "hub", "tip"))
ARM = {"xml": sdf_model(*PARTS), "joint_positions": {"j": 0.4}}  # its canonical link is not the root of its tree
TIED_TWICE = sdf_model(*PARTS, sdf_joint("a", "world", "hub", "fixed"), sdf_joint("b", "world", "tip", "fixed"))
TIED_BY_HINGES = sdf_model(*PARTS, sdf_joint("a", "world", "hub"), sdf_joint("b", "world", "tip", xyz=(1, 1, 0)))


def flat(sample):
    return np.hstack([sample.position, sample.velocity, sample.angular_velocity])


@pytest.mark.parametrize("frame", ["world", "lvlh", "eci"])
def test_a_free_model_is_moved_rigidly_with_all_that_it_carries(frame):
    moving = ARM | {"velocity": [0.1, 0.2, 0.3], "angular_velocity": [0.3, 0, -0.1], "joint_velocities": {"j": 0.5}}
    moving["xml"] = sdf_model(*PARTS, sdf_link("loose", (0, 0, 3)))
    sim = simulate(moving, ARM | {"mount": "craft::hub"}, ARM | {"position": [9, 9, 9]}, orbit=LOW_ORBIT)
    sim.advance(1)
    profile = sim.add_profile("base", "craft")
    carried = [
        profile.export_link(f"seen{n}", name, "tip", relative_velocity=True)
        for n, name in enumerate(["hub", "loose", "craft1::tip"])
    ]
    before = [flat(device.read()) for device in (*carried, sim.device("craft2"))]
    old = sim.link("craft::tip").state(frame)
    place = old.position + np.array([30, -20, 10])
    profile.craft_dev.set_pose(place, TURN, frame=frame)
    new = sim.link("craft::tip").state(frame)
    assert flat(new) == pytest.approx([*place, *old.velocity, *old.angular_velocity], abs=1e-8, rel=0)
    assert angle_between(new.orientation, TURN) < 1e-12
    profile.craft_dev.set_pose(velocity=old.velocity + 1, angular_velocity=[0, 0, 2], frame=frame)
    assert flat(sim.link("craft::tip").state(frame)) == pytest.approx([*place, *old.velocity + 1, 0, 0, 2], abs=1e-8)
    for device, was in zip((*carried, sim.device("craft2")), before, strict=True):
        assert flat(device.read()) == pytest.approx(was, abs=1e-12)


@pytest.mark.parametrize("root", ["free", "fixed", "lvlh"])
def test_a_placed_model_goes_on_as_one_that_started_there(root):
    hub_first = ARM | {"xml": sdf_model(sdf_link("hub", mass=10), PARTS[0], PARTS[2]), "root": root}
    hub_first["joint_velocities"] = {"j": 0.5}
    placed = simulate(hub_first, orbit=LOW_ORBIT)
    placed.device("craft").set_pose([100, 20, -30], TURN, frame="lvlh")
    started = simulate(hub_first | {"position": [100, 20, -30], "orientation": TURN}, orbit=LOW_ORBIT)
    for sim in (placed, started):
        sim.advance(20)
    assert flat(placed.link("craft::tip").state()) == pytest.approx(flat(started.link("craft::tip").state()), abs=1e-8)


@pytest.mark.parametrize(
    "model",
    [
        ARM | {"root": "lvlh"},
        {"xml": TIED_TWICE},
        {"xml": TIED_TWICE, "root": "lvlh"},
        {"xml": TIED_BY_HINGES},
        {"xml": sdf_model("<static>true</static>", *PARTS)},
    ],
)
def test_a_tied_model_stays_where_it_is_put(model):
    sim = simulate(model, orbit=LOW_ORBIT, environment={"gravity": "none"})
    frame = "lvlh" if "root" in model else "world"
    sim.advance(5)
    hub = sim.add_profile("base", "craft").export_link("hub2tip", "hub", "tip")
    before = hub.read().position
    sim.device("craft").set_pose([1, 2, 3], TURN, frame=frame)
    sim.advance(1)
    assert sim.link("craft::tip").state(frame).position == pytest.approx([1, 2, 3], abs=1e-5)
    assert angle_between(sim.link("craft::tip").state(frame).orientation, TURN) < 1e-5
    assert hub.read().position == pytest.approx(before, abs=1e-5)
    with pytest.raises(InputError, match="does not fly free"):
        sim.device("craft").set_pose(velocity=[1, 0, 0])


def test_a_fixed_model_is_touched_at_its_new_place():
    wall = {"xml": robot(link("wall", shape='<box size="0.2 2 2"/>')), "root": "fixed", "position": [0, 50, 0]}
    sim = simulate(wall, {"xml": robot(link("ball", shape='<sphere radius="0.1"/>')), "velocity": [0.5, 0, 0]})
    sim.advance(0.1)
    sim.device("craft").set_pose([1, 0, 0])
    sim.advance(4)
    assert sim.device("craft1").read().position[0] < 0.81


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"position": [1, 2]}, "the position of 'craft' cannot be"),
        ({"orientation": [0, 0, 0, 0]}, "is not a rotation"),
        ({"velocity": [1e9, 0, 0]}, "faster than"),
        ({"frame": "lvhl"}, "Did you mean 'lvlh'"),
    ],
)
def test_a_bad_pose_moves_nothing(keys, message):
    device = simulate(ARM).device("craft")
    before = flat(device.read())
    with pytest.raises(InputError, match=message):
        device.set_pose(**{"position": [5, 5, 5]} | keys)
    assert flat(device.read()).tolist() == before.tolist()


def test_only_a_latched_target_is_taken_along():
    body = robot(link("body"))
    sim = simulate({"xml": body, "grippers": {"hand": {"frame": "body"}}}, {"xml": body, "position": [5, 0, 0]})
    sim.device("craft").set_pose([5, 0, 0])
    sim.device("craft_hand")._arm("craft1::body")
    sim.advance(0.1)
    sim.device("craft").set_pose([0, 7, 0], TURN)
    assert sim.device("craft1").read().position == pytest.approx([0, 7, 0])
