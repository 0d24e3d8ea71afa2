import math

import pytest

from onorbit import InputError
from onorbit.importers.launch.expressions import evaluate

ARGS = {"radius": 0.5, "count": 3, "robot": "ur5", "paused": False}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2. * pi * radius", math.pi),
        ("'' if paused else '-unpause'", "-unpause"),
        ("robot == 'ur5' and not paused", True),
        ("paused or count", 3),
        ("paused and nowhere", False),
        ("1 < count <= 2", False),
        ("robot in ['ur3', 'ur5']", True),
        ("robot.upper() + '_' + str(count - 1)", "UR5_2"),
        ("'%s/%02d' % (robot, count)", "ur5/03"),
        ("'{}-{:.2f}'.format(robot, radius)", "ur5-0.50"),
        ("f'{robot}_{radius:.1f}'", "ur5_0.5"),
        ("' '.join(['-J ' + j for j in 'a b c'.split() if j != 'b'])", "-J a -J c"),
        ("list(map(float, '1,2'.split(',')))[-1]", 2.0),
        ("{'ur5': 6}[robot] ** 2 // 5", 7),
        ("robot[:2] * 2", "urur"),
        ("paused == false", True),
    ],
)
def test_an_expression_has_pythons_value(text, expected):
    assert evaluate(text, ARGS, {}) == str(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raduis * 2", "Did you mean 'radius'"),
        ("open('notes.txt')", "knows no arg or function 'open'"),
        ("robot.__class__", "does not allow"),
        ("robot.zfill(9)", "does not allow"),
        ("(lambda: 1)()", "does not allow"),
        ("'{0.real}'.format(count)", "only fields"),
        ("1 +", "cannot be evaluated"),
        ("1 / 0", "ZeroDivisionError"),
        ("robot + count", "TypeError"),
        ("-" * 5000 + "1", "cannot be evaluated"),
        ("9 ** 9 ** 9", "limit"),
        ("robot * 10 ** 12", "limit"),
        ("[[0] * 9999] * 9999", "limit"),
        ("'%999999999d' % 1", "limit"),
        ("f'{count:999999999}'", "limit"),
        ("('a' * 9999).replace('a', 'a' * 9999)", "limit"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, ARGS, {})
