"""Messages on their way to the webhook."""

import html
import random
import re
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from standins import slack as standin
from standins.postgres import free_port
from standins.server import Reply
from standins.slack import error, is_signed

from citewell import UsageError
from citewell.net.webhook import Webhook, payload
from citewell.researcher.diagnosis import diagnose
from citewell.researcher.wiring import load_settings
from citewell.service.watching.delivery import KEPT_DAYS, back_off, deliver
from citewell.service.watching.messages import as_text
from citewell.settings import Settings
from citewell.store.outbox import Outbox
from citewell.store.runs import Store
from citewell.store.tables import messages

URL = "https://hooks.example/services/hidden"


class Post:
    def __init__(self, database):
        self.database, self.outbox = database, Outbox(database)

    def add(self, *texts):
        for body in (payload("test", text, {}) for text in texts):
            self.database.run(lambda connection, body=body: self.outbox.add(connection, body))
            self.wait(0.01)

    def wait(self, seconds):
        earlier = {name: messages.c[name] - seconds for name in ("due_at", "created_at")}
        self.database.change(messages.update().values(earlier))

    def deliver(self, after=0):
        self.wait(after)
        deliver(self.outbox, Webhook.of(load_settings()))

    def left(self):
        return self.database.value(sa.select(sa.func.count()).select_from(messages))


@pytest.fixture
def post():
    with closing(Store.of(load_settings())) as store:
        yield Post(store.database)


def test_a_signature_is_that_of_the_specifications_example():
    secret = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    settings = Settings.of({"CITEWELL_WEBHOOK_URL": URL, "CITEWELL_WEBHOOK_SECRET": secret})
    webhook = Webhook.of(settings)
    headers = webhook.headers("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, '{"test": 2432232314}')
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
    assert settings.redact(f"{URL} {secret}") == "(CITEWELL_WEBHOOK_URL) (CITEWELL_WEBHOOK_SECRET)"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("URL", url) for url in ("hooks.example/hidden", "ftp://a/hidden", "http://a:x/hidden")),
        *(("SECRET", secret) for secret in ("hidden words", "whsec_hiddenAA", "hiddén")),
    ],
)
def test_a_wrong_setting_is_named_and_not_repeated(name, value):
    settings = Settings.of({"CITEWELL_WEBHOOK_URL": URL, f"CITEWELL_WEBHOOK_{name}": value})
    with pytest.raises(UsageError, match=f"CITEWELL_WEBHOOK_{name}") as raised:
        Webhook.of(settings)
    assert "hidd" not in str(raised.value)


def test_a_message_is_sent_again_under_its_id_and_all_wait_for_retry_after(post, slack):
    slack.faults = [error("rollup_error"), error("rate_limited", 7200)]
    post.add("first")
    post.deliver()
    post.deliver(after=600)
    post.add("second")
    post.deliver(after=3600)
    assert len(slack.ids) == 2 and "429 (rate_limited)" in post.outbox.trouble()
    post.deliver(after=3600)
    assert [message["text"] for message in slack.posted] == ["first", "second"]
    assert len(set(slack.ids[:3])) == 1 and len(set(slack.ids)) == 2 and post.left() == 0
    assert all(map(is_signed, slack.server.requests))
    waits = [back_off(tries) for tries in (1, 2, 3, 7, 10**6)]
    assert waits[:4] == sorted(waits[:4]) and 1800 < waits[-1] <= 3600


@pytest.mark.parametrize("code", ["invalid_payload", "action_prohibited", "channel_is_archived"])
def test_a_refused_message_waits_for_other_settings(post, slack, serve, monkeypatch, code):
    slack.faults = [error(code)]
    post.add("refused", "next")
    post.deliver()
    post.deliver(after=86_400)
    assert [message["text"] for message in slack.posted] == ["next"]
    [check] = [check for check in diagnose(None) if check.name == "watches"]
    assert check.state == "broken" and code in check.detail
    slack.start(serve, monkeypatch)
    post.deliver()
    assert [message["text"] for message in slack.posted] == ["next", "refused"]


def test_no_failure_gives_the_address_away_or_follows_a_redirect(post, slack, monkeypatch, caplog):
    free = threading.Event()
    slack.faults = [Reply(f"No {standin.PATH}", 307, headers={"Location": standin.PATH})]
    post.add("moved")
    post.deliver()
    assert len(slack.ids) == 1 and "answered 307." in post.outbox.trouble()

    slack.server.handler = lambda request: free.wait(60) and Reply("ok")
    post.add("unanswered")
    with monkeypatch.context() as patch:
        patch.setattr("citewell.net.webhook.DEADLINE_SECONDS", 0.2)
        post.deliver()
    free.set()
    assert "did not answer" in post.outbox.trouble()

    monkeypatch.setenv("CITEWELL_WEBHOOK_URL", f"http://127.0.0.1:{free_port()}{standin.PATH}")
    post.deliver()
    assert "out of reach" in caplog.text
    assert standin.PATH not in caplog.text + str(post.database.rows(messages.select()))
    post.deliver(after=KEPT_DAYS * 86_400)
    assert post.left() == 0 and caplog.text.count("is dropped") == 2


def test_a_message_outlives_the_worker_that_was_sending_it(post, slack):
    post.add("taken")
    taken = post.outbox.take("a worker that then dies")
    post.deliver()
    assert slack.ids == []
    post.deliver(after=60)
    assert slack.ids == [taken.id]


def test_doctor_sends_a_message_only_when_live(slack, monkeypatch):
    monkeypatch.setattr("citewell.researcher.live.calls", lambda settings, model: {})
    assert ("webhook", "ok", "signed") in diagnose(None) and slack.ids == []
    assert diagnose(None, call_services=True)[-1][:2] == ("live: webhook", "ok")
    assert [message["type"] for message in slack.posted] == ["test"]


def test_a_pages_text_becomes_no_mention_link_or_line():
    assert as_text("Sales rose 1.5% in the U.S. & Canada.") == (
        "Sales rose 1.5% in the U.S. &amp; Canada."
    )
    rng = random.Random(18)
    pieces = ["<!channel>", "<@U1>", "<", "|", ">", "&lt;", "@", "here", "https", ":", "//", "www"]
    pieces += [".", "com", "1", " ", "\n", "\u202e", "\0"]
    for _ in range(3000):
        shown = as_text("".join(rng.choices(pieces, k=8)))
        assert not re.search(r"[<>\n\0\u202e]|&(?!amp;|lt;|gt;)", shown)
        assert not re.search(r"://|\w\.[a-z]{2}|@\w", html.unescape(shown))
