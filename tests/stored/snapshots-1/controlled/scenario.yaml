{
 "format": 1,
 "models": [
  {
   "name": "craft",
   "joint_positions": {
    "shoulder": -0.6,
    "elbow": 1.2
   },
   "thrusters": [
    {
     "name": "fan0",
     "direction": [
      1.0,
      0.0,
      0.0
     ],
     "type": "propeller",
     "diameter": 0.1,
     "max_input": 900,
     "watchdog": 0.6,
     "rotor": {
      "type": "first_order",
      "time_constant": 0.05
     },
     "thrust": {
      "type": "fluid_dynamics",
      "forward": 0.2
     }
    },
    {
     "name": "fan1",
     "direction": [
      0.0,
      1.0,
      0.0
     ],
     "type": "propeller",
     "diameter": 0.1,
     "max_input": 900,
     "watchdog": 0.6,
     "rotor": {
      "type": "first_order",
      "time_constant": 0.05
     },
     "thrust": {
      "type": "fluid_dynamics",
      "forward": 0.2
     }
    },
    {
     "name": "jet0",
     "direction": [
      1.0,
      0.0,
      0.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    },
    {
     "name": "jet1",
     "direction": [
      -1.0,
      -0.0,
      -0.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    },
    {
     "name": "jet2",
     "direction": [
      0.0,
      1.0,
      0.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    },
    {
     "name": "jet3",
     "direction": [
      -0.0,
      -1.0,
      -0.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    },
    {
     "name": "jet4",
     "direction": [
      0.0,
      0.0,
      1.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    },
    {
     "name": "jet5",
     "direction": [
      -0.0,
      -0.0,
      -1.0
     ],
     "max_thrust": 2,
     "min_impulse": 0.03
    }
   ],
   "wheels": [
    {
     "name": "w0",
     "axis": [
      1.0,
      0.0,
      0.0
     ],
     "inertia": 0.02,
     "max_torque": 0.5,
     "max_speed": 200
    },
    {
     "name": "w1",
     "axis": [
      0.0,
      1.0,
      0.0
     ],
     "inertia": 0.02,
     "max_torque": 0.5,
     "max_speed": 200
    },
    {
     "name": "w2",
     "axis": [
      0.0,
      0.0,
      1.0
     ],
     "inertia": 0.02,
     "max_torque": 0.5,
     "max_speed": 200
    }
   ],
   "sensors": {
    "feel": {
     "type": "force_torque",
     "joint": "wrist",
     "rate": 25,
     "force_noise": {
      "stddev": 0.01
     }
    },
    "eye": {
     "type": "lidar",
     "link": "base",
     "position": [
      0,
      0,
      1
     ],
     "rate": 3,
     "horizontal": {
      "samples": 4
     }
    }
   },
   "file": "model0.xml"
  },
  {
   "name": "bot",
   "position": [
    9,
    0,
    0
   ],
   "file": "model1.xml"
  }
 ],
 "orbit": {
  "semi_major_axis": 6928.137,
  "inclination": 35
 },
 "environment": {
  "medium": "air"
 },
 "controllers": [],
 "control": {
  "fly": {
   "type": "flight",
   "model": "craft",
   "torque_from": "wheels"
  },
  "point": {
   "type": "attitude",
   "model": "craft",
   "active": false
  },
  "calm": {
   "type": "rate_damping",
   "torque_from": "wheels",
   "model": "craft",
   "active": false
  },
  "yield": {
   "type": "impedance",
   "model": "craft",
   "sensor": "feel",
   "hand": "hand",
   "controlled": [
    "x",
    "y",
    "rz"
   ]
  },
  "reach": {
   "type": "task_space",
   "level": "force",
   "gains": {
    "integral": 0.5
   },
   "model": "craft",
   "active": false,
   "hand": "hand",
   "controlled": [
    "x",
    "y",
    "rz"
   ]
  }
 },
 "profiles": {
  "flyer": {
   "model": "craft",
   "links": {
    "tip": {
     "from_frame": "hand",
     "to_frame": "base"
    }
   }
  }
 },
 "phases": [
  {
   "name": "miss",
   "until": {
    "of": "fly",
    "measure": "time_left",
    "above": 1000000000.0
   },
   "timeout": 3,
   "on_timeout": "on"
  },
  {
   "name": "on",
   "until": {
    "of": "craft",
    "measure": "speed",
    "below": 9
   },
   "settle": 100000.0
  }
 ],
 "requirements": [
  {
   "name": "near",
   "measure": "distance",
   "of": "craft::hand",
   "below": 2,
   "during": [
    "on"
   ]
  }
 ],
 "step": "auto"
}