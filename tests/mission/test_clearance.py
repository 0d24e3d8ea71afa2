import numpy as np
import pytest
import trimesh
from scenes import joint, link, robot, sdf_link, simulate

import onorbit

SPHERE, CUBE = '<sphere radius="0.5"/>', '<box size="1 1 1"/>'
DRUM = '<cylinder radius="0.5" length="2"/>'
EIGHTH_TURN = [0, 0, np.sin(np.pi / 8), np.cos(np.pi / 8)]
CLEARANCE = {"name": "it", "measure": "clearance", "of": "craft", "to": "craft1"}
FLOOR = "<collision name='c'><geometry><plane><normal>0 0 1</normal><size>1 1</size></plane></geometry></collision>"


def solid(shape):
    return robot(link("base", shape=shape))


def at_start(*models, **keys):
    sim = simulate(*models, requirements=[CLEARANCE | keys.pop("condition", {})], **keys)
    sim.mission._requirements[0].enter(None)
    return sim.mission.verdicts[0]


@pytest.mark.parametrize("gap", [-0.05, 1e-5, 0.3, 40, 2e4])
@pytest.mark.parametrize(
    ("first", "second", "is_turned", "reach"),
    [
        (SPHERE, SPHERE, False, 1),
        (CUBE, SPHERE, False, 1),
        (CUBE, CUBE, False, 1),
        (CUBE, CUBE, True, 0.5 + 0.5**0.5),
        (DRUM, DRUM, False, 1),
        (DRUM, CUBE, True, 0.5 + 0.5**0.5),
        (CUBE, "mesh", True, 0.5 + 0.5**0.5),
        ("mesh", "mesh", False, 1),
    ],
)
def test_it_is_the_signed_gap_between_two_shapes(first, second, is_turned, reach, gap, tmp_path):
    trimesh.creation.box([1, 1, 1]).export(tmp_path / "cube.stl")
    first, second = (f'<mesh filename="{tmp_path}/cube.stl"/>' if one == "mesh" else one for one in (first, second))
    other = {"xml": solid(second), "position": [reach + gap, 0, 0]} | (
        {"orientation": EIGHTH_TURN} if is_turned else {}
    )
    found = at_start(solid(first), other)
    assert found.value == pytest.approx(gap, abs=2e-6)
    assert found.status == ("passed" if gap > 0 else "failed")


@pytest.mark.parametrize("height", [0.4, 3, 1e4])
@pytest.mark.parametrize(("shape", "below"), [(SPHERE, 0.5), (CUBE, 0.5), (DRUM, 1)])
def test_a_plane_is_endless(shape, below, height):
    floor = f'<sdf version="1.11"><model name="m"><static>1</static>{sdf_link("floor", inner=FLOOR)}</model></sdf>'
    found = at_start({"xml": solid(shape), "position": [70, 0, height]}, floor)
    assert found.value == pytest.approx(height - below, abs=1e-9)


def test_the_nearest_of_many_shapes_counts_whichever_bounding_sphere_is_nearest():
    random = np.random.default_rng(3)
    centers, sizes = random.uniform(-4, 4, (30, 3)), random.uniform(0.05, 3, (30, 3))
    boxes = [
        link(f"l{at}", shape=f'<box size="{x} {y} {z}"/>', shape_at=centers[at]) for at, (x, y, z) in enumerate(sizes)
    ]
    cluster = robot(*boxes, *(joint(f"j{at}", "l0", f"l{at}", "fixed") for at in range(1, 30)))
    for point in random.normal(size=(6, 3)):
        point *= 8 / np.linalg.norm(point)
        expected = np.linalg.norm(np.maximum(np.abs(point - centers) - sizes / 2, 0), axis=1).min() - 0.5
        assert at_start(cluster, {"xml": solid(SPHERE), "position": point}).value == pytest.approx(expected, abs=1e-9)


def test_it_sees_a_sweeping_array_that_keep_out_misses():
    wing = link("wing", shape='<box size="4 0.02 1"/>', shape_at=(3, 0, 0))
    client = robot(link("bus", 100, [50] * 3, shape=CUBE), wing, joint("root", "bus", "wing", "fixed"))
    requirements = [
        CLEARANCE | {"above": 1},
        CLEARANCE | {"name": "bus", "of": "craft::bus", "above": 1},
        {"name": "zone", "measure": "keep_out", "of": "craft1", "to": "craft", "radii": 3},
    ]
    visitor = {"xml": solid(SPHERE), "position": [0, 6, 0]}
    sim = simulate({"xml": client, "angular_velocity": [0, 0, 0.1]}, visitor, requirements=requirements)
    sim.advance(25)
    array, bus, zone = sim.mission.verdicts
    assert (array.status, bus.status, zone.status) == ("failed", "passed", "passed")
    assert (array.value, array.time) == pytest.approx((6 - 0.5 - np.hypot(5, 0.01), np.pi / 2 / 0.1), abs=0.03)
    assert array.value == pytest.approx(6 - 0.5 - np.hypot(5, 0.01), abs=1e-5)


@pytest.mark.parametrize(
    ("other", "keys", "cause"),
    [
        (solid(SPHERE), {"environment": {"contacts": False}}, r"of: 'craft' has no shapes .* contacts are off"),
        (solid(None), {}, r"to: 'craft1' has no shapes .* no <collision>"),
        (solid(SPHERE), {"condition": {"to": None}}, r"to: is missing"),
        (solid(SPHERE), {"condition": {"to": "craft::base"}}, r"to: has the same links"),
        (solid(SPHERE), {"condition": {"to": "lvlh"}}, r"to: there is no model or link 'lvlh'"),
        (solid(SPHERE), {"condition": {"along": [1, 0, 0]}}, r"along: needs a vector"),
    ],
)
def test_what_cannot_be_measured_is_refused(other, keys, cause):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+.*{cause}"):
        at_start(solid(SPHERE), {"xml": other, "position": [3, 0, 0]}, **keys)
