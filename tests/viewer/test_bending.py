"""Magnified bending, in poses and in pictures."""

import numpy as np
import pytest
from flexible_scenes import bending_craft, kicked
from PIL import Image
from scenes import load_quietly, simulate
from viewer_scenes import Watched, red_height, swinging

import onorbit
from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.viewer.bending import SLICES
from onorbit.viewer.film import Shot, film
from onorbit.viewer.gltf import glb_of
from onorbit.viewer.recorded import read_run
from onorbit.viewer.timeline import pose_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("flexible")
    return onorbit.run(kicked(place, duration=1), place / "run", report=False).folder


def seen_from(timeline, time, factor, frame, name):
    timeline.magnification = factor
    links = dict(zip((each.name for each in timeline.scene.facts.links), timeline.at(time).links, strict=True))
    return np.array((pose_of(links[f"craft::{frame}"]).inverse() @ pose_of(links[f"craft::{name}"])).position)


def test_what_a_link_carries_moves_so_many_times_as_far(folder):
    timeline, recording = read_run(folder)
    deflection = recording["/craft_boom_flexure/deflection"]["data"][-1]
    assert np.linalg.norm(deflection) > 1e-4
    assert seen_from(timeline, 1, 20, "boom", "load") - (5, 0, 0) == pytest.approx(20 * deflection, rel=0.01, abs=3e-4)
    true, magnified = (seen_from(timeline, 1, factor, "wing", "camera") - (6, 0.8, 0) for factor in (1, 20))
    assert abs(true[2]) > 1e-3
    assert magnified == pytest.approx(20 * true)
    assert seen_from(timeline, 1, 20, "bus", "boom") == pytest.approx([1, 0, 0.3])


@pytest.mark.parametrize(("name", "first", "point"), [("wing", 0, 6.5), ("fin", SLICES, 3.5)])
def test_slices_pass_through_the_reported_point(folder, name, first, point):
    timeline, recording = read_run(folder)
    timeline.magnification, row = 10, [each.name for each in timeline.scene.facts.links].index(f"craft::{name}")
    moment, number = timeline.at(1), first + round((point - 0.5) / 6 * SLICES) - 1
    [box] = timeline.bending.slices[number]
    end = pose_of(moment.links[row]).inverse() @ pose_of(moment.slices[number]) @ box.pose
    deflection = recording[f"/craft_{name}_flexure/deflection"]["data"][-1]
    assert abs(deflection[2]) > 1e-3
    assert end.transform((3 / SLICES, 0, 0)) == pytest.approx(10 * deflection + (point, 0, 0), abs=1e-4)


def test_a_spin_between_samples_is_not_taken_for_bending():
    live = Watched(simulate(bending_craft() | {"angular_velocity": [0, 0, 0.5]}))
    live.step_once()
    ends = [seen_from(live.timeline, time, 100, "wing", "mast") for time in (0, 0.1)]
    assert seen_from(live.timeline, 0.05, 100, "wing", "mast") == pytest.approx(np.mean(ends, axis=0), abs=0.005)


def test_a_live_run_bends_as_its_replay_does(folder, tmp_path):
    live, (timeline, _) = Watched(load_quietly(kicked(tmp_path))), read_run(folder)
    for _ in range(5):
        live.step_once()
    live.timeline.magnification = timeline.magnification = 50
    assert live.timeline.at(0.5).slices == pytest.approx(timeline.at(0.5).slices)


def test_a_mounted_model_goes_along(tmp_path):
    rider = {"xml": bending_craft()["xml"], "mount": "craft::load"}
    facts = Watched(simulate(bending_craft(), rider)).timeline.scene.facts
    hinge = next(each for each in facts.flexures if facts.links[each.near].name == "craft::boom")
    assert {"craft::load", "craft1::bus", "craft1::camera"} <= {facts.links[row].name for row in hinge.carried}


def test_every_section_and_slice_is_a_gltf(folder):
    timeline, _ = read_run(folder)
    shapes = [each for each in (*timeline.bending.whole, *timeline.bending.slices) if each]
    assert len(shapes) == 3 + 8 + 2 * SLICES
    assert all(glb_of(each, Notes()).startswith(b"glTF") for each in shapes)


def test_a_picture_shows_it(folder, tmp_path):
    heights = []
    for factor in (1, 1000):
        film(folder, tmp_path / "a.png", Shot((320, 240), 0.5, azimuth=1.2, elevation=0, magnification=factor))
        heights.append(red_height(np.asarray(Image.open(tmp_path / "a.png"))))
    assert heights[1] < heights[0] - 0.05


def test_a_senseless_magnification_is_refused(folder, tmp_path):
    for factor in (0, -3, np.nan, np.inf):
        with pytest.raises(InputError, match="is not a magnification"):
            film(folder, tmp_path / "a.png", Shot(magnification=factor))
    rigid = onorbit.run(swinging(tmp_path), tmp_path / "run", 0.1, report=False).folder
    with pytest.raises(InputError, match="nothing in this run bends"):
        film(rigid, tmp_path / "a.png", Shot(magnification=10))


def test_a_link_that_stands_out_to_both_sides_is_drawn_whole():
    modes = [{"frequency": 1, "participation": [0, 0, 5, 0, 0, 0]}]
    timeline = Watched(simulate(bending_craft() | {"links": {"bus": {"modes": modes}}})).timeline
    timeline.magnification = 10
    assert timeline.bending.whole == [each.seen for each in timeline.scene.shapes]
    assert timeline.at(0).slices.shape == (0, 7)
