"""The compiled part of a step: one call acts, advances and measures for a whole share of the environments."""

from onorbit.base.block import Block, IntRows, Ints
from onorbit.base.kernel import Callback, call, inlined
from onorbit.physics.integrator import ADVANCE, OBSERVE, Integrator
from onorbit.physics.probe import Buffer
from onorbit.physics.scene import HEALTHY, Scene


class Stepping(Block):
    """One simulation. The tables' rows are (callback, block), as in the scene's hook table."""

    scene: Scene
    integrator: Integrator
    run_job: int  # the integrator's callback
    ticks: int
    acting: IntRows
    measuring: IntRows


class Share(Block):
    """The environments of one thread."""

    steppings: Ints  # addresses, or 0 for those that sit this step out
    step_one: int  # the callback
    current: int = 0
    has_failed: bool = False  # then `current` is the one that did


@Callback
def step_share(share: Share, _unused: int) -> None:
    """Go on from `current`, to the end or to the first failure."""
    while share.current < share.steppings.size:
        if share.steppings[share.current]:
            call(share.step_one, share.steppings[share.current], share)
            if share.has_failed:
                return
        share.current += 1


@Callback
def step_one(stepping: Stepping, share: Share) -> None:
    scene, integrator = stepping.scene, stepping.integrator
    _run(scene, stepping.acting)
    integrator.job, integrator.stop_tick = ADVANCE, scene.tick + stepping.ticks
    call(stepping.run_job, scene, integrator)
    share.has_failed = scene.failure != HEALTHY
    if not share.has_failed:
        _measure(scene, stepping)


@Callback
def act(scene: Scene, stepping: Stepping) -> None:
    _run(scene, stepping.acting)


@Callback
def measure(scene: Scene, stepping: Stepping) -> None:
    _measure(scene, stepping)


@Callback
def rewind(_scene: Scene, buffer: Buffer) -> None:
    buffer.count = 0


@inlined
def _measure(scene: Scene, stepping: Stepping) -> None:
    stepping.integrator.job = OBSERVE
    call(stepping.run_job, scene, stepping.integrator)
    _run(scene, stepping.measuring)


@inlined
def _run(scene: Scene, table: IntRows) -> None:
    for row in range(len(table)):
        call(table[row, 0], scene, table[row, 1])
