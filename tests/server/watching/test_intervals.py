import random

import pytest

from citewell import UsageError
from citewell.service.watching.intervals import LONGEST, SHORTEST, parse_interval, written

TYPED = {
    "7d": ["7d", "1w", "7 days", " 7 D ", "weekly", "every week", "168h", "1\u00a0Week"],
    "90m": ["90m", "1.5h", "1h30m", "1 hour, 30 minutes", "90 MIN"],
    "30d": ["monthly", "1mo"],
    "1m": ["1m", "60s", "every minute"],
    "366d": ["1y 1d"],
}
REFUSED = {
    "is not an interval": ["", "7", "d", "-1d", "7 dys", "1e3s", "1,5h", "7d!", "٧d", "0 7 * * 1"],
    "from 1 minute to 366 days": ["0d", "59s", "367d", "999999999w"],
    "minutes or months": ["1M"],
}


def test_intervals_are_read_as_people_type_them():
    for meant, spellings in TYPED.items():
        assert {written(parse_interval(each)) for each in spellings} == {meant}


@pytest.mark.parametrize("why", REFUSED)
def test_a_refusal_says_why(why):
    for text in REFUSED[why]:
        with pytest.raises(UsageError, match=why):
            parse_interval(text)


def test_every_interval_survives_being_written():
    rng = random.Random(18)
    for unit in (1, 60, 3600, 86_400) * 200:
        seconds = unit * rng.randint(-(-SHORTEST // unit), LONGEST // unit)
        assert parse_interval(written(seconds)) == seconds


def test_any_text_is_within_the_limits_or_refused():
    rng, read = random.Random(18), []
    pieces = ["1", "30", "0", ".", ",", " ", "d", "h", "M", "s", "week", "every ", "-", "²", "\0"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        try:
            read.append(parse_interval(text))
        except UsageError as error:
            assert repr(text) in str(error)
    assert len(read) > 50 and all(SHORTEST <= seconds <= LONGEST for seconds in read)
