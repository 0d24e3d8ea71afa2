import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.model.description import Joint, Link, Model
from onorbit.physics.samples import SampleNames
from onorbit.ros.relative_poses import relative_poses
from onorbit.ros.topics.transform_topics import transform_topics


def test_relative_poses_agree_with_scipy():
    random = np.random.default_rng(0)
    (child, parent), places = (Rotation.random(20, seed) for seed in (1, 2)), random.normal(size=(2, 20, 3))
    poses = relative_poses(np.c_[places[0], child.as_quat()], np.c_[places[1], parent.as_quat()])
    assert np.allclose(poses[:, :3], parent.inv().apply(places[0] - places[1]), atol=1e-14)
    assert Rotation.from_quat(poses[:, 3:]).approx_equal(parent.inv() * child, atol=1e-14).all()


def test_a_loop_of_joints_still_gives_a_tree():
    joints = [
        ("a", "b", "revolute"),
        ("b", "c", "fixed"),
        ("c", "a", "revolute"),
        ("a", "c", "ball"),
        (None, "d", "fixed"),
    ]
    model = Model("m", tuple(map(Link, "abcd")), tuple(Joint("j", kind, *ends) for *ends, kind in joints))
    names = SampleNames(("m",), ("m::a",), tuple(f"m::{link}" for link in "abcd"), (), (), ())
    edges = {
        topic.name: [(each["header"]["frame_id"], each["child_frame_id"]) for each in topic.constants["transforms"]]
        for topic in transform_topics(names, {"m": model})
    }
    assert edges == {
        "/tf": [("eci", "world"), ("world", "lvlh"), ("world", "a"), ("a", "b"), ("world", "d")],
        "/tf_static": [("b", "c")],
    }
