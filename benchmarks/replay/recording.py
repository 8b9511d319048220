"""A capable model's replies, kept so that they can be played to a release that ranks otherwise.

A recording holds no page's text. Each passage is a few hashes, by which its label is found again.
"""

import json
import re
import zlib

LABEL = re.compile(r"\bE\d+\b")
STATEMENT = re.compile(r"^(\d+)\. (?:Statement: )?(.*?)(?: \[(?:E\d|no passage)[^\]]*\])?$", re.M)
KEPT = 12  # hashes for each passage


def hashes(text, size, most):
    words = re.findall(r"\w+", text.lower())
    runs = (" ".join(words[at : at + size]) for at in range(max(len(words) - size + 1, 1)))
    return sorted({zlib.crc32(run.encode()) % 10**7 for run in runs})[:most]


def task_of(call):
    """The kind of call, and what it is about, such as the sub-question."""
    about = re.search(r"^Your sub-question: (.*)", call.turns[0], re.MULTILINE)
    return f"{' '.join(sorted(call.fields)) or 'write'}: {about[1] if about else ''}"


def numbered(call):
    """By number, a hash of each statement that is to be judged or mended."""
    found = STATEMENT.findall(call.turns[0])
    return {n: zlib.crc32(LABEL.sub("", text).encode()) for n, text in found}


def entry(call, reply):
    cited = set(LABEL.findall(reply))
    evidence = {e: hashes(text, 3, KEPT) for e, text in call.evidence.items() if e in cited}
    listed = numbered(call) if call.fields & {"verdicts", "rewrites"} else {}
    return {"task": task_of(call), "evidence": evidence, "numbered": listed, "reply": reply}


class Player:
    def __init__(self, calls):
        self._calls, self._used = calls, set()
        self._labels = {}  # by researcher, whose labels last over its turns
        self.cited = self.lost = 0  # of the writer's passages
        self.unrecorded = 0  # statements that the recorded judge never saw

    def answer(self, call):
        if field := next(iter(call.fields & {"verdicts", "rewrites"}), None):
            return json.dumps({field: [*self._each(call, field)]})
        task = task_of(call)
        fitting = [at for at, each in enumerate(self._calls) if each["task"] == task]
        at = next((at for at in fitting if at not in self._used), None)
        if at is None and call.fields:
            return json.dumps({"summary": "Nothing to add."})
        self._used.add(at)
        recorded = self._calls[fitting[-1] if at is None else at]
        labels = self._labels.setdefault(task, {})
        labels |= _matched(recorded, call)
        if not call.fields:
            self.cited += len(recorded["evidence"])
            self.lost += len(recorded["evidence"].keys() - labels.keys())
        return LABEL.sub(lambda label: labels.get(label[0], label[0]), recorded["reply"])

    def _each(self, call, field):
        known = {}
        for recorded in (each for each in self._calls if field in each["task"]):
            labels = _matched(recorded, call)
            text = LABEL.sub(lambda label, to=labels: to.get(label[0], "E0"), recorded["reply"])
            for answer in json.loads(text)[field]:
                known[recorded["numbered"].get(str(answer["number"]))] = answer
        for number, name in numbered(call).items():
            if name in known:
                yield known[name] | {"number": int(number)}
            elif field == "verdicts" and f"\n{number}. Statement" in f"\n{call.turns[0]}":
                self.unrecorded += 1
                yield {"number": int(number), "verdict": "supported"}


def _matched(recorded, call):
    now = {label: set(hashes(text, 3, None)) for label, text in call.evidence.items()}
    labels = {}
    for label, own in recorded["evidence"].items():
        best = max(now, key=lambda other, own=own: len(now[other].intersection(own)), default=None)
        if best and 2 * len(now[best].intersection(own)) >= len(own):
            labels[label] = best
    return labels
