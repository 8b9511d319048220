"""Runs in GPT Researcher's own environment: researches the question, and prints the report."""

import asyncio
import os
import sys

from gpt_researcher import GPTResearcher
from gpt_researcher.retrievers import TavilySearch

# It has no setting for Tavily's address.
TavilySearch.base_url = property(lambda _: f"{os.environ['TAVILY_URL']}/search", lambda *_: None)


async def main():
    researcher = GPTResearcher(sys.argv[1], verbose=False)
    await researcher.conduct_research()
    print(await researcher.write_report())


asyncio.run(main())
