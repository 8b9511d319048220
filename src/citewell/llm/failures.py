"""What a model's error means for the user, and whether it is worth another try."""

import re

from pydantic_ai import exceptions as api
from pydantic_ai.messages import ModelResponse

from citewell.domain.errors import CitewellError, KeyRejectedError, UsageError
from citewell.llm.errors import PromptTooLongError, RequestRejectedError, UnusableReplyError
from citewell.llm.names import VENDORS
from citewell.net.retry import UNREACHABLE_PATIENCE, TransientError
from citewell.settings import Settings

# How OpenAI, DeepSeek and Anthropic each state the longest reply that a model gives.
_CEILING = re.compile(
    r"(?:supports at most |range of max_tokens is \[1, ?|max_tokens: \d+ > )([1-9]\d{0,8})"
)
# Gemini's 429s that no wait cures: the credit is gone, or the plan does not include the model.
_NO_QUOTA = re.compile(r"credits are depleted|\blimit: 0\b")


class CeilingError(RequestRejectedError):
    """More tokens were asked for than the model writes in one reply."""

    def __init__(self, message: str, most: int) -> None:
        super().__init__(message)
        self.most = most


class LimitNameError(RequestRejectedError):
    """The server knows the limit on tokens by its other name."""


def explain(error: api.AgentRunError, name: str, settings: Settings) -> CitewellError:
    vendor = VENDORS.get(name.partition(":")[0])
    variable = vendor.key_variable if vendor else "the key"
    status, words = _status(error), " ".join(_detail(error).split())
    detail = _brief(words, settings)
    refused = f"{name} refused the request ({status}): {detail}."
    if status == 403:  # also sent for a region, or for a model that the account may not use
        return KeyRejectedError(f"{refused} Check {variable} and what it may use.")
    if isinstance(error, api.ModelAuthenticationError) or status == 401:
        return KeyRejectedError(f"{name} rejected its key ({status}). Check {variable}.")
    spent = status == 402 or (status == 429 and _NO_QUOTA.search(words))
    if spent or isinstance(error, api.ModelQuotaExceededError):
        return KeyRejectedError(f"The quota for {name} is spent. Top up the account of {variable}.")
    if isinstance(error, api.ModelNotFoundError) or status == 404:
        nearest = getattr(error, "suggested_model_id", None)
        fix = f"Did you mean {nearest!r}?" if nearest else "Check its name and the base URL."
        return UsageError(f"Unknown model {name!r}: its server does not have it. {fix}")
    if status in (400, 422) and (ceiling := _CEILING.search(words)):
        return CeilingError(refused, int(ceiling[1]))
    if status == 429 and words.startswith("Request too large"):
        return PromptTooLongError(
            f"The prompt is more than the plan allows {name} in a minute. "
            "Set CITEWELL_CONTEXT_TOKENS below the plan's tokens per minute."
        )
    if isinstance(error, api.ModelContextWindowExceededError) or status == 413:
        return PromptTooLongError(
            f"The prompt is too long for {name}. Set CITEWELL_CONTEXT_TOKENS to its window."
        )
    if isinstance(error, api.ModelConnectionError):
        where = (
            f" Check that it is running, the network and {vendor.url_variable}." if vendor else ""
        )
        patience = UNREACHABLE_PATIENCE if error.phase == "connect" else None
        return TransientError(f"Cannot reach {name}: {detail}.{where}", patience=patience)
    if isinstance(error, api.ModelEmptyResponseError) and status is None:
        return _nothing(name)
    if isinstance(error, api.UnexpectedModelBehavior) and status is None:
        return UnusableReplyError(f"{name} sent no usable reply: {detail}.")
    if status is not None and 400 <= status < 500 and status not in (408, 409, 429):
        misnamed = "max_completion_tokens" in str(getattr(error, "body", ""))
        return LimitNameError(refused) if misnamed else RequestRejectedError(refused)
    retry_after = getattr(error, "retry_after", None)
    return TransientError(f"{name} answered {status or 'with an error'}: {detail}.", retry_after)


def raise_if_broken(response: ModelResponse, name: str) -> None:
    """A 200 may still hold nothing, or a stream that was closed before its last event."""
    if not response.parts and response.finish_reason in (None, "error"):
        raise _nothing(name)
    if response.state == "incomplete":
        raise TransientError(f"The reply of {name} broke off.")


def cut_off(response: ModelResponse) -> bool:
    # Pydantic AI reports "stop" for a Chat Completions stream that ends without saying why.
    ended = "finish_reason" in (response.provider_details or {}) or response.usage.output_tokens
    return not ended or response.finish_reason in ("length", "content_filter", "error")


def refusal(response: ModelResponse, name: str, settings: Settings) -> str | None:
    """What to tell the user, if the model or its vendor's filter gave no answer on purpose."""
    if response.finish_reason != "content_filter" or response.text:
        return None
    details = response.provider_details or {}
    why = details.get("refusal") or details.get("block_reason") or details.get("finish_reason")
    return f"{name} declined to answer: {_brief(str(why or 'content filter'), settings)}."


def _nothing(name: str) -> TransientError:
    return TransientError(f"{name} sent an empty reply.")


def _brief(words: str, settings: Settings) -> str:
    return settings.redact(" ".join(words.split()))[:300].rstrip(".")


def _status(error: api.AgentRunError) -> int | None:
    """A gateway that has already sent 200 puts the real status in the body."""
    body = getattr(error, "body", None)
    inner = body.get("error") if isinstance(body, dict) else None
    code = inner.get("code") if isinstance(inner, dict) else None
    stated = code if isinstance(code, int) and 400 <= code < 600 else None
    return getattr(error, "status_code", None) or stated


def _detail(error: api.AgentRunError) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("message") or body.get("error")
    return str(body or error.message)
