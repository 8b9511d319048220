"""The English words with which a source says that something was wrong, or no longer holds."""

import re


def _any_of(patterns: str) -> re.Pattern[str]:
    """They stand between commas and line breaks."""
    listed = filter(None, map(str.strip, re.split(r",\s|\n", patterns)))
    return re.compile(rf"\b(?:{'|'.join(listed)})\b", re.IGNORECASE)


CORRECTION = _any_of(r"""
    correct(?:ions?|ed), correct (?:figure|number|value|total|amount|date|name), errat(?:um|a)
    corrigend(?:um|a), clarif(?:ication|ied), amended, restat(?:ed|ement), revis(?:ed|ion)
    recalculated, incorrect(?:ly)?, wrong(?:ly)?, erroneous(?:ly)?, mistaken?(?:ly)?, inaccurate
    (?:in|an|\w+ing|clerical|typographical) error, typo, mis(?:stat|report|print|quot|identifi)\w*
    (?:over|under)(?:stat|count|estimat)ed, (?:earlier|previous|original) version
    should (?:have )?(?:read|said|been), contrary to, in fact, actually, after all, editor['’]s note
    (?:previously|originally|earlier|first) (?:stated|reported|said|published|given)
    as (?:stated|reported|said) (?:above|earlier|here)
""")
# Before a figure, these disown it.
DISOWNING = re.compile(r"\b(?:not|rather than|instead of)(?: \w+)? $", re.IGNORECASE)
UPDATE = re.compile(r"^\W*(?:updates?|addendum|postscript|breaking)\b[^.:]{0,30}:", re.IGNORECASE)
ENDING = _any_of(r"""
    clos(?:ed|es|ure|ing down), (?:will|to) close, shut(?:s|down|tered|ting)?, ceas(?:ed?|es)
    ended, (?:will|to) end, halt(?:ed|s), stopped, suspen(?:ded|ds|sion), paused, on hold, offline
    terminat(?:ed|es|ion), cancel(?:l?ed|s|lation), called off, abandon(?:ed|s), scrapped, shelved
    discontinu(?:ed|es), decommission(?:ed|ing), mothballed, dismantled, demolished, destroyed
    phased out, out of (?:service|business|use|date), end[ -]of[ -]life, no longer, any ?more
    withdr(?:awn|ew|aws|awal), retract(?:ed|s|ion), recall(?:ed|s), revok(?:ed|es), rescinded
    repealed, overturn(?:ed|s), overruled, reversed, quashed, struck down, annulled, void(?:ed)?
    lifted, abolished, expired, lapsed, banned, rejected, dropped, removed, stripped, disqualified
    deprecated, obsolete, supersed(?:ed|es), replaced (?:by|with), succeeded by, renamed
    postponed, delayed, deferred, rescheduled, (?:put|pushed) back, brought forward, relocated
    bankrupt(?:cy)?, insolven(?:t|cy), liquidat(?:ed|ion), into (?:administration|receivership)
    dissolved, disbanded, wound (?:up|down), collapsed, fell through, delisted, defaulted
    acquired by, (?:taken|took) over, merged, (?:was|been) (?:sold|bought), resign(?:ed|s|ation)
    step(?:ped|s) down, retired, dismissed, fired, ousted, died, ha(?:s|ve) (?:left|moved|lost)
    unreliable, invalid(?:ated)?, disproved, refuted, debunked, fraudulent, fabricated, falsified
    (?:not be|failed to) (?:replicated?|reproduced?), expression of concern
""")
LATER = _any_of(r"""
    now, since, later, subsequently, update[d:]?, latest, new(?:er|est)?, as of, effective
    currently, changed, raised, lowered, cut, rises?, rose, risen, fell, fallen, increased
    reduced, (?:following|next) year, follow-up, however
""")
# Closed on Mondays is not closed.
ROUTINE = _any_of(r"""
    (?:mon|tues|wednes|thurs|fri|satur|sun)days, weekends, holidays, (?:each|every) \w+, daily
    at night, overnight, for lunch, in (?:the )?(?:winter|summer)(?! (?:of )?\d), \d ?[ap]\.?m
    briefly, for (?:an?|one|two|a few) (?:hour|day|morning|afternoon)s?
""")
# What a page says of itself, and not of its subject.
HOUSEKEEPING = _any_of(r"""
    comments?, cookies?, newsletters?, subscri(?:be|ption)s?, privacy, copyright, advertis\w+
    photo(?:graph)?(?:er)?s?, captions?, credits?, bylines?, (?:hyper)?links?, layout, formatting
    mis-?spel(?:t|l\w+), spelling, punctuation, grammar, typos?, last (?:updated|modified|reviewed)
    related(?=:), see also, read more
""")
# How a text refers to its own subject without naming it.
ITS_SUBJECT = _any_of(r"""
    ^(?:\w+: )?(?:it|they|he|she|we), all \w+, operations, production, trading, status
    (?:the|this|these|its|our) (?:site|facility|company|firm|business|group|project|scheme|plan
    programme|program|service|product|deal|agreement|policy|rule|law|decision|study|trial|paper
    article|report|document|guidance|page|version|figures|results|findings|data|event|offer)
""")


def gained(cue: re.Pattern[str], text: str, was: str) -> bool:
    """Whether the text has such words, and the sentence that it replaces had fewer."""
    return len(cue.findall(text)) > len(cue.findall(was))
