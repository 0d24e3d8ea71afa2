"""What the command costs and how it fails, in fresh processes."""

import subprocess
import sys

import pytest
from scenes import rotor, write_scenario


def python(code, *arguments, **keys):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **keys)


def onorbit(*arguments, **keys):
    return python("from onorbit.cli.main import main; main()", *arguments, **keys)


def test_help_imports_no_physics():
    done = python(
        "import sys, atexit; from onorbit.cli.main import main\n"
        "atexit.register(lambda: print(sorted({'mujoco', 'numba', 'numpy'} & set(sys.modules)))); main()",
        "--help",
    )
    assert done.returncode == 0
    assert "recover" in done.stdout
    assert done.stdout.endswith("[]\n")


COUNT_COMPILES = """
import sys
from numba.core import event
import onorbit
with event.install_recorder("numba:run_pass") as passes:
    onorbit.run(onorbit.example_path("ets7"), sys.argv[1], duration=1)
print(len(passes.buffer))
"""


def test_a_second_run_compiles_nothing(tmp_path):
    runs = [python(COUNT_COMPILES, tmp_path / name) for name in ("first", "second")]
    assert runs[1].stdout == "0\n", runs[1].stderr


def test_bad_input_exits_2_with_the_place_and_no_traceback(tmp_path):
    (tmp_path / "s.yaml").write_text("format: 1\nduration: 1\nmodles: []\n")
    done = onorbit("run", "s.yaml", cwd=tmp_path)
    assert done.returncode == 2
    assert "s.yaml:3: modles: unknown key. Did you mean 'models'?" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(("effort", "status"), [(1, 0), (1e7, 1)])
def test_a_run_exits_0_or_if_it_fails_1(tmp_path, effort, status):
    model = {"xml": rotor(), "servos": {"j": {"mode": "effort", "target": effort}}}
    done = onorbit("run", write_scenario(tmp_path, model, duration=1), "--out", tmp_path / "out")
    assert done.returncode == status, done.stderr
    assert ("diverged" in done.stderr) == bool(status)
    assert (tmp_path / "out/report.html").exists()
