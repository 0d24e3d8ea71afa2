import numpy as np
import pytest
from ruamel.yaml import YAML

from validation.dynamics_cases import CHECKS
from validation.manoeuvre import Manoeuvre


@pytest.mark.parametrize("check", CHECKS)
def test_dynamics_agree_with_their_independent_source(check):
    for case in check():
        print(case)
        assert case.error <= case.limit, case


@pytest.fixture
def onorbitros(shared):
    package = shared / "models/onorbitros/ets_vii"
    return Manoeuvre(package / "urdf/ets_vii_gazebo_wgg.xacro", str(package / "config/effort_controllers.yaml"))


def test_onorbitros_manoeuvre_keeps_momentum_at_every_step(onorbitros):
    linear = [onorbitros.momentum_error("linear", step) for step in (0.01, 0.005, 0.0025)]
    quintic = [onorbitros.momentum_error("quintic", step) for step in (0.01, 0.005)]
    print(linear, quintic)
    assert max(linear + quintic) < 1e-8


def test_onorbitros_manoeuvre_turns_the_base_as_pinocchio_does(onorbitros):
    with open(onorbitros.servos) as file:
        controllers = YAML(typ="safe").load(file).values()
    p, d = (np.array([controller["pid"][gain] for controller in controllers]) for gain in "pd")
    errors = onorbitros.attitude_errors(onorbitros.model_file.read_text(), p, d)
    print(errors)
    assert max(errors) < 1e-6
