"""Finding a text as whole words, also where its occurrences overlap."""

import re

from hypothesis import given
from hypothesis import strategies as st

from omoide.language.whole_words import comparable, match


@given(st.text("a-", min_size=1, max_size=3), st.integers(1, 3), st.integers(1, 8), st.text("a-", max_size=4))
def test_a_whole_occurrence_is_found_among_overlapping_ones(unit, times, run, rest):
    wanted, text = comparable(unit * times), "a" + unit * run + rest
    before, after = ("(?<!a)" if wanted[0] == "a" else ""), ("(?!a)" if wanted[-1] == "a" else "")

    if re.search(before + wanted + after, text):
        assert match(wanted, text) == "whole"
    else:
        assert match(wanted, text) == ("partial" if wanted in text else "none")
