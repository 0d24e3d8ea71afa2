# 0 keeps the controller's own tolerance, and -1 lifts it.
string name
float64 position
float64 velocity
float64 acceleration
