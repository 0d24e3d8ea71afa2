{
 "format": 1,
 "models": [
  {
   "name": "craft",
   "joint_velocities": {
    "hinge": 0.05
   },
   "servos": {
    "shoulder": {
     "p": 40,
     "i": 5,
     "d": 15
    },
    "elbow": {}
   },
   "grippers": {
    "grip": {
     "frame": "hand",
     "distance": 2,
     "angle": 3.1,
     "speed": 2,
     "angular_speed": 5
    }
   },
   "tanks": [
    {
     "name": "fuel",
     "propellant": 3,
     "position": [
      0.1,
      0.2,
      0.1
     ]
    }
   ],
   "thrusters": [
    {
     "name": "a",
     "pwm_frequency": 3,
     "rise_time": 0.02,
     "watchdog": 0.9,
     "direction": [
      1,
      0,
      0
     ],
     "max_thrust": 1,
     "specific_impulse": 50
    },
    {
     "name": "b",
     "position": [
      0,
      0.1,
      0
     ],
     "watchdog": 0.5,
     "direction": [
      1,
      0,
      0
     ],
     "max_thrust": 1,
     "specific_impulse": 50
    }
   ],
   "faults": [
    {
     "thruster": "b",
     "type": "stuck",
     "time": 3
    },
    {
     "thruster": "b",
     "type": "dead",
     "time": 3.4
    }
   ],
   "wheels": [
    {
     "name": "w",
     "axis": [
      0,
      0,
      1
     ],
     "inertia": 0.01,
     "max_torque": 0.1,
     "max_speed": 300
    }
   ],
   "sensors": {
    "imu": {
     "type": "imu",
     "link": "base",
     "angular_velocity_noise": {
      "stddev": 0.001,
      "bias_stddev": 0.001
     }
    },
    "touch": {
     "type": "contact",
     "link": "base"
    },
    "lidar": {
     "type": "lidar",
     "link": "base",
     "position": [
      0,
      0,
      1
     ],
     "range": {
      "min": 0.1,
      "max": 50
     },
     "noise": 0.01,
     "horizontal": {
      "samples": 16,
      "min_angle": -1,
      "max_angle": 1
     }
    }
   },
   "file": "model0.xml"
  },
  {
   "name": "craft1",
   "position": [
    2.2,
    0,
    0
   ],
   "file": "model1.xml"
  },
  {
   "name": "craft2",
   "position": [
    8,
    0,
    0
   ],
   "file": "model2.xml"
  },
  {
   "name": "craft3",
   "position": [
    0,
    60,
    0
   ],
   "file": "model3.xml"
  }
 ],
 "orbit": {
  "type": "tle",
  "lines": [
   "1 25544U 98067A   08264.51782528 -.00002182  00000-0 -11606-4 0  2927",
   "2 25544  51.6416 247.4627 0006703 130.5360 325.0288 15.72125391563537"
  ]
 },
 "environment": {
  "solar_pressure": true,
  "rays": {
   "geometry": "collision"
  }
 },
 "controllers": [
  {
   "python": "jitter.py:Jitter",
   "rate": 2
  }
 ],
 "control": {
  "arm": {
   "type": "task_space",
   "model": "craft",
   "hand": "hand",
   "active": false,
   "rate": 5
  }
 },
 "phases": [
  {
   "name": "wait",
   "duration": 2
  },
  {
   "name": "reach",
   "set": {
    "arm": {
     "active": true
    }
   },
   "duration": 2
  },
  {
   "name": "drift",
   "set": {
    "arm": {
     "active": false
    }
   },
   "duration": 100000.0
  }
 ],
 "requirements": [
  {
   "name": "slow",
   "measure": "angular_speed",
   "of": "craft",
   "below": 0.2
  }
 ],
 "step": 0.01
}