"""Random worlds, whose true poses are drawn first as 4 × 4 matrices and then written in random frames."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from onorbit.model.description import Model


def matrix_of(pose):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(pose.orientation).as_matrix(), pose.position
    return matrix


def words(values):
    return " ".join(repr(float(value)) for value in values)


@dataclass
class Truth:
    """A frame's pose in the world, and the link that it moves with."""

    pose: np.ndarray
    link: str


@dataclass
class RandomWorld:
    workspace: object
    rng: np.random.Generator
    count: int = 0
    links: dict = field(default_factory=dict)  # name: (pose, pose of its visual)
    joints: dict = field(default_factory=dict)  # name: (pose, parent, child, axis in the world)
    frames: dict = field(default_factory=dict)  # name: Truth

    def write(self):
        known, body = {"world": Truth(np.eye(4), None)}, []
        for _ in range(2):
            body.append(self.nested_model(known, "", "world", depth=2, may_merge=False))
        return self.workspace.write_sdf("random.sdf", f'<world name="w">{"".join(body)}</world>')

    def name(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def pick(self, names):
        return list(names)[self.rng.integers(len(names))]

    def random_pose(self):
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_quat(self.rng.normal(size=4)).as_matrix()
        matrix[:3, 3] = self.rng.uniform(-2, 2, 3)
        return matrix

    def pose_element(self, pose, known, default):
        base = self.pick(known) if self.rng.random() < 0.7 else None
        local = np.linalg.inv(known[base].pose if base else default) @ pose
        rotation = Rotation.from_matrix(local[:3, :3])
        form, angles = [
            ("", rotation.as_euler("xyz")),
            ('degrees="true"', rotation.as_euler("xyz", degrees=True)),
            ('rotation_format="quat_xyzw"', rotation.as_quat()),
        ][self.rng.integers(3)]
        frame = f'relative_to="{base}"' if base else ""
        return f"<pose {frame} {form}>{words(local[:3, 3])} {words(angles)}</pose>"

    def nested_model(self, outer, outer_prefix, outer_frame, depth, may_merge=True):
        """Return a <model> or an <include>, and add what it holds to `outer`."""
        name, style = self.name("model"), self.pick(["inline", "include", "merge"][: 2 + may_merge])
        scope = "" if style == "merge" else f"{name}::"
        pose = self.random_pose()
        body, known, canonical = self.model_body(pose, outer_prefix + scope, depth)
        own = [key for key in known if key != "__model__"]
        placed = self.pick(own) if self.rng.random() < 0.5 else None
        placing = self.pose_element(known[placed].pose if placed else pose, outer, outer[outer_frame].pose)
        outer.update({scope + key: known[key] for key in own})
        if style != "merge":
            outer[name] = known["__model__"]
        if style == "inline":
            attribute = f'placement_frame="{placed}"' if placed else ""
            return f'<model name="{name}" canonical_link="{canonical}" {attribute}>{placing}{body}</model>'
        model = f'<model name="original{name}" canonical_link="{canonical}"><pose>9 9 9 1 1 1</pose>{body}</model>'
        file = self.workspace.write_sdf(f"{name}.sdf", model)
        placement = f"<placement_frame>{placed}</placement_frame>" if placed else ""
        merge = 'merge="true"' if style == "merge" else ""
        return f"<include {merge}><uri>{file}</uri><name>{name}</name>{placing}{placement}</include>"

    def model_body(self, pose, prefix, depth):
        canonical = self.name("link")
        known = {"__model__": Truth(pose, prefix + canonical)}
        parts = [self.link(canonical, known, prefix)]
        for _ in range(self.rng.integers(2, 9)):
            kind = self.pick(["link", "frame", "joint", "model"][: 3 + (depth > 0)])
            if kind == "model":
                parts.append(self.nested_model(known, prefix, "__model__", depth - 1))
            else:
                parts.append(getattr(self, kind)(self.name(kind), known, prefix))
        return "".join(self.rng.permutation(parts)), known, canonical

    def link(self, name, known, prefix):
        pose, visual = self.random_pose(), self.random_pose()
        placing = self.pose_element(pose, known, known["__model__"].pose)
        known[name] = Truth(pose, prefix + name)
        self.links[prefix + name] = pose, visual
        shape = f"{self.pose_element(visual, known, pose)}<geometry><box/></geometry>"
        return f'<link name="{name}">{placing}<visual name="v">{shape}</visual></link>'

    def frame(self, name, known, prefix):
        pose, carrier = self.random_pose(), self.pick(known)
        placing = self.pose_element(pose, known, known[carrier].pose)
        known[name] = self.frames[prefix + name] = Truth(pose, known[carrier].link)
        attachment = "" if carrier == "__model__" else f'attached_to="{carrier}"'
        return f'<frame name="{name}" {attachment}>{placing}</frame>'

    def joint(self, name, known, prefix):
        pose, child, parent = self.random_pose(), self.pick(known), self.pick(known)
        parent = "world" if known[parent].link == known[child].link else parent
        axis, axis_frame = self.random_pose()[:3, 0], self.pick([None, *known])
        written = (known[axis_frame].pose if axis_frame else pose)[:3, :3].T @ axis * 3
        expressed = f'expressed_in="{axis_frame}"' if axis_frame else ""
        placing = self.pose_element(pose, known, known[child].pose)
        self.joints[prefix + name] = pose, None if parent == "world" else known[parent].link, known[child].link, axis
        known[name] = Truth(pose, known[child].link)
        return (
            f'<joint name="{name}" type="revolute">{placing}<parent>{parent}</parent><child>{child}</child>'
            f"<axis><xyz {expressed}>{words(written)}</xyz></axis></joint>"
        )


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("seed", range(40))
def test_poses_and_attachments_match_matrix_algebra(sdf, seed):
    truth = RandomWorld(sdf, np.random.default_rng(seed))
    world = sdf.read(truth.write())
    assert not sdf.noted("warning")
    for model in world.models:
        prefix, origin = f"{model.name}::", matrix_of(model.pose)
        link_poses = {prefix + link.name: origin @ matrix_of(link.pose) for link in model.links}
        for link in model.links:
            pose, visual = truth.links.pop(prefix + link.name)
            assert_close(link_poses[prefix + link.name], pose)
            assert_close(pose @ matrix_of(link.visuals[0].pose), visual)
        for joint in model.joints:
            pose, parent, child, axis = truth.joints.pop(prefix + joint.name)
            assert (joint.parent and prefix + joint.parent, prefix + joint.child) == (parent, child)
            assert_close(origin @ matrix_of(joint.pose), pose)
            assert_close(pose[:3, :3] @ joint.axes[0].direction, axis)
        for frame in model.frames:
            expected = truth.frames.pop(prefix + frame.name)
            assert prefix + frame.link == expected.link
            assert_close(link_poses[expected.link] @ matrix_of(frame.pose), expected.pose)
    assert not truth.links | truth.joints | truth.frames


def test_chains_far_longer_than_the_recursion_limit(sdf):
    count = 3000
    frames = (f'<frame name="f{i}" attached_to="f{i + 1}"><pose>1 0 0 0 0 0</pose></frame>' for i in range(count))
    model = sdf.model("".join(frames) + f'<link name="f{count}"/>')
    assert isinstance(model, Model)
    assert (model.frames[0].link, model.frames[0].pose.position) == (f"f{count}", (count, 0, 0))


def test_a_distant_model_keeps_its_precision(sdf):
    world = sdf.world(
        '<model name="m"><pose>1e12 0 0 1 2 3</pose><link name="a"><pose>0.1 0.2 0.3 0 0 0</pose></link></model>'
    )
    assert world.models[0].links[0].pose.position == (0.1, 0.2, 0.3)
