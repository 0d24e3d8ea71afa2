"""How a force, actuator or controller plugs into the step loop.

A component is a block of parameters with hooks: callbacks `(scene, component)` that run at a phase of the step.
The integrator knows only the table of their addresses.

Automatic steps land on every tick at which a TICK or AFTER_STEP hook is due, unless its component has a PLAN hook.
Then they may pass over any ticks before the event that it expects, so those hooks must cope with steps of any length.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onorbit.base.block import Block, FloatRows, continuous_state
from onorbit.base.kernel import Callback
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import AFTER_STEP, INNER_SIZE, PHASE_COUNT, PLAN, TICK, Scene

NOTHING = np.empty(0)  # the default of a `<name>_derivative` field, until `install` lays it out


@dataclass(frozen=True)
class Hook:
    phase: int
    function: Callback
    period: int = 1  # in ticks; only for TICK, AFTER_STEP and SAMPLE
    is_early: bool = False  # it runs before the others of its phase


class Failure(NamedTuple):
    who: str
    cause: str
    raised: BaseException | None


class Component(Block):
    """Give its `Continuous` fields their first values. Once installed, they are views of the scene's flat state.

    Fields `<name>_lead` and `<name>_scale` become views of the scene's `lead` and `scale`.
    """

    _only_observes = False  # so attaching it need not cut a long step short
    _is_judged = True  # whether errors in those count against the tolerance. Some only echo the bodies' own

    def hooks(self) -> Sequence[Hook]:
        raise NotImplementedError

    def steered_bodies(self) -> Sequence[int]:
        """Return those whose momentum it changes by other means than a force."""
        return ()

    def inner_bodies(self) -> Sequence[int]:
        """Return the links inside which it moves mass. Its field `inner` then becomes their rows of the scene's."""
        return ()

    def new_warnings(self, mechanism: Mechanism) -> Iterable[str]:
        """Return the warnings that it has come to since it was last asked."""
        return ()

    def explain_failure(self) -> Failure | None:
        """If one of its hooks has stopped the loop with PART_FAILED, say why, once."""
        return None


class Load(Component):
    """A component that pushes on links, and is reported under the name of its source.

    One that has a source must be there before anything is tapped. One that has none can be attached at any time.
    """

    wrenches: FloatRows = np.empty((0, 6))  # per body: force, then torque about the centre of mass, in world axes

    @property
    def source(self) -> str | None:
        return None


@Callback
def expect_nothing(scene: Scene, component: Component) -> None:
    """The PLAN hook of a component that is content with any step."""


def install(scene: Scene, components: Sequence[Component]) -> None:
    """Lay the components' states out in the scene's flat vectors and fill the hook table. Values are kept."""
    mechanical = scene.state[: scene.dofs.position.size + scene.dofs.velocity.size]
    states = [(owner, name, values) for owner in components for name, values in continuous_state(owner).items()]
    scene.state = np.concatenate([mechanical, *(values for _, _, values in states)])
    scene.rate, scene.lead = np.zeros((2, scene.state.size))
    scene.scale = np.ones_like(scene.state)
    own = slice(mechanical.size)
    for owner, name, values in states:
        own = slice(own.stop, own.stop + values.size)
        setattr(owner, name, scene.state[own])
        setattr(owner, f"{name}_derivative", scene.rate[own])
        scene.scale[own] = 1.0 if owner._is_judged else np.inf
        for field, whole in ((f"{name}_lead", scene.lead), (f"{name}_scale", scene.scale)):
            if field in owner._fields:
                setattr(owner, field, whole[own])

    loads = [component for component in components if isinstance(component, Load)]
    loads.sort(key=lambda load: load.source is None)
    earlier, scene.wrenches = scene.wrenches, np.zeros((len(loads), scene.bodies.mass.size, 6))
    for load, wrenches in zip(loads, scene.wrenches, strict=True):
        if load.wrenches.base is earlier:  # those of one that a restore had removed are of another future
            wrenches[:] = load.wrenches
        load.wrenches = wrenches

    if hosts := [(owner, bodies) for owner in components if (bodies := owner.inner_bodies())]:
        scene.inner_bodies = np.concatenate([bodies for _, bodies in hosts])
        earlier, scene.inner, own = scene.inner, np.zeros((scene.inner_bodies.size, INNER_SIZE)), slice(0)
        scene.inner[: len(earlier), : earlier.shape[1]] = earlier
        for owner, bodies in hosts:
            own = slice(own.stop, own.stop + len(bodies))
            setattr(owner, "inner", scene.inner[own])  # noqa: B010

    hooks = sorted(
        ((hook, owner) for owner in components for hook in owner.hooks()),
        key=lambda row: (row[0].phase, not row[0].is_early),
    )
    rows = [(hook.function.address, owner.address, hook.period) for hook, owner in hooks]
    scene.hooks = np.array(rows, np.int64).reshape(-1, 3)
    scene.phase_starts = np.searchsorted([hook.phase for hook, _ in hooks], np.arange(PHASE_COUNT + 1))
    planning = {owner for hook, owner in hooks if hook.phase == PLAN}
    periods = {hook.period for hook, owner in hooks if hook.phase in (TICK, AFTER_STEP) and owner not in planning}
    scene.unplanned_periods = np.array(sorted(periods), np.int64)
