"""The graph that langgraph.json gives to LangGraph Studio. It takes `{"question": "..."}`."""

from citewell import AsyncResearcher

graph = AsyncResearcher().graph(review=True)
