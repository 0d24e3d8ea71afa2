import pytest
from scenes import history, simulate
from stonefish_samples import MATERIALS, scenario, solid

POINTS = ((0, "0 0 0", 0), (2.345, "1 0 0", 1), (7, "1 4 0", 0), (9.5, "0 1 2", -1))


@pytest.mark.parametrize("curve", ["pwl", "spline", "catmull-rom"])
@pytest.mark.parametrize("playback", ["onetime", "repeat", "boomerang"])
def test_automatic_steps_are_long_between_key_points_and_keep_to_the_path(curve, playback):
    keys = "".join(f'<keypoint time="{t}" xyz="{xyz}" rpy="0 0 {yaw}"/>' for t, xyz, yaw in POINTS)
    path = f'<trajectory type="{curve}" playback="{playback}">{keys}</trajectory>'
    world = scenario(MATERIALS, solid("animated", inner=path))
    fixed, automatic = (
        simulate(world=world, environment={"animations": True}, step=step, fixed_step=0.01 if step == "auto" else None)
        for step in (0.01, "auto")
    )
    expected, found = history(fixed, 30, rate=10), history(automatic, 30, rate=10)
    assert found.links == pytest.approx(expected.links, abs=1e-9)
    steps = automatic._engine.long_steps
    assert steps.ticks_spanned > 2900
    assert steps.count < 100
