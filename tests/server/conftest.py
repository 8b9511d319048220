import pytest
from standins import world
from standins.models import Model
from standins.server import Server


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return world.write_folder(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="module")
def shared_model():
    """A scripted model for processes that outlive a test. `variables` point them at it."""
    standin = Model(world.script())
    with Server(standin) as server:
        standin.variables = {"OPENAI_API_KEY": standin.key, "OPENAI_BASE_URL": f"{server.url}/v1"}
        yield standin


@pytest.fixture
def scripted(shared_model):
    shared_model.script = world.script()
    shared_model.calls.clear()
    return shared_model
