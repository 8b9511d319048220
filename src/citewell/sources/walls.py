"""Telling a page that is only a cookie wall, paywall or CAPTCHA from one with something to say."""

import re

from citewell.domain.documents import Document
from citewell.domain.errors import UnreadableError
from citewell.reading.sentences import spans

# A wall is short, and speaks to the visitor. An article about walls is longer, or does neither.
LONGEST_WALL = 3000
# What is left of a page once the wall's own sentences are set aside must be at least this long.
LEAST_CONTENT = 400

_WALLS = {
    "a CAPTCHA or bot check": r"""
        (verify|verifying|confirm|prove)\s(that\s)?you('re|\sare)\s(a\s)? (human|not\sa\s(ro)?bot)
        | are\syou\sa\s(robot|human) | (i'm|i\sam)\snot\sa\srobot
        | checking\s(your\sbrowser|if\sthe\ssite)
        | (complete|solve)\sthe\s(captcha|security\scheck|challenge)
        | unusual\s(traffic|activity)\sfrom\syour
        | (enable|turn\son)\s(javascript|js)\b
        | you\shave\sbeen\sblocked | press\s(&|and)\shold
        | (don't|do\snot)\shave\spermission\sto\saccess | security\sof\syour\sconnection
        | kein\sroboter | pas\sun\srobot | 人机验证 | 请.{0,8}(验证码|安全验证)
    """,
    "a paywall or sign-in page": r"""
        (subscribe|sign\s(in|up)|log\s?in|register|create\san?\s(free\s)?account)\b[^.!?]{0,40}
            \bto\s(continue|keep\sreading|read|unlock|view|access)
        | to\s(continue|keep)\sreading | already\s(a\s(subscriber|member)|have\san\saccount)
        | (article|content|story)\sis\s(\w+\s){0,3}(for|to)\s(\w+\s){0,2}(subscribers|members)
        | you('ve|\shave)\s(reached|used|read)\s[^.!?]{0,40}(limit|articles)
        | jetzt\sabonnieren | um\sweiterzulesen | réservé\saux\sabonnés
        | (登录|订阅)后.{0,4}(阅读|查看)
    """,
    "a cookie wall": r"""
        \b(we|our\s(web)?site|this\s(web)?site)\s(and\sour\s[\w\s]{0,20}partners\s)?
            uses?\s(\w+\s){0,3}cookies
        | (accept|reject|allow|decline)\s(all\s)?cookies
        | (click|select)(ing)?\s\W?(accept|agree|reject)
        | we\s(value|care\sabout)\syour\sprivacy
        | (manage|change)\s(your\s)?(cookie|consent|privacy)
        | (verwenden|nutzen|verwendet)\scookies | utilisons\sdes\scookies | utilizamos\scookies
    """,
}
_PATTERNS = {name: re.compile(text, re.IGNORECASE | re.VERBOSE) for name, text in _WALLS.items()}
_WALL_TALK = re.compile(
    r"\b(you|your|we|our|cookies?|consent|subscri\w+|advertising|ads|partners)\b", re.IGNORECASE
)


class WallError(UnreadableError):
    """The server answered, but not with the page."""


def refuse_wall(document: Document) -> None:
    if document.page_starts or len(document.text) > LONGEST_WALL:
        return
    text = document.text.replace("’", "'")
    for name, pattern in _PATTERNS.items():
        if pattern.search(f"{document.title}. {text}"):
            sentences = [text[start:end] for start, end in spans(text)]
            rest = sum(len(s) for s in sentences if not (pattern.search(s) or _WALL_TALK.search(s)))
            # A paywall often shows an article's opening, which must not pass for the article.
            if rest < LEAST_CONTENT and (rest < len(text) / 2 or "cookie" not in name):
                raise WallError(f"it is only {name}")
