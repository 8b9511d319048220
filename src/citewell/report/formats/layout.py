"""What a user can choose about an export."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

from citewell.domain.errors import UsageError, unknown_name

StyleName = Literal["numbered", "author-year"]


class Layout(NamedTuple):
    style: StyleName | Path = "numbered"  # a path is that of a CSL file
    appendix: bool = False
    charts: bool = True


def style_named(written: str) -> StyleName | Path:
    names: tuple[StyleName, ...] = get_args(StyleName)
    if name := next((name for name in names if name == written), None):
        return name
    if not written.lower().endswith(".csl"):
        raise unknown_name("citation style", written, [*names, "FILE.csl"])
    if not Path(written).is_file():
        raise UsageError(f"{written} is not a file. Give the path of a CSL style.")
    return Path(written)
