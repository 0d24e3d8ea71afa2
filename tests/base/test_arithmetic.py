import math

import pytest

from onorbit.base.arithmetic import BadArithmetic, evaluate

NAMES = {"pi": math.pi, "sqrt": math.sqrt, "atan2": math.atan2}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1000.0/60.0*2.0*pi", 1000 / 60 * 2 * math.pi),
        (" 1 - 2 - 3 ", -4),
        ("2 + 3 * 4 ^ 2", 50),
        ("-2^2", 4),
        ("2^3^2", 64),
        ("2^-1 + --.5e1", 5.5),
        ("-7 % 4", -3),
        ("sqrt 4 + atan2(1, (2 - 1))", 2 + math.pi / 4),
        ("007", 7),
    ],
)
def test_values(text, value):
    assert evaluate(text, NAMES) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 +",
        "(1",
        "1)",
        "1 2",
        "1,5",
        "1/0",
        "sqrt(-1)",
        "9^9^9^9",
        "1e999",
        "x",
        "sqrt",
        "sqrt(1, 2)",
        "pi.real",
        "²",
    ],
)
def test_what_is_not_arithmetic_is_refused(text):
    with pytest.raises(BadArithmetic):
        evaluate(text, NAMES)


@pytest.mark.parametrize("text", ["(" * 400 + "1" + ")" * 400, "-" * 900 + "1", "1+" * 600 + "1"])
def test_limits(text):
    with pytest.raises(BadArithmetic, match="limit"):
        evaluate(text, NAMES)
