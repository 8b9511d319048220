import pytest
from standins import world
from standins.served_model import served_model


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return world.write_folder(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="module")
def shared_model():
    with served_model() as standin:
        yield standin


@pytest.fixture
def scripted(shared_model):
    shared_model.script = world.script()
    shared_model.calls.clear()
    return shared_model
