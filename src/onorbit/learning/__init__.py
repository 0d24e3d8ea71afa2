"""Scenarios as Gymnasium environments. Importing this registers `onorbit/Reach-v0` and `onorbit/Capture-v0`."""

from onorbit.base.extras import how_to_install

try:
    import gymnasium
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"onorbit.learning needs Gymnasium. {how_to_install('learn')}", name="gymnasium"
    ) from missing

from onorbit.learning.env import ScenarioEnv
from onorbit.learning.task import Step, Task
from onorbit.learning.vector_env import ScenarioVectorEnv

__all__ = ["ScenarioEnv", "ScenarioVectorEnv", "Step", "Task"]

for _name in ("Reach", "Capture"):
    _module = f"onorbit.learning.tasks.{_name.lower()}"
    gymnasium.register(f"onorbit/{_name}-v0", f"{_module}:make", vector_entry_point=f"{_module}:make_vector")
