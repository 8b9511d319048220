"""The stems by which a claim finds its lines."""

import pytest

from citewell.checking.wording import stem


@pytest.mark.parametrize(
    ("noun", "verb"),
    [("suspension", "suspended"), ("Expansions", "expanding"), ("extension", "extends")],
)
def test_a_noun_has_the_stem_of_its_verb(noun, verb):
    assert stem(noun) == stem(verb)


@pytest.mark.parametrize(("one", "other"), [("pension", "pending"), ("tension", "tends")])
def test_words_that_only_look_related_keep_their_own_stems(one, other):
    assert stem(one) != stem(other)
