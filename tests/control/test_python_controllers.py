"""A controller that would do nothing, or would end the program while it loads, is refused."""

import functools

import pytest
from own_parts import BALL, with_parts
from scenes import simulate

import onorbit
from onorbit import extend


def script(sim):
    yield


async def task(sim):
    pass


async def stream(sim):
    yield


class Script:
    def __call__(self, sim):
        yield


class Task:
    async def __call__(self, sim):
        pass


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("script", "a generator function"),
        ("Script", "a generator function"),
        ("task", "an async function"),
        ("Task", "an async function"),
        ("stream", "an async generator function"),
    ],
)
def test_a_scenario_s_generator_or_coroutine_is_refused(name, kind):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: controllers\[0\].python: '{name}' is {kind}"):
        simulate(BALL, controllers=[{"python": f"{__name__}:{name}", "rate": 1}])


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        (functools.partial(script), "is a generator function"),
        (Task().__call__, "is an async function"),
        (script(None), "is not a controller"),
        (Script, r"is a class.*Give Script\(...\)"),
    ],
)
def test_one_that_is_attached_is_refused_too(controller, message):
    with pytest.raises(onorbit.InputError, match=message):
        simulate(BALL).attach_controller(controller, 1)


@pytest.mark.parametrize("hidden", [script, task, stream])
def test_one_behind_a_wrapper_fails_at_its_first_call(hidden):
    sim = simulate(BALL)
    sim.attach_controller(lambda sim: hidden(sim), 1)
    with pytest.raises(onorbit.SimulationError, match=rf"at 0 s: it returned '{hidden.__name__}' \(.*\.py:\d+\)"):
        sim.advance(1)


def test_a_controller_may_step_a_generator_of_its_own():
    def note():
        while True:
            times.append(sim.time)
            yield steps

    sim, times = simulate(BALL), []
    steps = note()
    sim.attach_controller(lambda _: next(steps), 1)
    sim.advance(3)
    assert times == [0, 1, 2]


@pytest.mark.parametrize("code", ["\nraise SystemExit", "class Pilot:\n    def __init__(self): raise SystemExit"])
def test_an_exit_while_it_loads_is_bad_input(tmp_path, code):
    (file := tmp_path / "pilot.py").write_text(code)
    with pytest.raises(onorbit.InputError, match=r"it called sys.exit\(\) \(.*pilot.py:2\)"):
        simulate(BALL, controllers=[{"python": f"{file}:Pilot", "rate": 1}])


def test_so_is_that_of_a_part():
    class Quitter(extend.Controller):
        def __init__(self, keys, setup):
            raise SystemExit

        def evaluate(self, time):
            pass

    with pytest.raises(onorbit.InputError, match=r"it called sys.exit\(\)"):
        with_parts(BALL, {"quitter": Quitter})
