"""Flies one craft with Basilisk's native effectors. It runs in Basilisk's environment, and knows nothing of onorbit.

The first line of input is the case, as JSON. Each further line is a time to run to, and is answered with the CPU
seconds that took and the craft's state. Nothing is imported that contacts the network, and nothing is logged.
"""

import json
import sys
import time

import numpy as np
from Basilisk.architecture import messaging
from Basilisk.simulation import (
    extForceTorque,
    hingedRigidBodyStateEffector,
    reactionWheelStateEffector,
    spacecraft,
    sphericalPendulum,
)
from Basilisk.utilities import SimulationBaseClass

NANO = 1e9


def column(values: list[float]) -> list[list[float]]:
    return [[value] for value in values]


def make_panel(given: dict) -> object:
    panel = hingedRigidBodyStateEffector.HingedRigidBodyStateEffector()
    panel.mass, panel.IPntS_S, panel.d = given["mass"], np.diag(given["moments"]).tolist(), given["arm"]
    panel.k, panel.c = given["stiffness"], given["damping"]
    panel.r_HB_B, panel.dcm_HB = column(given["hinge"]), given["axes"]
    return panel


def make_pendulum(given: dict) -> object:
    """It hangs along −z."""
    pendulum = sphericalPendulum.SphericalPendulum()
    pendulum.massInit, pendulum.pendulumRadius, pendulum.d = given["mass"], given["length"], column(given["pivot"])
    pendulum.pHat_01, pendulum.pHat_02, pendulum.pHat_03 = map(column, ([0, 0, -1], [0, 1, 0], [1, 0, 0]))
    return pendulum


def make_wheel(given: dict) -> object:
    wheel = reactionWheelStateEffector.RWConfigPayload()
    wheel.gsHat_B, wheel.Js, wheel.Omega = column(given["axis"]), given["inertia"], given["speed"]
    wheel.RWModel, wheel.u_max, wheel.Omega_max = reactionWheelStateEffector.BalancedWheels, -1, -1
    wheel.P_max = wheel.betaStatic = -1  # no limit, and no friction
    return wheel


def main() -> None:
    case, sim, craft = json.loads(input()), SimulationBaseClass.SimBaseClass(), spacecraft.Spacecraft()
    sim.CreateNewProcess("process").addTask(sim.CreateNewTask("task", round(case["step"] * NANO)))
    craft.hub.mHub, craft.hub.r_BcB_B = case["mass"], column(case["center"])
    craft.hub.IHubPntBc_B, craft.hub.omega_BN_BInit = case["inertia"], column(case["spin"])

    panels, pendulum = [make_panel(each) for each in case["panels"]], make_pendulum(case["pendulum"])
    wheels, rotors = reactionWheelStateEffector.ReactionWheelStateEffector(), [*map(make_wheel, case["wheels"])]
    for rotor in rotors:
        wheels.addReactionWheel(rotor)
    torques = messaging.ArrayMotorTorqueMsg().write(messaging.ArrayMotorTorqueMsgPayload(motorTorque=case["torques"]))
    wheels.rwMotorCmdInMsg.subscribeTo(torques)
    for effector in (*panels, pendulum, wheels):
        craft.addStateEffector(effector)
    engine = extForceTorque.ExtForceTorque()
    engine.extForce_B = column(case["force"])
    craft.addDynamicEffector(engine)
    for model in (wheels, craft):  # the others need no turn of their own, which would only cost time
        sim.AddModelToTask("task", model)
    sim.InitializeSimulation()

    def state(name: str) -> list[float]:
        return np.ravel(craft.dynManager.getStateObject(name).getState()).tolist()

    for line in sys.stdin:
        sim.ConfigureStopTime(round(float(line) * NANO))
        began = time.process_time()
        sim.ExecuteSimulation()
        seconds = time.process_time() - began
        [phi], [theta] = state(pendulum.nameOfPhiState), state(pendulum.nameOfThetaState)
        axes = np.hstack([pendulum.pHat_01, pendulum.pHat_02, pendulum.pHat_03])
        rod = axes @ [np.cos(phi) * np.cos(theta), np.sin(phi) * np.cos(theta), -np.sin(theta)]
        answer = {
            "seconds": seconds,
            "attitude": state(craft.hub.nameOfHubSigma),  # as modified Rodrigues parameters
            "hinges": [state(panel.nameOfThetaState)[0] for panel in panels],
            "rod": rod.tolist(),
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
