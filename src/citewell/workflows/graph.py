"""The research graph: plan, search and read in parallel, write."""

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from citewell.domain.documents import Passage
from citewell.domain.report import Problem
from citewell.llm import tasks
from citewell.llm.errors import UnusableReplyError
from citewell.workflows.context import Context
from citewell.workflows.state import Found, State
from citewell.workflows.writer import write

PASSAGES_PER_QUERY = 14


async def planner(state: State, runtime: Runtime[Context]) -> State:
    context, question = runtime.context, state["question"]
    queries = [question]
    if model := await context.roles.get("research"):
        context.verifier.warm_up()
        context.record.say("planner", "Planning the searches")
        try:
            queries += await tasks.plan(model, question)
        except UnusableReplyError as error:
            message = f"{error} Only the question itself was searched for."
            context.record.note(Problem(kind="plan_failed", message=message))
    return {"queries": list({query.casefold(): query for query in queries}.values())}


def to_searches(state: State) -> list[Send]:
    return [Send("search", Found(query=query, passages=[])) for query in state["queries"]]


async def search(state: Found, runtime: Runtime[Context]) -> State:
    context, query = runtime.context, state["query"]
    passages = await context.library.evidence(query, PASSAGES_PER_QUERY)
    context.record.say("search", f"{len(passages)} passages bear on: {query}")
    return {"found": [Found(query=query, passages=[context.reference(p) for p in passages])]}


async def writer(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    # Each query's best, then each one's second best, so that a cut leaves every query something.
    ranked = sorted(
        ((rank, ref) for found in state["found"] for rank, ref in enumerate(found["passages"])),
        key=lambda pair: pair[0],
    )
    distinct: dict[tuple[str, int], Passage] = {}
    for _, reference in ranked:
        distinct.setdefault((reference["url"], reference["start"]), context.passage(reference))
    if not distinct:
        context.library.raise_if_outage()
        return {"parts": []}
    parts = await write(state["question"], list(distinct.values()), context)
    return {"parts": [part.model_dump(mode="json") for part in parts]}


def build() -> StateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node(planner)
    graph.add_node(search)
    graph.add_node(writer)
    graph.add_edge(START, "planner")
    graph.add_conditional_edges("planner", to_searches, ["search"])
    graph.add_edge("search", "writer")
    graph.add_edge("writer", END)
    return graph
