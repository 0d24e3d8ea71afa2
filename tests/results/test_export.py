import csv

import numpy as np
import pyarrow.parquet
import pytest

from onorbit.base.errors import InputError
from onorbit.results.exports.tables import _as_text, _file_stems, export
from onorbit.results.recording import read_recording


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_both_formats_hold_the_recorded_bits(finished, tmp_path):
    recording = read_recording(finished[1].folder)
    for file_format in ("csv", "parquet"):
        assert export(finished[1].folder, file_format, tmp_path) == (tmp_path, len(recording.topics))
    header, *cells = rows(tmp_path / "joint_states.csv")
    table = pyarrow.parquet.read_table(tmp_path / "joint_states.parquet")
    assert header == table.column_names
    assert np.array_equal(np.array(cells, float).T, [column.to_numpy() for column in table.columns])
    assert np.array_equal(table['velocity[sat::@slide,"x"]'], recording["/joint_states"]["velocity"][:, 1])
    assert np.array_equal(table["time"], recording["/joint_states"].time)


def test_no_name_becomes_a_formula(finished, tmp_path):
    export(finished[1].folder, out=tmp_path)
    for path in tmp_path.iterdir():
        assert all(heading[0].isalpha() for heading in rows(path)[0])
    assert "pose.position.x[sat::=1+1]" in rows(tmp_path / "gazebo.link_states.csv")[0]
    assert ["/gravityGradient/n1_1", "gravityGradient.n1_1.csv", "world", "sat::=1+1"] in [
        row[:2] + row[3:] for row in rows(tmp_path / "topics.csv")
    ]
    assert _as_text("=1+1::base") == "'=1+1::base"


def test_file_names_differ_in_more_than_case():
    assert list(_file_stems(["/drag/Arm", "/drag/arm", "/Topics"]).values()) == ["drag.Arm", "drag.arm-2", "Topics-2"]


def test_selection_and_bad_arguments(finished, tmp_path):
    export(finished[1].folder, out=tmp_path, topics=["/tf*"])
    assert {path.name for path in tmp_path.iterdir()} == {"tf.csv", "tf_static.csv", "topics.csv"}
    with pytest.raises(InputError, match="Known: csv, parquet"):
        export(finished[1].folder, "xlsx")
    with pytest.raises(InputError, match="cannot be written"):
        export(finished[1].folder, out=tmp_path / "tf.csv")
    with pytest.raises(InputError, match=r"holds no recording\.mcap"):
        export(tmp_path)
