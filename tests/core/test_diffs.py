import random

import pytest

from thinktui.core.model.diffs import hunks_between, hunks_of_texts, lines_of


@pytest.mark.parametrize("seed", range(4))
def test_the_diff_of_two_long_texts_is_that_of_all_their_lines(seed):
    choose = random.Random(seed)
    for _ in range(100):
        pool = [f"{'x' * choose.choice([0, 5, 40, 700])}{number}\n" for number in range(choose.choice([1, 3, 500]))]
        old = "".join(choose.choices(pool, k=choose.randrange(200))).removesuffix(choose.choice(["", "\n"]))
        at = choose.choice([0, len(old), choose.randrange(len(old) + 1)])
        new = old[:at] + choose.choice(["", "y", *pool[:2]]) + old[at + choose.choice([0, 1, 90, 3000]) :]
        whole = hunks_between(lines_of(old), lines_of(new))
        assert list(map(vars, hunks_of_texts(old, new))) == list(map(vars, whole))
