"""Flies two satellites in brahe. It runs in brahe's own environment: JSON in the argument, and JSON out."""

import json
import sys
import time

import brahe
import numpy as np

case = json.loads(sys.argv[1])
brahe.set_global_eop_provider(brahe.FileEOPProvider.from_standard_file(case["orientation_file"], True, "Hold"))
brahe.set_global_space_weather_provider(
    brahe.StaticSpaceWeatherProvider.from_values(1.0, case["ap"], case["f107"], case["f107a"], 0)
)
value = brahe.ParameterSource.value
forces = brahe.ForceModelConfig(
    gravity=brahe.GravityConfiguration(degree=case["degree"], order=case["degree"]),
    drag=brahe.DragConfiguration(brahe.AtmosphericModel.NRLMSISE00, value(case["area"]), value(case["coefficient"])),
    third_body=[
        brahe.ThirdBodyConfiguration(body, brahe.EphemerisSource.LowPrecision)
        for body in (brahe.ThirdBody.SUN, brahe.ThirdBody.MOON)
    ],
    mass=value(case["mass"]),
)
start, flights = brahe.Epoch(case["start"] + "Z"), []
for method, tolerance in case["settings"]:
    settings = brahe.NumericalPropagationConfig.with_method(getattr(brahe.IntegrationMethod, method))
    settings = settings.with_rel_tol(tolerance).with_abs_tol(1e3 * tolerance)
    began, ends = time.process_time(), []
    for state in case["states"]:
        propagator = brahe.NumericalOrbitPropagator(start, np.array(state), settings, forces, None)
        propagator.propagate_to(start + case["duration"])
        ends.append(propagator.current_state()[:3].tolist())
    flights.append({"seconds": time.process_time() - began, "ends": ends})
print(json.dumps(flights))
