"""One impact in Exudyn. It runs in an environment of its own, and knows nothing of onorbit.

The first line of input is the case, as JSON. Each further line is the settings of one run, and is answered with its
outcome and the CPU seconds of its steps alone, or with null if the solver gave up.
"""

import json
import os
import sys
import time

import numpy as np

ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Exudyn prints as it is imported, and when a solver gives up
sys.exudynFast = True  # its build with no range checks
import exudyn  # noqa: E402
from exudyn import itemInterface as items  # noqa: E402
from exudyn.rigidBodyUtilities import RigidBodyInertia  # noqa: E402

OUTPUT = exudyn.OutputVariableType
IMPLICIT = ("GeneralizedAlpha", "TrapezoidalIndex2")


def run(case: dict, method: str, step: float, creep: float, tolerance: float | None = None) -> dict | None:
    container, is_implicit = exudyn.SystemContainer(), method in IMPLICIT
    system, bodies, markers = container.AddSystem(), [], []
    for one in case["craft"]:
        body = system.CreateRigidBody(
            inertia=RigidBodyInertia(one["mass"], np.diag(one["moments"])),
            referencePosition=one["position"],
            initialVelocity=one["velocity"],
            initialAngularVelocity=one["angular_velocity"],
            nodeType=exudyn.NodeType.RotationRxyz,
        )
        bodies.append(body)
        markers.append(system.AddMarker(items.MarkerBodyRigid(bodyNumber=body, localPosition=one["center"])))
    contact = items.ObjectContactSphereSphere(
        markerNumbers=markers,
        nodeNumber=system.AddNode(items.NodeGenericData(initialCoordinates=[1, 0, 0, 0], numberOfDataCoordinates=4)),
        spheresRadii=[one["radius"] for one in case["craft"]],
        contactStiffness=case["stiffness"],
        dynamicFriction=case["friction"],
        frictionProportionalZone=creep,
        impactModel=1,  # Hunt and Crossley's law, with their estimate d = 1.5·(1 − e)
        restitutionCoefficient=1 - case["hysteresis"] / 1.5,
        minimumImpactVelocity=case["impact"],  # or a long step would take the speed from after the first touch
    )
    watch = {"outputVariableType": OUTPUT.Force, "storeInternal": True, "writeToFile": False}
    sensor = system.AddSensor(items.SensorObject(objectNumber=system.AddObject(contact), **watch))
    system.Assemble()

    settings = exudyn.SimulationSettings()
    settings.solution.file.write, settings.solution.sensors.writePeriod = False, 0
    stepping = settings.timeIntegration
    stepping.endTime, stepping.numberOfSteps, stepping.verboseMode = case["duration"], round(case["duration"] / step), 0
    stepping.automaticStepSize = tolerance is not None
    if tolerance is not None:
        stepping.relativeTolerance = stepping.absoluteTolerance = tolerance
    if is_implicit:
        solver, alpha = exudyn.MainSolverImplicitSecondOrder(), stepping.generalizedAlpha
        alpha.useNewmark = alpha.useIndex2Constraints = method == "TrapezoidalIndex2"
        stepping.newton.useModifiedNewton = True
    else:
        solver = exudyn.MainSolverExplicit()
        stepping.solverType = getattr(exudyn.DynamicSolverType, method)
        stepping.explicit.computeMassMatrixInversePerBody = True
        stepping.explicit.computeEndOfStepAccelerations = False
    solver.InitializeSolver(system, settings)
    began = time.process_time()
    succeeded = solver.SolveSteps(system, settings)
    seconds = time.process_time() - began
    solver.FinalizeSolver(system, settings)
    if not succeeded:
        return None
    kinds = OUTPUT.Velocity, OUTPUT.AngularVelocity
    return {
        "seconds": seconds,
        "peak": np.linalg.norm(system.GetSensorStoredData(sensor)[:, 1:], axis=1).max(),
        "velocities": [[system.GetObjectOutputBody(body, kind).tolist() for kind in kinds] for body in bodies],
    }


if __name__ == "__main__":
    given = json.loads(input())
    for line in sys.stdin:
        print(json.dumps(run(given, **json.loads(line))), file=ANSWERS, flush=True)
