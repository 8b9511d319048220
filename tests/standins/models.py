"""A scripted language model behind the OpenAI, Anthropic, Gemini and Bedrock protocols.

Like the real ones, it keeps to the limit on its reply, and thinks within that limit.
"""

import json
import re
import struct
import traceback
import zlib
from dataclasses import dataclass

from standins.overflow import OVERFLOWS
from standins.server import Reply, json_reply

THINKERS = r"gpt-6|claude-haiku-5|gemini-3"  # the models that think without being asked to
THINKING = {"none": 0, "minimal": 100, "low": 900, "medium": 5000, "high": 14_000}  # tokens


@dataclass
class Call:
    protocol: str
    instructions: str
    turns: list[str]
    schema: dict | None
    body: dict
    limit: int | None = None  # on the reply's tokens
    effort: str | None = None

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
    """The start of `text`, then an error event or, without a `failure`, a closed connection.

    With `reset`, the connection ends inside a chunk, as when a proxy or a server is stopped.
    """

    text: str
    failure: "Failure | None" = None
    reset: bool = False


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
    thinkers = THINKERS
    thinking = THINKING
    window = None
    server = None  # whose words refuse a long prompt, from OVERFLOWS; by default, the protocol's

    def __init__(self, script):
        self.script = script
        self.calls = []
        self.answered = []  # the calls that got as far as the script
        self.billed = []  # the tokens read and written, for each reply that the model began

    def __call__(self, request):
        protocol = next(
            kind() for kind in (OpenAI, Anthropic, Gemini, Bedrock) if kind.route in request.path
        )
        if self.key and protocol.key(request) != self.key:
            return protocol.bad_key(protocol.key(request))
        call = protocol.read(request.json)
        self.calls.append(call)
        if refused := self._overflow(protocol, call):
            return refused
        self.answered.append(call)
        try:
            answer = self.script(call)
        except Exception as error:  # noqa: BLE001 - a dropped connection would be retried for long
            traceback.print_exc()
            answer = Failure(404, f"The test's script failed: {error!r}")
        if isinstance(answer, Reply):
            return answer
        if isinstance(answer, Failure):
            return _failed(protocol, protocol.error(answer), answer.status, answer.headers)
        if isinstance(answer, Refusal):
            return json_reply(protocol.refusal(request))
        if isinstance(answer, BrokenStream):
            self.billed.append((tokens(call.text), tokens(answer.text[:28])))
            return _broken(protocol, request, call, answer)
        cut = isinstance(answer, CutOff)
        text = answer.text if cut else answer if isinstance(answer, str) else json.dumps(answer)
        used = tokens(call.text)
        room = min(call.limit or 10**6, (self.window or 10**7) - used)
        thinks = re.search(self.thinkers, request.json.get("model") or request.path)
        thought = min(self.thinking[call.effort or "medium"], room) if thinks else 0
        written = tokens(text)
        if thought + written > room:
            text, cut, written = text[: 4 * (room - thought)], True, room - thought
        self.billed.append((used, thought + written))
        return protocol.reply(request, text, cut, used, written, thought)

    def _overflow(self, protocol, call):
        overflow, read = OVERFLOWS[self.server or call.protocol], tokens(call.text)
        total = read + (call.limit or 0)
        if not self.window or (total if overflow.counts_limit else read + 1) <= self.window:
            return None
        figures = {"read": read, "limit": call.limit, "total": total, "window": self.window}
        return _failed(protocol, overflow.body(protocol, Failure, **figures), overflow.status)


def _failed(protocol, body, status, headers=None):
    if isinstance(protocol, Bedrock):
        headers = {"x-amzn-ErrorType": protocol.kinds[status]} | (headers or {})
    return json_reply(body, status, headers)


def _broken(protocol, request, call, answer):
    whole = protocol.reply(request, answer.text, False, tokens(call.text), 1)
    body, headers = list(whole.body)[:4], {}
    if answer.failure and call.protocol == "bedrock":
        body.append(_frame("modelStreamErrorException", protocol.error(answer.failure), True))
    elif answer.failure:
        name = "error" if call.protocol == "anthropic" else None
        body += events([(name, protocol.error(answer.failure))]).body
    if answer.reset:
        body = [b"%x\r\n%s\r\n" % (len(piece), piece) for piece in body] + [b"ff\r\nda"]
        headers = {"Transfer-Encoding": "chunked"}
    return Reply(body, content_type=whole.content_type, headers=headers)


def _text(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or [])


class OpenAI:
    route = "/chat/completions"

    def key(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return request.headers.get("api-key") or bearer  # the first is Azure's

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
        instructions = "\n".join(_text(m["content"]) for m in system)
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        effort = body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")
        return Call("openai", instructions, turns, schema, body, limit, effort)

    def reply(self, request, text, cut, used, written, thought=0):
        head = {"id": "chatcmpl-1", "created": 1, "model": request.json["model"]}
        if request.path.startswith("/api/"):  # OpenRouter names the host that answered
            head["provider"] = "Host"
        usage = {"prompt_tokens": used, "completion_tokens": written + thought}
        usage["total_tokens"] = used + written + thought
        usage["completion_tokens_details"] = {"reasoning_tokens": thought}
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


def _claude_effort(fields):
    if fields.get("thinking", {}).get("type") == "disabled":
        return "none"
    return fields.get("output_config", {}).get("effort")


class Anthropic:
    route = "/v1/messages"
    cached = set()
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
        system, effort = _text(body.get("system")), _claude_effort(body)
        return Call("anthropic", system, turns, schema, body, body["max_tokens"], effort)

    def _through_cache(self, request, used):
        """A prefix is stored where a block is marked, and is looked up where a block ends."""
        parts = [request.json.get("system"), *(m["content"] for m in request.json["messages"])]
        blocks = [b for p in parts for b in (p if isinstance(p, list) else [{"text": p or ""}])]
        prefix, hit, stored = (request.headers["Host"],), 0, 0
        last = max((n for n, block in enumerate(blocks, 1) if "cache_control" in block), default=0)
        for block in blocks[:last]:
            prefix += (block.get("text", ""),)
            size = min(tokens("".join(prefix[1:])), used)
            hit = size if prefix in self.cached else hit
            if "cache_control" in block and size >= 1024:
                self.cached.add(prefix)
                stored = size
        counts = {"cache_read_input_tokens": hit, "cache_creation_input_tokens": stored - hit}
        return {"input_tokens": used - stored} | counts

    def reply(self, request, text, cut, used, written, thought=0):
        written += thought
        thoughts = [{"type": "thinking", "thinking": "", "signature": "c2ln"}] * bool(thought)
        ending = {"stop_reason": "max_tokens" if cut else "end_turn", "stop_sequence": None}
        message = {"id": "msg_1", "type": "message", "role": "assistant"}
        message["model"] = request.json["model"]
        read = self._through_cache(request, used)
        if not request.json.get("stream"):
            usage = read | {"output_tokens": written}
            content = thoughts + [{"type": "text", "text": text}] * bool(text or not cut)
            return json_reply(message | ending | {"content": content, "usage": usage})
        opening = message | {"content": [], "usage": read | {"output_tokens": 1}}
        stream = [("message_start", {"message": opening})]
        for block in thoughts:
            stream.append(("content_block_start", {"index": 0, "content_block": block}))
            stream.append(("content_block_stop", {"index": 0}))
        at = {"index": len(thoughts)}
        stream += [
            ("content_block_start", at | {"content_block": {"type": "text", "text": ""}}),
            *(
                ("content_block_delta", at | {"delta": {"type": "text_delta", "text": p}})
                for p in pieces(text)
            ),
            ("content_block_stop", at),
            ("message_delta", {"delta": ending, "usage": {"output_tokens": written}}),
            ("message_stop", {}),
        ]
        return events((name, {"type": name, **data}) for name, data in stream)


class Gemini:
    route = "enerateContent"
    statuses = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}

    def key(self, request):
        return request.headers.get("x-goog-api-key") or OpenAI().key(request)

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
        config = body.get("generationConfig", {})
        thinking = config.get("thinkingConfig", {})
        level = thinking.get("thinkingLevel") or thinking.get("thinking_level")
        limit, effort = config.get("maxOutputTokens"), level and level.lower()
        return Call("gemini", system, turns, schema, body, limit, effort)

    def reply(self, request, text, cut, used, written, thought=0):
        name = request.path.rpartition("/")[2].partition(":")[0]

        def chunk(piece, last):
            candidate = {"content": {"role": "model", "parts": [{"text": piece}]}}
            if cut and not text:
                del candidate["content"]["parts"]
            if last:
                candidate["finishReason"] = "MAX_TOKENS" if cut else "STOP"
            usage = {"promptTokenCount": used, "candidatesTokenCount": written}
            usage |= {"thoughtsTokenCount": thought} if thought else {}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": name}

        if "streamGenerateContent" not in request.path:
            return json_reply(chunk(text, True))
        *early, last = pieces(text) or [""]
        return events((None, c) for c in [*(chunk(p, False) for p in early), chunk(last, True)])


def _frame(kind, payload, exception=False):
    """One message in AWS's binary event stream."""
    sort = "exception" if exception else "event"
    names = {f":{sort}-type": kind, ":message-type": sort, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(">B", len(name)) + name.encode() + struct.pack(">BH", 7, len(v)) + v.encode()
        for name, v in names.items()
    )
    body = json.dumps(payload).encode()
    message = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


class Bedrock:
    route = "/converse"
    kinds = {
        400: "ValidationException",
        403: "AccessDeniedException",
        404: "ResourceNotFoundException",
        424: "ModelErrorException",
        429: "ThrottlingException",
        500: "InternalServerException",
        503: "ServiceUnavailableException",
    }

    def key(self, request):
        """A bearer token, or the id of the key that signed the request."""
        signed = re.match(r"AWS4-HMAC-SHA256 Credential=([^/]+)/", OpenAI().key(request))
        return signed[1] if signed else OpenAI().key(request)

    def bad_key(self, key):
        failure = Failure(403, "The security token included in the request is invalid.")
        return _failed(self, self.error(failure), 403)

    def error(self, failure):
        return {"message": failure.message}

    def refusal(self, request):
        body = json.loads(self.reply(request, "", False, 9, 9).body)
        return body | {"stopReason": "content_filtered"}

    def read(self, body):
        turns = [_text(message["content"]) for message in body["messages"]]
        wanted = body.get("outputConfig", {}).get("textFormat")
        schema = wanted and json.loads(wanted["structure"]["jsonSchema"]["schema"])
        limit = body["inferenceConfig"]["maxTokens"]
        effort = _claude_effort(body.get("additionalModelRequestFields", {}))
        return Call("bedrock", _text(body.get("system")), turns, schema, body, limit, effort)

    def reply(self, request, text, cut, used, written, thought=0):
        ending = {"stopReason": "max_tokens" if cut else "end_turn"}
        usage = {"inputTokens": used, "outputTokens": written + thought}
        counts = {"usage": usage | {"totalTokens": sum(usage.values())}}
        counts["metrics"] = {"latencyMs": 1}
        if not request.path.endswith("-stream"):
            message = {"role": "assistant", "content": [{"text": text}] * bool(text)}
            return json_reply({"output": {"message": message}} | ending | counts)
        at = {"contentBlockIndex": 0}
        stream = [
            ("messageStart", {"role": "assistant"}),
            *(("contentBlockDelta", at | {"delta": {"text": piece}}) for piece in pieces(text)),
            ("contentBlockStop", at),
            ("messageStop", ending),
            ("metadata", counts),
        ]
        frames = [_frame(kind, payload) for kind, payload in stream]
        return Reply(frames, content_type="application/vnd.amazon.eventstream")
