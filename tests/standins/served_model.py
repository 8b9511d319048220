"""A scripted model for processes that outlive a test."""

from contextlib import contextmanager

from standins import world
from standins.models import Model
from standins.server import Server


@contextmanager
def served_model():
    """Its `variables` point a process at it."""
    standin = Model(world.script())
    with Server(standin) as server:
        standin.variables = {"OPENAI_API_KEY": standin.key, "OPENAI_BASE_URL": f"{server.url}/v1"}
        yield standin
