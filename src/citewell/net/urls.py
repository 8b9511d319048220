"""Telling when two URLs are the same page."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

_TRACKING = re.compile(
    r"utm_.*|.*clid|mc_[ce]id|igshid|_hsenc|_hsmi|_ga|mkt_tok|ref|ref_src|srsltid", re.IGNORECASE
)


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def canonical(url: str) -> str:
    """A key that ignores the scheme, `www.`, fragments and tracking parameters. Not an address."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    host = re.sub(r"^www\.|:(80|443)$", "", parts.netloc.lower())
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    return f"{host}{parts.path.rstrip('/')}{'?' if query else ''}{query}"
