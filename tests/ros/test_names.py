import random
import re

import pytest

from onorbit.base.errors import InputError
from onorbit.parts.ros_names import frame_names, short_names, topic_parts
from onorbit.ros.selection import match_topics

TOKEN = "[A-Za-z](_?[A-Za-z0-9])*"


def test_a_name_is_scoped_only_where_it_must_be():
    links = ["a::base", "a::arm::hand", "b::base", "b::dish", "b::lvlh"]
    assert frame_names(links) == ["a/base", "arm/hand", "b/base", "dish", "b/lvlh"]
    assert short_names(["a::joint-1", "a::slide/x"]) == ["joint-1", "slide/x"]


def test_a_valid_name_is_never_displaced():
    assert topic_parts(["a-b", "a_b", "a b", "a_b_2", "Flügel", "3"]) == [
        "a_b_3",
        "a_b",
        "a_b_4",
        "a_b_2",
        "Flugel",
        "n3",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_links_get_valid_distinct_names(seed):
    choose = random.Random(seed)
    pieces = ["a", "_", "2", "/", "::", " ", "=1+1", "<script>", "翼", "world", "m", "x" * 200]
    links = {f"{choose.choice('mn')}::{''.join(choose.choices(pieces, k=choose.randint(1, 3)))}" for _ in range(150)}
    frames = frame_names(sorted(links))
    parts = topic_parts(frames)
    assert len({*frames, "eci", "world", "lvlh"}) == len(links) + 3
    assert len(set(parts)) == len(links)
    assert all(re.fullmatch(f"{TOKEN}(/{TOKEN})*", part) and len(part) < 200 for part in parts)


def test_patterns():
    names = ["/tf", "/tf_static", "/drag/a/base"]
    assert match_topics(["drag/*", " /tf"], names) == ["/tf", "/drag/a/base"]
    with pytest.raises(InputError, match=r"'/tf_statik' matches no topic.*Did you mean '/tf_static'.*/drag/a/base"):
        match_topics(["/tf", "/tf_statik"], names)
