import pytest

from citewell.checking.checker import Checker
from citewell.checking.claims import Claim, Excerpt
from citewell.checking.versions import named_in
from citewell.domain.documents import Document
from citewell.onnx.models import LocalModels
from citewell.settings import Settings


def test_only_a_number_after_a_name_is_a_version():
    question = "We run 2 TB on Marlow 12. By March 3, move 40 tables to Marlow 15.2 for Acme 5,000?"
    assert named_in(question) == ("12", "15.2")


@pytest.mark.parametrize(
    ("claim", "source", "fails"),
    [
        (
            "Remove the suffix, then restart 12.",
            "Remove the suffix, then restart the old one.",
            False,
        ),
        (
            "Remove the suffix, then restart 13.",
            "Remove the suffix, then restart the old one.",
            True,
        ),
        ("The option was added in version 12.", "The option was added in version 14.", True),
        ("The copy takes 12 hours.", "The copy takes a long time.", True),
    ],
)
def test_the_readers_version_needs_no_source_unless_that_names_another(claim, source, fails):
    checker = Checker(LocalModels(Settings.load(), lambda *_: None))
    excerpt = Excerpt.whole(Document(url="a", title="", text=source))
    assert checker.check(Claim(claim, versions=("12",)), [excerpt], entail=False).final == fails
