"""The search for counterexamples can tell a true bound from a false one."""

import math

from support.search import UNIT, assert_search_breaks, search, units


def test_the_search_tells_a_sharp_bound_from_one_just_too_small():
    def case(draw, constant):
        a, b = units(draw, 2)
        return {"product": (a * b, constant * (a * a + b * b), 0)}

    search(case, examples=50, constant=0.5)
    assert_search_breaks(case, constant=0.499)


def test_the_search_rejects_a_bound_that_is_not_a_number():
    assert_search_breaks(lambda draw: {"nan": (draw(UNIT), math.nan, 0)})
