"""Control laws with a memory, so that a state that is lost or comes twice changes the outcome."""

RATE = 50  # Hz


class Pd:
    def __init__(self, goal, p, d):
        self._goal, self._p, self._d, self._last = goal, p, d, 0.0

    def __call__(self, position):
        speed, self._last = (position - self._last) * RATE, position
        return self._p * (self._goal - position) - self._d * speed


def servo_law():
    law = Pd(0.5, 2.0, 0.8)
    return lambda angle: [law(angle)]


def thruster_law():
    law = Pd(0.2, 3.0, 1.6)

    def setpoints(x):
        push = law(x)
        return [min(max(push, 0.0), 1.0), min(max(-push, 0.0), 1.0)]

    return setpoints


def hardware_law(time, positions):
    """`a` ramps, `b` is sent after where `a` is, and the finger gets a force. The names are in reverse."""
    return {"name": ["finger", "b", "a"], "position": [positions["a"], 0.2 * time], "velocity": [0.2], "effort": [0.01]}
