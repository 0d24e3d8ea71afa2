"""Scenes for cameras and lidars: an eye at the origin that looks along x, and things for it to see."""

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from tests.scenes import link, load_quietly, numbers, robot, write_scenario

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKER_ID = 7


def visual(shape, xyz=(0, 0, 0), rpy=(0, 0, 0), rgba=(1, 1, 1, 1), texture=None):
    image = f'<texture filename="{texture}"/>' if texture else ""
    material = f'<material name=""><color rgba="{numbers(rgba)}"/>{image}</material>' if rgba else ""
    origin = f'<origin xyz="{numbers(xyz)}" rpy="{numbers(rpy)}"/>'
    return f"<visual>{origin}<geometry>{shape}</geometry>{material}</visual>"


def box(*size):
    return f'<box size="{numbers(size)}"/>'


def thing(*visuals, **keys):
    return {"xml": robot(link("body", inner="".join(visuals))), "frame": "world", **keys}


def watch(folder, sensor, *things, eye=None, **keys):
    """Return the simulation and its one sensor. `eye` is the model that carries it."""
    carrier = (eye or thing()) | {"sensors": {"eye": {"link": "body", **sensor}}}
    environment = {"drag": False, "contacts": False, **keys.pop("environment", {})}
    sim = load_quietly(write_scenario(folder, carrier, *things, environment=environment, **keys))
    return sim, sim.device("craft_eye_sensor")


def facing(direction):
    """An orientation whose x points along a direction."""
    return Rotation.align_vectors([direction], [(1, 0, 0)])[0]


def write_marker(folder):
    """The black square spans three quarters of the image."""
    Image.fromarray(np.pad(cv2.aruco.generateImageMarker(DICTIONARY, MARKER_ID, 6), 1, constant_values=255)).save(
        folder / "marker.png"
    )
    return "marker.png"


def find_marker(pixels, info, side):
    """Return the marker's centre and axes in the optical frame, as OpenCV finds them."""
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(DICTIONARY, settings).detectMarkers(pixels)
    assert ids is not None, "no marker was found"
    assert ids.ravel().tolist() == [MARKER_ID]
    square = side / 2 * np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)], float)
    _, turn, position = cv2.solvePnP(square, corners[0], info.matrix, info.distortion, flags=cv2.SOLVEPNP_ITERATIVE)
    return position.ravel(), Rotation.from_rotvec(turn.ravel()).as_matrix()


def sphere_ranges(directions, centre, radius):
    along = directions @ centre
    room = radius**2 - np.dot(centre, centre) + along**2
    return np.where((room > 0) & (along > 0), along - np.sqrt(np.abs(room)), np.inf)


def beams(lidar):
    around, up = np.meshgrid(lidar.azimuths, lidar.elevations)
    return np.stack((np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)), axis=-1)


def fan(samples, half_angle):
    return {"samples": samples, "min_angle": -half_angle, "max_angle": half_angle}
