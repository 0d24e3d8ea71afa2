"""One impact in Drake, with point contact. It runs in an environment of its own, and knows nothing of onorbit.

It is asked and answers as `exudyn_impact.py` does. Reading the force takes a call into Python at every step, so the
peak comes from one run and the time from another, which reads nothing.
"""

import json
import sys
import time

import numpy as np
from pydrake.geometry import AddContactMaterial, ProximityProperties, Sphere
from pydrake.math import RigidTransform
from pydrake.multibody.math import SpatialVelocity
from pydrake.multibody.plant import AddMultibodyPlant, CoulombFriction, MultibodyPlantConfig
from pydrake.multibody.tree import RotationalInertia, SpatialInertia
from pydrake.systems.analysis import ApplySimulatorConfig, Simulator, SimulatorConfig
from pydrake.systems.framework import DiagramBuilder

DISCRETE = ("lagged", "similar")


def fly(case: dict, is_watched: bool, method: str, step: float, creep: float, tolerance: float | None = None) -> dict:
    config, builder, bodies = MultibodyPlantConfig(), DiagramBuilder(), []
    config.time_step, config.stiction_tolerance, config.contact_model = step * (method in DISCRETE), creep, "point"
    if method in DISCRETE:
        config.discrete_contact_approximation = method
    plant, _ = AddMultibodyPlant(config, builder)
    plant.mutable_gravity_field().set_gravity_vector([0, 0, 0])
    for number, one in enumerate(case["craft"]):
        inertia = SpatialInertia.MakeFromCentralInertia(one["mass"], [0, 0, 0], RotationalInertia(*one["moments"]))
        bodies.append(plant.AddRigidBody(f"craft{number}", inertia))
        AddContactMaterial(
            properties=(material := ProximityProperties()),
            dissipation=case["hysteresis"] / case["impact"],
            point_stiffness=2 * case["stiffness"],  # the two act in series
            friction=CoulombFriction(case["friction"], case["friction"]),
        )
        plant.RegisterCollisionGeometry(bodies[-1], RigidTransform(one["center"]), Sphere(one["radius"]), "a", material)
    plant.Finalize()
    simulator = Simulator(builder.Build())
    if method not in DISCRETE:
        keys = {"use_error_control": tolerance is not None, "accuracy": tolerance or 1e-4, "max_step_size": step}
        ApplySimulatorConfig(SimulatorConfig(integration_scheme=method, **keys), simulator)
    context, forces = plant.GetMyMutableContextFromRoot(simulator.get_mutable_context()), [0.0]
    for body, one in zip(bodies, case["craft"], strict=True):
        plant.SetFreeBodyPose(context, body, RigidTransform(one["position"]))
        plant.SetFreeBodySpatialVelocity(context, body, SpatialVelocity(one["angular_velocity"], one["velocity"]))

    def watch(_: object) -> None:
        results = plant.get_contact_results_output_port().Eval(context)
        if results.num_point_pair_contacts():
            forces.append(np.linalg.norm(results.point_pair_contact_info(0).contact_force()))

    if is_watched:
        simulator.set_monitor(watch)
    simulator.Initialize()
    began = time.process_time()
    simulator.AdvanceTo(case["duration"])
    seconds = time.process_time() - began
    velocities = plant.GetVelocities(context).reshape(2, 2, 3)[:, ::-1]
    return {"seconds": seconds, "peak": max(forces), "velocities": velocities.tolist()}


def run(case: dict, **settings: object) -> dict | None:
    try:
        return fly(case, True, **settings) | {"seconds": fly(case, False, **settings)["seconds"]}
    except RuntimeError as error:
        print(settings, error, file=sys.stderr)
        return None


if __name__ == "__main__":
    given = json.loads(input())
    for line in sys.stdin:
        print(json.dumps(run(given, **json.loads(line))), flush=True)
