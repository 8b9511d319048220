"""A scripted language model behind the OpenAI, Anthropic and Gemini protocols."""

import json
import re
import traceback
from dataclasses import dataclass

from standins.server import Reply, json_reply


@dataclass
class Call:
    protocol: str
    instructions: str
    turns: list[str]
    schema: dict | None
    body: dict

    @property
    def text(self):
        return "\n".join([self.instructions, *self.turns])

    @property
    def fields(self):
        """The names in the JSON object that is wanted, or nothing for prose."""
        return set((self.schema or {}).get("properties", ()))

    @property
    def evidence(self):
        """The passages in the prompt, by label."""
        found = re.findall(r"^\[(E\d+)\] .*\n((?:  .*\n?)+)", self.turns[0], re.MULTILINE)
        return {label: " ".join(body.split()) for label, body in found}

    def label_of(self, words):
        return next(label for label, text in self.evidence.items() if words in text)


@dataclass
class CutOff:
    text: str


@dataclass
class Refusal:
    """No text, and the protocol's own sign that this is on purpose."""


@dataclass
class BrokenStream:
    """The start of `text`, then an error event or, without a `failure`, a closed connection."""

    text: str
    failure: "Failure | None" = None


@dataclass
class Failure:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict | None = None


def tokens(text):
    return len(text) // 4 + 1


def pieces(text):
    return [text[i : i + 7] for i in range(0, len(text), 7)]


def events(items):
    body = (
        (f"event: {name}\n" if name else "").encode() + f"data: {data}\n\n".encode()
        for name, data in ((n, d if isinstance(d, str) else json.dumps(d)) for n, d in items)
    )
    return Reply(body, content_type="text/event-stream")


class Model:
    """`script(call)` gives text, a dict (sent as JSON), one of the classes above, or a Reply."""

    key = "sk-test-0123456789"

    def __init__(self, script):
        self.script = script
        self.calls = []

    def __call__(self, request):
        protocol = next(
            kind() for kind in (OpenAI, Anthropic, Gemini) if kind.route in request.path
        )
        if self.key and protocol.key(request) != self.key:
            return protocol.bad_key(protocol.key(request))
        call = protocol.read(request.json)
        self.calls.append(call)
        try:
            answer = self.script(call)
        except Exception as error:  # noqa: BLE001 - a dropped connection would be retried for long
            traceback.print_exc()
            answer = Failure(404, f"The test's script failed: {error!r}")
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, Failure):
            return json_reply(protocol.error(answer), answer.status, answer.headers)
        if isinstance(answer, Refusal):
            return json_reply(protocol.refusal(request))
        if isinstance(answer, BrokenStream):
            start = list(protocol.reply(request, answer.text, False, 1, 1).body)[:4]
            name = "error" if call.protocol == "anthropic" else None
            end = [(name, protocol.error(answer.failure))] if answer.failure else []
            return Reply([*start, *events(end).body], content_type="text/event-stream")
        cut = isinstance(answer, CutOff)
        text = answer.text if cut else answer if isinstance(answer, str) else json.dumps(answer)
        return protocol.reply(request, text, cut, tokens(call.text), tokens(text))


def _text(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or [])


class OpenAI:
    route = "/chat/completions"

    def key(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    def bad_key(self, key):
        failure = Failure(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
        return json_reply(self.error(failure), 401)

    def error(self, failure):
        kind = "invalid_request_error" if failure.status < 500 else "server_error"
        return {"error": {"message": failure.message, "type": kind, "code": failure.code}}

    def refusal(self, request):
        body = json.loads(self.reply(request, None, False, 9, 9).body)
        body["choices"][0]["message"]["refusal"] = "I cannot help with that."
        return body

    def read(self, body):
        system = [m for m in body["messages"] if m["role"] in ("system", "developer")]
        turns = [_text(m["content"]) for m in body["messages"] if m not in system]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return Call("openai", "\n".join(_text(m["content"]) for m in system), turns, schema, body)

    def reply(self, request, text, cut, used, written):
        head = {"id": "chatcmpl-1", "created": 1, "model": request.json["model"]}
        usage = {"prompt_tokens": used, "completion_tokens": written}
        usage["total_tokens"] = used + written
        reason = "length" if cut else "stop"
        if not request.json.get("stream"):
            message = {"role": "assistant", "content": text}
            choice = {"index": 0, "message": message, "finish_reason": reason}
            return json_reply(
                head | {"object": "chat.completion", "choices": [choice], "usage": usage}
            )
        head["object"] = "chat.completion.chunk"
        choices = [{"delta": {"content": piece}, "finish_reason": None} for piece in pieces(text)]
        choices.append({"delta": {}, "finish_reason": reason})
        chunks = [head | {"choices": [{"index": 0, **choice}]} for choice in choices]
        chunks += [head | {"choices": [], "usage": usage}, "[DONE]"]
        return events((None, chunk) for chunk in chunks)


class Anthropic:
    route = "/v1/messages"
    kinds = {
        400: "invalid_request_error",
        401: "authentication_error",
        404: "not_found_error",
        429: "rate_limit_error",
        529: "overloaded_error",
    }

    def key(self, request):
        return request.headers.get("x-api-key") or OpenAI().key(request)

    def bad_key(self, key):
        return json_reply(self.error(Failure(401, "invalid x-api-key")), 401)

    def error(self, failure):
        kind = self.kinds.get(failure.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": failure.message}}

    def refusal(self, request):
        body = json.loads(self.reply(request, "", False, 9, 9).body)
        return body | {"content": [], "stop_reason": "refusal"}

    def read(self, body):
        turns = [_text(message["content"]) for message in body["messages"]]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        return Call("anthropic", _text(body.get("system")), turns, schema, body)

    def reply(self, request, text, cut, used, written):
        ending = {"stop_reason": "max_tokens" if cut else "end_turn", "stop_sequence": None}
        message = {"id": "msg_1", "type": "message", "role": "assistant"}
        message["model"] = request.json["model"]
        if not request.json.get("stream"):
            usage = {"input_tokens": used, "output_tokens": written}
            content = [{"type": "text", "text": text}]
            return json_reply(message | ending | {"content": content, "usage": usage})
        opening = message | {"content": [], "usage": {"input_tokens": used, "output_tokens": 1}}
        stream = [
            ("message_start", {"message": opening}),
            ("content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}),
            *(
                ("content_block_delta", {"index": 0, "delta": {"type": "text_delta", "text": p}})
                for p in pieces(text)
            ),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": ending, "usage": {"output_tokens": written}}),
            ("message_stop", {}),
        ]
        return events((name, {"type": name, **data}) for name, data in stream)


class Gemini:
    route = "enerateContent"
    statuses = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}

    def key(self, request):
        return request.headers.get("x-goog-api-key")

    def bad_key(self, key):
        # Unlike the others, Gemini answers a wrong key with 400.
        body = self.error(Failure(400, "API key not valid. Please pass a valid API key."))
        info = "type.googleapis.com/google.rpc.ErrorInfo"
        body["error"]["details"] = [{"@type": info, "reason": "API_KEY_INVALID"}]
        return json_reply(body, 400)

    def error(self, failure):
        status = self.statuses.get(failure.status, "UNAVAILABLE")
        return {"error": {"code": failure.status, "message": failure.message, "status": status}}

    def refusal(self, request):
        return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}

    def read(self, body):
        turns = [_text(content["parts"]) for content in body["contents"]]
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        system = _text(body.get("systemInstruction", {}).get("parts"))
        return Call("gemini", system, turns, schema, body)

    def reply(self, request, text, cut, used, written):
        name = request.path.rpartition("/")[2].partition(":")[0]

        def chunk(piece, last):
            candidate = {"content": {"role": "model", "parts": [{"text": piece}]}}
            if last:
                candidate["finishReason"] = "MAX_TOKENS" if cut else "STOP"
            usage = {"promptTokenCount": used, "candidatesTokenCount": written}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": name}

        if "streamGenerateContent" not in request.path:
            return json_reply(chunk(text, True))
        *early, last = pieces(text) or [""]
        return events((None, c) for c in [*(chunk(p, False) for p in early), chunk(last, True)])
