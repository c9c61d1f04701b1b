"""Names in any script are broken into lines without loss."""

import random
import re

from fairreport.render.names import isolated, places, wrapped


def letters(text):
    return re.sub("[\\s\u2068\u2069\u200e]", "", text)


def test_a_wrapped_name_keeps_every_letter_fits_and_closes_each_isolate_on_its_line():
    chance = random.Random(0)
    for _ in range(300):
        names = ("".join(chance.choices("aB_- 東京אבعر", k=chance.randint(1, 60))) for _ in range(2))
        text, width = " ÷ ".join(map(isolated, names)), chance.randint(5, 48)
        broken = wrapped(text, width)
        assert letters(broken) == letters(text)
        assert wrapped(broken, 30) == wrapped(text, 30)
        for line in broken.split("\n"):
            assert line.count("\u2068") == line.count("\u2069")
            # A wide letter may straddle the edge.
            assert places(letters(line)) <= width + 1


def test_a_code_breaks_at_an_underscore():
    assert wrapped("AMERICAN_INDIAN_OR_ALASKA_NATIVE") == "AMERICAN_INDIAN_OR_\nALASKA_NATIVE"
