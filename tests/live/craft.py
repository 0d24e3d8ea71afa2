"""The scene of the live tests: a free flyer with one joint, two thrusters and a camera that sees a ball."""

from tests.scenes import joint, link, robot, write_scenario

EFFORT, THRUST, IMAGE = "/craft/effort_controller/command", "/thrust", "/eye/image_raw"


def write_craft(folder, **keys):
    body = robot(
        link("base", 10, (2, 2, 2)),
        link("arm", 1),
        link("boom", 0.1),
        joint("j", "base", "arm", axis=(1, 0, 0)),
        joint("weld", "base", "boom", "fixed"),
    )
    ball = robot(link("ball", inner='<visual><geometry><sphere radius="1"/></geometry></visual>'))
    thrusters = [{"name": f"t{sign}", "direction": [sign, 0, 0], "max_thrust": 50} for sign in (1, -1)]
    camera = {"type": "camera", "link": "base", "rate": 2, "width": 320, "height": 240, "topic": "eye"}
    camera |= {"record": False}
    flyer = {"xml": body, "thrusters": thrusters, "ros_subscriber": {"thrusters": THRUST}, "sensors": {"eye": camera}}
    return write_scenario(folder, flyer, {"xml": ball, "position": [6, 0, 0]}, **keys)
