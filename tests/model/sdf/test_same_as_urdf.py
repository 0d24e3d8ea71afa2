"""One random robot, written in both formats, gives one description."""

from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from onorbit.base.pose import Pose


def words(values):
    return " ".join(repr(float(value)) for value in values)


def random_link(rng, name, placing):
    center, shape_pose, size, mass = rng.normal(size=6), rng.normal(size=6), rng.uniform(0.1, 1, 3), rng.uniform(1, 9)
    axes = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    tensor = axes * rng.uniform(1, 2, 3) @ axes.T
    moments = {f"i{'xyz'[i]}{'xyz'[j]}": float(tensor[i, j]) for i in range(3) for j in range(i, 3)}
    attributes = " ".join(f'{key}="{value!r}"' for key, value in moments.items())
    elements = "".join(f"<{key}>{value!r}</{key}>" for key, value in moments.items())
    urdf = (
        f'<link name="{name}"><inertial>{origin(center)}<mass value="{mass!r}"/><inertia {attributes}/></inertial>'
        f'<collision>{origin(shape_pose)}<geometry><box size="{words(size)}"/></geometry></collision></link>'
    )
    sdf = (
        f'<link name="{name}">{placing}<inertial><pose>{words(center)}</pose><mass>{mass!r}</mass>'
        f"<inertia>{elements}</inertia></inertial><collision><pose>{words(shape_pose)}</pose>"
        f"<geometry><box><size>{words(size)}</size></box></geometry></collision></link>"
    )
    return urdf, sdf


def origin(pose):
    return f'<origin xyz="{words(pose[:3])}" rpy="{words(pose[3:])}"/>'


def random_joint(rng, index):
    kind, parent = rng.choice(["fixed", "revolute", "continuous", "prismatic"]), f"link{rng.integers(index)}"
    pose, axis, (reach, effort, speed, damping, friction) = rng.normal(size=6), rng.normal(size=3), rng.uniform(1, 3, 5)
    start = f'<joint name="joint{index}" type="{kind}">'
    urdf = f'{start}<parent link="{parent}"/><child link="link{index}"/>{origin(pose)}'
    sdf = f'{start}<parent>{parent}</parent><child>link{index}</child><pose relative_to="{parent}">{words(pose)}</pose>'
    if kind != "fixed":
        urdf += (
            f'<axis xyz="{words(axis)}"/><limit lower="-1" upper="{reach}" effort="{effort}" velocity="{speed}"/>'
            f'<dynamics damping="{damping}" friction="{friction}"/>'
        )
        sdf += (
            f"<axis><xyz>{words(axis)}</xyz><limit><lower>-1</lower><upper>{reach}</upper><effort>{effort}</effort>"
            f"<velocity>{speed}</velocity></limit><dynamics><damping>{damping}</damping>"
            f"<friction>{friction}</friction></dynamics></axis>"
        )
    return urdf + "</joint>", sdf + "</joint>"


def assert_same(one, other):
    if isinstance(one, Pose):
        assert_same(one.position, other.position)
        assert_same(one.rotation, other.rotation)
    elif is_dataclass(one):
        assert type(one) is type(other)
        for name in (field.name for field in fields(one) if field.compare and field.name != "where"):
            assert_same(getattr(one, name), getattr(other, name))
    elif isinstance(one, tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    elif isinstance(one, float | np.ndarray):
        np.testing.assert_allclose(one, other, rtol=0, atol=1e-12)
    else:
        assert one == other


@pytest.mark.parametrize("seed", range(15))
def test_urdf_and_sdf_agree(sdf, seed):
    rng = np.random.default_rng(seed)
    parts = [random_link(rng, "link0", "")]
    for index in range(1, rng.integers(3, 15)):
        parts += [random_link(rng, f"link{index}", f'<pose relative_to="joint{index}"/>'), random_joint(rng, index)]
    urdf_body, sdf_body = ("".join(texts) for texts in zip(*parts, strict=True))
    from_urdf = sdf.read(sdf.write("robot.urdf", f'<robot name="m">{urdf_body}</robot>'))
    assert_same(from_urdf, sdf.model(sdf_body))
    assert_same(from_urdf, sdf.model('<include merge="true"><uri>robot.urdf</uri></include>'))
    assert_same(from_urdf, sdf.read(sdf.write("blocks.urdf", f'<robot name="m">{urdf_body}<gazebo/></robot>')))
