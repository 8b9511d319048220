"""`Researcher` and `AsyncResearcher`, and the wiring of the real parts behind them."""

from citewell.api.blocking import Researcher
from citewell.api.researcher import AsyncResearcher

__all__ = ["AsyncResearcher", "Researcher"]
