"""Flies one craft in Basilisk's MuJoCo module. It runs in Basilisk's own environment, and knows nothing of onorbit.

The first line of input is the case, as JSON. Each further line is a time to run to, and is answered with the CPU
seconds that took and the base's attitude. Basilisk's `simIncludeGravBody` and `simHelpers` are not imported, since
they contact the network.
"""

import json
import sys
import time

import numpy as np
from Basilisk.simulation import NBodyGravity, mujoco, pointMassGravityModel
from Basilisk.utilities import SimulationBaseClass

NANO = 1e9


def main() -> None:
    case = json.loads(input())
    sim, scene = SimulationBaseClass.SimBaseClass(), mujoco.MJScene(case["mjcf"])
    sim.CreateNewProcess("process").addTask(sim.CreateNewTask("task", round(case["step"] * NANO)))
    sim.AddModelToTask("task", scene)

    earth, gravity = pointMassGravityModel.PointMassGravityModel(), NBodyGravity.NBodyGravity()
    earth.muBody = case["mu"]
    gravity.addGravitySource("earth", earth, True)
    for name in scene.getBodyNames():
        gravity.addGravityTarget(name, scene.getBody(name))
    scene.AddModelToDynamicsTask(gravity)

    profiles = []  # kept alive for Basilisk
    for joint, points in case["commands"].items():
        profiles.append(profile := mujoco.SingleActuatorInterpolator())
        profile.setDataPoints(np.array(points) * [NANO, 1], 1)
        scene.AddModelToDynamicsTask(profile)
        scene.getSingleActuator(joint).actuatorInMsg.subscribeTo(profile.interpolatedOutMsg)

    sim.InitializeSimulation()
    base = scene.getBody(case["base"])
    *imaginary, real = np.sign(case["orientation"][3]) * np.array(case["orientation"])
    base.setPosition(case["position"])
    base.setVelocity(case["velocity"])
    base.setAttitude(np.divide(imaginary, 1 + real).tolist())  # as modified Rodrigues parameters
    base.setAttitudeRate(case["own_spin"])

    for line in sys.stdin:
        sim.ConfigureStopTime(round(float(line) * NANO))
        began = time.process_time()
        sim.ExecuteSimulation()
        seconds, position = time.process_time() - began, np.ravel(scene.assembleFullQpos()).tolist()
        print(json.dumps({"seconds": seconds, "orientation": [*position[4:7], position[3]], "joints": position[7:]}))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
