import pytest
from standins.slack import Slack


@pytest.fixture
def slack(serve, monkeypatch):
    return Slack().start(serve, monkeypatch)
