# OLD NAMES
from onorbit.devices.frames.anchors import REFERENCE_FRAMES, WORLD, WORLD_BODY, Anchor, scene_frames

__all__ = ["REFERENCE_FRAMES", "WORLD", "WORLD_BODY", "Anchor", "scene_frames"]
# END
