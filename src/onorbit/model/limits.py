"""The sizes past which a model is refused. Each is far above what a real station needs."""

from onorbit.base.text_files import MEGABYTE

MAX_XML_BYTES = 50 * MEGABYTE  # one file
MAX_XML_DEPTH = 200  # elements inside elements
MAX_XML_ELEMENTS = 1_000_000  # in all the files of one model or world
MAX_MESH_BYTES = 500 * MEGABYTE  # one file
MAX_TRIANGLES = 20_000_000  # in all the meshes of one model or world, counting a mesh once for each scale
MAX_LINKS = 10_000  # in one model
MAX_JOINTS = 20_000  # in one model
MAX_MODEL_DEPTH = 50  # models nested or included in models
MAX_MJCF_ELEMENTS = 100_000  # in one MJCF model, with all that it replicates and attaches
MAX_EXCLUSIONS = 100_000  # pairs of links that an MJCF model keeps from touching
MAX_XACRO_ELEMENTS = 250_000  # read or copied while one file expands
MAX_XACRO_CALLS = 50_000  # of macros, while one file expands
MAX_XACRO_CHARACTERS = 50_000_000  # evaluated while one file expands
MAX_MAGNITUDE = 1e30  # of a length, mass or inertia, so that their products stay finite
