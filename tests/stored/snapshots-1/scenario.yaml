{
 "format": 1,
 "models": [
  {
   "name": "craft",
   "joint_velocities": {
    "j": 1
   },
   "file": "model0.xml"
  }
 ],
 "duration": 600,
 "step": 0.001,
 "recording": {
  "rate": 0.1,
  "topics": [
   "/joint_states"
  ]
 },
 "compare": {
  "fast": {
   "models.craft.joint_velocities.j": 2
  }
 }
}