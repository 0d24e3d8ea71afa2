import numpy as np
import pytest

from onorbit.base.errors import InputError
from onorbit.examples import example_path
from onorbit.results.recording import read_recording
from onorbit.results.run import run
from tests.scenes import link, load_quietly, robot, write_scenario


def test_the_tank_example_shows_what_water_changes(tmp_path):
    result = run(load_quietly(example_path("tank")), tmp_path)
    wet, dry = read_recording(tmp_path), read_recording(tmp_path / "orbit")
    assert wet["/joint_states"]["position"] == pytest.approx(dry["/joint_states"]["position"], abs=0.005)
    efforts = [np.abs(recording["/joint_states"]["effort"][:, 0]).max() for recording in (wet, dry)]
    assert efforts[0] > 1.3 * efforts[1]
    drifts = [np.ptp(recording["/centerOfMass/servicer"]["pose"][:, :3], axis=0).max() for recording in (wet, dry)]
    assert drifts[0] > 0.02
    assert drifts[1] < 1e-3
    page = result.report.read_text()
    assert all(text in page for text in ("Comparison", "servicer::shoulder: effort", "Peak, orbit", "Final, tank"))


def test_a_variant_keeps_the_overrides_of_its_run(tmp_path):
    path = write_scenario(
        tmp_path, robot(link("ball")), duration=1, compare={"falling": {"environment.uniform_gravity": [0, 0, -2]}}
    )
    run(load_quietly(path, {"models.craft.velocity": [3, 0, 0]}), tmp_path / "out", report=False)
    assert read_recording(tmp_path / "out/falling")["/centerOfMass/craft"]["pose"][-1, :3] == pytest.approx([3, 0, -1])


@pytest.mark.parametrize(
    ("compare", "message"),
    [
        ({"../up": {}}, "cannot name a folder"),
        ({"wet": {"environment.medium": "watr"}}, "scenario.yaml:.*Did you mean 'water'"),
        ({"deep": {"compare": {"deeper": {}}}}, "no variants of its own"),
        ({f"v{number}": {} for number in range(8)}, "limit of 7"),
    ],
)
def test_a_faulty_variant_is_refused_before_anything_runs(tmp_path, compare, message):
    sim = load_quietly(write_scenario(tmp_path, robot(link("ball")), duration=1, compare=compare))
    with pytest.raises(InputError, match=message):
        run(sim, tmp_path / "out")
    assert not (tmp_path / "out").exists()
