"""The loopback model, search and sites, which count and time all that is asked of them."""

import json
import re
import time
from contextlib import ExitStack
from itertools import cycle, islice

from standins.models import OpenAI, events, tokens
from standins.server import Reply, Server, json_reply
from standins.tavily import site

from citewell.reading.sentences import spans

CALL_SECONDS, TOKEN_SECONDS, SEARCH_SECONDS = 0.4, 0.01, 0.8
REPORT_TOKENS, STATEMENTS = 2000, 60
VERDICT_TOKENS = 13  # as in a capable model's replies
AGAIN = "Background and history: "
# What each wrong statement adds to a true one. The writer puts one in every tenth statement.
INVENTIONS = {
    "73,519": ", at a cost of 73,519 dollars",
    "https://invented.example/a": ", says [a study](https://invented.example/a)",
    "a triumph beyond measure": ', which was called "a triumph beyond measure"',
    "41.7%": ", after a rise of 41.7%",
    "https://invented.example/b": " ([source](https://invented.example/b))",
    "doomed from the outset": ', though it was "doomed from the outset"',
}


def sentences(text, shortest=40, longest=125):
    found = (" ".join(text[start:end].split()) for start, end in spans(text))
    return [
        s for s in found if shortest < len(s) < longest and re.fullmatch(r"[A-Z][^\[\]|]*\.", s)
    ]


class Stage(ExitStack):
    def __init__(self, trial):
        super().__init__()
        self.trial, self.tokens, self.calls, self.busy = trial, 0, 0, []
        self.writers_prompt, self.critiques = "", 0
        self.sites = [
            [
                self.enter_context(Server(site({"/page": page}), f"127.0.{group + 1}.{n + 1}"))
                for n, page in enumerate(pages)
            ]
            for group, pages in enumerate(trial.pages)
        ]
        self.model_url = self.enter_context(Server(self._model)).url
        self.search_url = self.enter_context(Server(self._search)).url

    @property
    def pages_read(self):
        servers = [server for group in self.sites for server in group]
        return sum(any(r.path == "/page" for r in server.requests) for server in servers)

    @property
    def floor(self):
        """The seconds in which the agent had a model call or a search under way."""
        total = reached = 0
        for start, end in sorted(self.busy):
            total, reached = total + max(end - max(start, reached), 0), max(reached, end)
        return total

    def _wait(self, seconds):
        self.busy.append((time.monotonic(), time.monotonic() + seconds))
        time.sleep(seconds)

    def _search(self, request):
        """A sub-question leads to its first pages. Asked again, it leads to the next ones."""
        query, count = request.json["query"], request.json["max_results"]
        whole = query == self.trial.question[:400].strip() or query == self.trial.question[:400]
        group = -1 if whole else [q in query for q in self.trial.questions].index(True)
        skipped = count * (whole or query.startswith(AGAIN))
        pages = (self.sites[group][skipped:] or self.sites[group])[:count]
        self._wait(SEARCH_SECONDS)
        hits = [{"url": f"{s.url}/page", "title": "A page", "content": "A page."} for s in pages]
        return json_reply({"results": hits})

    def _model(self, request):
        call = OpenAI().read(request.json)
        text = self._answer(call)
        used = tokens(call.text + (json.dumps(call.schema) if call.schema else ""))
        self.tokens, self.calls = self.tokens + used + tokens(text), self.calls + 1
        if not request.json.get("stream"):
            self._wait(CALL_SECONDS + TOKEN_SECONDS * tokens(text))
            return OpenAI().reply(request, text, False, used, tokens(text))
        head = {"id": "c", "created": 1, "model": "m", "object": "chat.completion.chunk"}
        began = time.monotonic()

        def chunks():
            for at in range(0, len(text), 16):
                due = began + CALL_SECONDS + TOKEN_SECONDS * (at + 16) / 4
                time.sleep(max(due - time.monotonic(), 0))
                choice = {"index": 0, "delta": {"content": text[at : at + 16]}}
                yield None, head | {"choices": [choice]}
            self.busy.append((began, time.monotonic()))
            yield None, head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
            yield None, "[DONE]"

        reply: Reply = events(chunks())
        return reply

    def _answer(self, call):
        """Replies are padded to the lengths that the benchmark fixes."""
        questions, fields = self.trial.questions, call.fields
        items = re.findall(r"^(\d+)\. (.*)", call.turns[-1], re.MULTILINE)
        if "brief" in fields:
            reply, length = {"brief": self.trial.question}, 150
        elif "topics" in fields:
            reply, length = {"topics": [{"question": q} for q in questions]}, 150
        elif "findings" in fields:
            notes = [
                {"claim": f"It is recorded that {said[0]}", "evidence": [label]}
                for label, text in call.evidence.items()
                if (said := sentences(text))
            ]
            reply, length = {"findings": notes[:6], "action": "finish"}, 250 + 50
        elif "follow_ups" in fields:
            self.critiques += 1
            again = [{"question": AGAIN + q} for q in questions] * (self.critiques == 1)
            reply, length = {"summary": "So far, so good.", "follow_ups": again}, 150
        elif "verdicts" in fields:  # the worst judge: it passes everything
            opinions = [{"number": int(n), "verdict": "supported"} for n, _ in items]
            reply, length = {"verdicts": opinions}, VERDICT_TOKENS * len(items)
        elif "rewrites" in fields:  # and the worst repair: it changes nothing
            reply = {"rewrites": [{"number": n, "text": text} for n, text in items]}
            length = 40 * len(items)
        elif "agent_role_prompt" in call.text:
            reply, length = {"server": "Research agent", "agent_role_prompt": "You research."}, 50
        elif "search queries to research" in call.text:
            reply, length = [*questions, *(AGAIN + q for q in questions[:2])], 50
        else:
            return self._report(call)
        return json.dumps(reply).ljust(4 * length - 1)

    def _report(self, call):
        """Sentences of its prompt, with words put before them so that none is a plain copy."""
        self.writers_prompt = call.text
        evidence = {f" [{label}]": text for label, text in call.evidence.items()} or {"": call.text}
        said = [(s, cite) for cite, text in evidence.items() for s in sentences(text, 30, 160)]
        said.sort(key=lambda pair: abs(len(pair[0]) - 90))
        leads = [
            "It is recorded that",
            "One source notes that",
            "We learn that",
            "It is known that",
        ]
        inventions, lines = iter(INVENTIONS.values()), []
        for n, (sentence, cite) in enumerate(islice(cycle(said), STATEMENTS)):
            wrong = next(inventions) if n % 10 == 7 else ""
            lead = leads[n // len(said) % len(leads)]
            sentence = re.sub(
                r"^(The|An?|In|It|On|He|She|This|They)\b", lambda m: m[0].lower(), sentence
            )
            lines.append(f"{lead} {sentence[:-1]}{wrong}{cite}." + ("\n\n" if n % 4 == 3 else " "))
        padding = " " * (max(4 * REPORT_TOKENS - sum(map(len, lines)), 0) // STATEMENTS)
        return "".join(line.replace(" ", " " + padding, 1) for line in lines)
