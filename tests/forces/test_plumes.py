"""Plumes against quadrature of their law, and against the conservation of momentum."""

import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.spatial.transform import Rotation

import onorbit
from tests.plume_scenes import (
    HEAVY,
    PLAIN,
    THRUST,
    Law,
    Solid,
    box_mesh,
    errors,
    firing,
    jet,
    plume_on,
    quadrature,
    seen,
)
from tests.scenes import joint, link, notes_text, robot, simulate, write_scenario
from validation.plume_cases import CHECKS, SCENES

PLATE = Solid((0.01, 2, 2), (3, 0.5, 0.2))
BUS = '<box size="2 2 2"/>'


def exposure(sim, model="craft1"):
    return sim.device(f"{model}::plume").read()


def after_a_step(*targets, **keys):
    sim = firing(*targets, **keys)
    sim.advance(0.01)
    return sim


@pytest.mark.parametrize("check", CHECKS)
def test_plumes_agree_with_their_independent_source(check):
    for case in check():
        assert case.error <= case.limit, case


@pytest.mark.parametrize("cuts", [1, 12])
@pytest.mark.parametrize("name", [name for name, (solids, _) in SCENES.items() if not solids[0].is_ball])
def test_meshes_are_struck_as_solids_are(name, cuts, tmp_path):
    solids, law = SCENES[name]
    shapes = [box_mesh(tmp_path / f"{index}.obj", solid.size, cuts) for index, solid in enumerate(solids)]
    models = [solid.model(xml=robot(seen(shape))) for solid, shape in zip(solids, shapes, strict=True)]
    assert (errors(solids, law, models=models) < (0.015, 0.015, 0.03)).all()


@pytest.mark.parametrize("seed", range(12))
def test_random_boxes_and_balls_in_random_plumes(seed):
    random = np.random.default_rng(seed)
    law = Law(random.uniform(1.15, 1.67), random.uniform(0.8, math.pi), *random.dirichlet((1, 1, 1))[:2] * (seed % 2))
    solids = [
        Solid(
            (1.0,) * 3 if index == seed % 4 else tuple(10 ** random.uniform(-1.5, 0.3, 3)),
            (distance, *random.normal(0, 0.2 * distance, 2)),
            tuple(random.normal(size=3)),
            is_ball=index == seed % 4,
        )
        for index, distance in enumerate((2, 3, 5))
    ]
    sim = after_a_step(*solids, thrusters=[jet(law)])
    for number, solid in enumerate(solids, 1):
        force, torque, _ = quadrature(solid, [each for each in solids if each is not solid], law, 300)
        size = max(np.linalg.norm(force), 0.1 * np.linalg.norm(quadrature(solid, (), law, 50)[0]))
        wrench = plume_on(sim, f"craft{number}::base")
        assert np.linalg.norm(wrench.force - force) < 0.02 * size
        assert np.linalg.norm(wrench.torque - torque) < 0.01 * size * np.linalg.norm(solid.size)


def test_the_answer_does_not_depend_on_where_the_scene_is():
    turn, shift = Rotation.from_rotvec((0.4, -1.9, 0.8)), np.array([4e4, -3e4, 1e4])
    placing = {"position": shift, "orientation": turn.as_quat()}
    sim = after_a_step(PLATE.model(**placing | {"position": shift + turn.apply(PLATE.position)}), craft=placing)
    force, torque, _ = quadrature(PLATE)
    wrench = plume_on(sim, "craft1::base")
    assert [*wrench.force, *wrench.torque] == pytest.approx([*turn.apply(force), *turn.apply(torque)], abs=0.005)


@pytest.mark.parametrize("shape", ['<cylinder radius="0.8" length="0.01"/>', '<box size="1 1.4 0.01"/>'])
def test_shapes_that_coincide_count_once(shape):
    facing = Solid((), (3, 0, 0), (0, math.pi / 2, 0)).model(xml=robot(seen(shape)))
    alone, pair = after_a_step(facing), after_a_step(facing, facing)
    whole = plume_on(alone, "craft1::base").force[0]
    assert [plume_on(pair, f"craft{n}::base").force[0] for n in (1, 2)] == pytest.approx([whole, 0], abs=0.002 * whole)
    if "cylinder" in shape:
        assert whole == pytest.approx(THRUST * PLAIN.axial(0, math.atan(0.8 / 2.995)) / PLAIN.axial(0, 1.2), rel=1e-3)


def test_the_buried_faces_between_panels_set_no_peak():
    panels = [Solid((2, 2, 0.02), (x, 0, -0.3)) for x in (4, 2, 0)]
    sim = after_a_step(*panels)
    line = np.linspace((1, 0, -0.29), (3, 0, -0.29), 500)
    peak = -PLAIN.traction(line, np.array([0, 0, -1]))[:, 2].min()
    assert exposure(sim, "craft2").pressure == pytest.approx(peak, rel=0.02)


def test_more_rays_come_closer():
    solids, law = SCENES["a plate partly behind another"]
    assert errors(solids, law, 1200, environment={"rays": {"density": 6}})[1, 0] < 1e-3


def test_a_nozzle_inside_another_model_gives_it_all_its_thrust():
    sim = after_a_step(Solid((1, 2, 3), (0.2, 0.1, 0)), PLATE)
    assert plume_on(sim, "craft1::base").force == pytest.approx([THRUST, 0, 0], abs=0.03)
    assert not plume_on(sim, "craft2::base").force.any()


@pytest.mark.parametrize("is_mesh", [False, True])
@pytest.mark.parametrize("depth", [-1e-3, 0, 1e-6, 0.015])
def test_a_nozzle_on_or_just_inside_its_craft_fires_freely(depth, is_mesh, tmp_path):
    shape = box_mesh(tmp_path / "bus.obj", (2, 2, 2)) if is_mesh else BUS
    sim = after_a_step(PLATE, xml=robot(seen(shape, at=(depth - 1, 0.3, 0))))
    outside = Solid(PLATE.size, np.subtract(PLATE.position, (max(depth, 0), 0, 0)))
    assert plume_on(sim, "craft1::base").force == pytest.approx(quadrature(outside)[0], abs=0.01)
    assert not plume_on(sim, "craft::base").force.any()
    assert "plume" not in notes_text(sim)


@pytest.mark.parametrize("shape", [BUS, '<sphere radius="1"/>'])
def test_a_nozzle_deep_inside_its_craft_fires_from_the_surface_with_a_warning(shape):
    sim = after_a_step(PLATE, xml=robot(seen(shape)))
    assert "'jet' is inside its own model, so its plume starts where its axis comes out, 1 m on" in notes_text(sim)
    assert plume_on(sim, "craft1::base").force == pytest.approx(
        quadrature(Solid(PLATE.size, (2, 0.5, 0.2)))[0], abs=0.03
    )


def test_a_nozzle_deep_inside_a_mesh_loses_its_thrust_with_a_warning(tmp_path):
    sim = after_a_step(xml=robot(seen(box_mesh(tmp_path / "bus.obj", (2, 2, 2)))))
    assert "takes away 100 % of its thrust" in notes_text(sim)


def test_backflow_strikes_the_face_that_the_nozzle_is_on():
    law = Law(1.67, 2.8)
    sim = after_a_step(xml=robot(seen(BUS, at=(-1, 0, 0))), thrusters=[jet(law)])
    expected = THRUST * law.axial(math.pi / 2, 2.8) / law.axial(0, 2.8)
    assert plume_on(sim, "craft::base").force == pytest.approx([expected, 0, 0], abs=0.01)
    assert "where a point source overstates the pressure" in notes_text(sim)


@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_nozzle_that_fires_along_its_own_face_loses_half_its_plume(is_mesh, tmp_path):
    shape = box_mesh(tmp_path / "bus.obj", (2, 2, 2)) if is_mesh else BUS
    sim = after_a_step(xml=robot(seen(shape, at=(0, 0, -1))))
    assert plume_on(sim, "craft::base").force[0] == pytest.approx(THRUST / 2, rel=2e-3)


@pytest.mark.parametrize("step", [0.001, 0.013, 0.25, "auto"])
@pytest.mark.parametrize("rise_time", [0, 0.01])
def test_pulses_give_the_same_impulse_and_peak_at_any_step(step, rise_time):
    sim = firing(PLATE, thrusters=[jet(pwm_frequency=2, rise_time=rise_time)], step=step)
    sim.device("craft::thrusters").set([0.01])
    sim.advance(3.25)
    force, _, peak = quadrature(PLATE)
    assert exposure(sim).impulse == pytest.approx(np.linalg.norm(force) * 7 * 0.005, rel=1e-3)
    assert exposure(sim).peak_pressure == pytest.approx(peak * (1 - 10**-0.5 if rise_time else 1), rel=5e-3)
    assert sim.model("craft1").state("world").velocity * HEAVY == pytest.approx(force * 7 * 0.005, abs=1e-3)


def test_the_plume_follows_throttle_faults_and_an_empty_tank():
    tank = {"tanks": [{"name": "fuel", "propellant": THRUST / (200 * 9.80665)}]}  # for a second
    sim = firing(PLATE, thrusters=[jet(specific_impulse=200)], craft=tank)
    thrusters, (force, _, peak) = sim.device("craft::thrusters"), quadrature(PLATE)
    for change, share in (
        (lambda: thrusters.set([0.3]), 0.3),
        (lambda: thrusters.set([1e-6]), 1e-6),
        (lambda: thrusters.fail("jet", "dead"), 0),
        (lambda: thrusters.fail("jet", "stuck"), 1),
        (lambda: None, 0),
    ):
        change()
        sim.advance(0.6)
        assert plume_on(sim, "craft1::base").force[0] == pytest.approx(share * force[0], rel=1e-3)
        assert exposure(sim).pressure == pytest.approx(share * peak, rel=5e-3)
    assert exposure(sim).impulse == pytest.approx(np.linalg.norm(force), rel=1e-3)


@pytest.mark.parametrize("step", [0.01, 1])
def test_an_arm_that_swings_through_its_own_plume(step):
    paddle = seen('<box size="0.02 1 1"/>', "paddle", (3, 0, 0), 1e6)
    xml = robot(link("base", HEAVY, [HEAVY] * 3), paddle, joint("swing", "base", "paddle", xyz=(-1, 0, 0)))
    start = {"joint_positions": {"swing": -1.5}, "joint_velocities": {"swing": 1}}
    sim = firing(xml=xml, craft=start, step=step)
    sim.advance(3)

    def size(angle):
        solid = Solid((0.02, 1, 1), (3 * math.cos(angle) - 1, 3 * math.sin(angle), 0), (0, 0, angle))
        return np.linalg.norm(quadrature(solid, count=40)[0])

    assert exposure(sim, "craft").impulse == pytest.approx(quad(size, -1.5, 1.5, epsrel=1e-4)[0], rel=0.005)


def test_a_gentle_burn_that_blows_down_is_followed():
    blow_down = {"ratio": 4}
    tank = {"tanks": [{"name": "fuel", "propellant": 1e-3, "blow_down": blow_down}]}
    target, thrusters = PLATE.model(velocity=(1, 0, 0)), [jet(specific_impulse=200, rise_time=0.05)]
    sim = firing(target, thrusters=thrusters, craft=tank)
    sim.device("craft::thrusters").set([0.05])
    sim.advance(1)
    share = sim.device("craft::thrusters").read().thrust[0] / THRUST
    force, _, peak = quadrature(Solid(PLATE.size, (4, 0.5, 0.2)))
    assert share < 0.03
    assert plume_on(sim, "craft1::base").force[0] == pytest.approx(share * force[0], rel=0.01)
    assert exposure(sim).pressure == pytest.approx(share * peak, rel=0.01)


def test_a_beam_is_struck_and_measured_as_its_whole_link():
    boom, size = {"beam": {"length": 4, "bending_stiffness": 1e6, "torsional_stiffness": 1e6}}, (4, 0.3, 0.3)
    part = link("part", 400, (6, 536, 536), (2, 0, 0), '<box size="4 0.3 0.3"/>', (2, 0, 0))
    xml = robot(
        link("base", HEAVY, [HEAVY] * 3), part, joint("root", "base", "part", "fixed", (3, -2, 0), (0, 0, math.pi / 2))
    )
    requirements = [
        {"name": measure, "measure": measure, "of": "craft::part", "below": 1e3}
        for measure in ("plume_impulse", "plume_pressure")
    ]
    sim = after_a_step(xml=xml, craft={"links": {"part": boom}}, requirements=requirements)
    force, _, peak = quadrature(Solid(size, (3, 0, 0), (0, 0, math.pi / 2)))
    assert sum(plume_on(sim, name).force for name in sim.names.links) == pytest.approx(force, abs=0.01)
    impulse, pressure = (each.value for each in sim.mission.verdicts)
    assert (impulse, pressure) == pytest.approx((0.01 * force[0], peak), rel=0.005)


def test_a_shadow_that_moves_over_a_still_target():
    target, shield = Solid((0.01, 0.2, 0.2), (8, 0, 0)), Solid((0.01, 1, 1), (2, -0.6, 0))
    sim, whole = firing(target, shield.model(velocity=(0, 0.1, 0))), quadrature(target)[0][0]
    for edge in np.linspace(-0.09, 0.04, 14):
        sim.advance(0.1)
        assert plume_on(sim, "craft1::base").force[0] == pytest.approx(
            whole * np.clip(0.5 - edge / 0.05, 0, 1), abs=0.02 * whole
        )


def test_a_target_that_is_put_elsewhere_is_cast_again_at_once():
    sim, moved = after_a_step(PLATE), Solid(PLATE.size, (5, -1, 0))
    sim.state["craft1.position"] = moved.position
    assert plume_on(sim, "craft1::base").force == pytest.approx(quadrature(moved)[0], abs=0.005)


def tumbling_pair(step):
    body = robot(seen('<box size="1 2 0.5"/>', mass=50.0))
    target = {"xml": body, "frame": "world", "position": (3, 0.3, 0), "angular_velocity": (0.3, 0.5, -0.4)}
    jets = [jet(pwm_frequency=7, rise_time=0.01, position=(0.6, y, 0), name=f"jet{y}") for y in (0, 1)]
    sim = firing(target, xml=body, thrusters=jets, step=step)
    sim.device("craft::thrusters").set([0.3, 0.1])
    return sim


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_split_restored_copied_and_saved_runs_give_the_same_bits(step, tmp_path):
    def outcome(sim):
        sim.advance(2 - sim.time)
        state = sim.model("craft1").state("world")
        return [*state.position, *state.angular_velocity, *vars(exposure(sim)).values()]

    expected, sim = outcome(tumbling_pair(step)), tumbling_pair(step)
    for index in range(12):
        sim.advance(0.09)
        plume_on(sim, "craft1::base")
        sim.snapshot().save(tmp_path / f"{index}.snapshot")
        sim = onorbit.load_snapshot(tmp_path / f"{index}.snapshot")
    snapshot, twin = sim.snapshot(), sim.copy()
    assert expected[-1] > 1
    assert outcome(sim) == outcome(twin) == expected
    sim.restore(snapshot)
    assert outcome(sim) == expected


def test_automatic_steps_are_long_between_pulses():
    sim = firing(PLATE, thrusters=[jet(pwm_frequency=0.01)], step="auto")
    sim.device("craft::thrusters").set([0.001])
    sim.advance(250)
    assert exposure(sim).impulse == pytest.approx(0.3 * np.linalg.norm(quadrature(PLATE)[0]), rel=1e-3)
    assert sim._engine.long_steps.ticks_spanned > 0.9 * sim._engine.scene.tick


def test_a_rocket_with_no_plume_strikes_nothing():
    plain = {key: value for key, value in jet(name="plain").items() if key != "plume"}
    assert "plume" not in after_a_step(PLATE, thrusters=[plain]).names.wrench_sources
    sim = after_a_step(PLATE, thrusters=[plain, jet()])
    assert plume_on(sim, "craft1::base").force == pytest.approx(quadrature(PLATE)[0], abs=0.005)


def test_requirements_and_phases_measure_plumes():
    force, _, peak = quadrature(PLATE)
    impulse = {"measure": "plume_impulse", "of": "craft1::base"}
    phases = [
        {"name": "burn", "until": impulse | {"above": 0.25 * np.linalg.norm(force)}},
        {"name": "rest", "set": {"craft::thrusters": {"setpoints": [0]}}, "duration": 0.1},
        {"name": "quiet", "duration": 0.1},
    ]
    pressure = {"measure": "plume_pressure", "of": "craft1", "below": 1}
    requirements = [pressure | {"name": "always"}, pressure | {"name": "later", "during": "quiet"}]
    sim = firing(PLATE, phases=phases, requirements=[*requirements, impulse | {"name": "impulse", "below": 10}])
    sim.advance(1)
    assert [(each.status, each.value) for each in sim.mission.verdicts] == [
        ("failed", pytest.approx(peak, rel=5e-3)),
        ("passed", 0),
        ("passed", pytest.approx(np.linalg.norm(force) * sim.mission.history[0].end, rel=1e-3)),
    ]
    assert 0.25 <= sim.mission.history[0].end <= 0.35


def test_the_peaks_of_two_plumes_on_one_shape_are_added():
    sim = after_a_step(PLATE, thrusters=[jet(), jet(name="twin")])
    assert exposure(sim).pressure == pytest.approx(2 * quadrature(PLATE)[2], rel=5e-3)


def pulsing_scenario(folder):
    craft = {"xml": robot(link("base", HEAVY, [HEAVY] * 3)), "frame": "world", "thrusters": [jet(pwm_frequency=10)]}
    phases = [{"name": "burn", "set": {"craft::thrusters": {"setpoints": [0.05]}}}]
    return write_scenario(folder, craft, PLATE.model(), duration=1, phases=phases, recording={"rate": 5})


def test_a_recording_and_its_report_count_pulses_that_its_samples_miss(tmp_path):
    force, _, peak = quadrature(PLATE)
    onorbit.run(pulsing_scenario(tmp_path), tmp_path / "run")
    recording = onorbit.read_recording(tmp_path / "run")
    assert "plume" in recording.info.wrench_sources
    assert recording["/craft1/plume/impulse"]["data"][-1] == pytest.approx(0.05 * np.linalg.norm(force), rel=1e-3)
    assert recording["/craft1/plume/peak_pressure"]["data"][-1] == pytest.approx(peak, rel=5e-3)
    report = (tmp_path / "run/report.html").read_text()
    assert "Plume force" in report
    assert "They count every pulse" in report


def test_a_sweep_takes_the_peak_pressure_unless_told_otherwise():
    from onorbit.campaign.planning.keys import MetricKeys

    keys = {"name": "p", "measure": "plume_pressure", "of": "craft1"}
    found = [
        MetricKeys.model_validate(keys | more).take for more in ({}, {"take": "mean"}, {"measure": "plume_impulse"})
    ]
    assert found == ["max", "mean", "end"]


@pytest.mark.parametrize(
    ("plume", "cause"),
    [
        ({"gamma": 1, "limit_angle": 1}, "gamma"),
        ({"gamma": 13, "limit_angle": 1}, "gamma"),
        ({"gamma": 1.3}, "limit_angle.*missing"),
        ({"gamma": 1.3, "limit_angle": 0}, "limit_angle"),
        ({"gamma": 1.3, "limit_angle": 70}, "limit_angle.*more than π"),
        ({"gamma": 1.3, "limit_angle": 1, "diffuse": -0.1}, "diffuse"),
        ({"gamma": 1.3, "limit_angle": 1, "diffuse": 0.6, "specular": 0.6}, "more gas than arrives"),
    ],
)
def test_impossible_plumes_are_refused(plume, cause):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+.*{cause}"):
        firing(PLATE, thrusters=[jet(plume=plume)])


def test_measures_that_could_only_read_zero_are_refused():
    requirement = {"name": "r", "measure": "plume_pressure", "of": "craft", "below": 1}
    with pytest.raises(onorbit.InputError, match="no plume can strike anything"):
        simulate(robot(seen(BUS)), requirements=[requirement])
    with pytest.raises(onorbit.InputError, match="'craft' has no shapes for a plume to strike"):
        firing(PLATE, requirements=[requirement])
    with pytest.raises(onorbit.InputError, match="means nothing to `plume_pressure`"):
        firing(PLATE, requirements=[requirement | {"of": "craft1", "to": "craft"}])


def test_plumes_warn_in_air_and_with_nothing_to_strike():
    assert "as they would in vacuum" in notes_text(firing(PLATE, environment={"medium": "air"}))
    assert "no model has a shape for a plume to strike" in notes_text(firing())
