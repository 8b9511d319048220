"""What a model's error means for the user, and whether it is worth another try."""

from pydantic_ai import exceptions as api

from citewell.domain.errors import CitewellError, KeyRejectedError, UsageError
from citewell.llm.errors import PromptTooLongError, RequestRejectedError, UnusableReplyError
from citewell.llm.names import VENDORS
from citewell.net.retry import UNREACHABLE_PATIENCE, TransientError
from citewell.settings import Settings


def explain(error: api.AgentRunError, name: str, settings: Settings) -> CitewellError:
    vendor = VENDORS.get(name.partition(":")[0])
    variable = vendor.key_variable if vendor else "the key"
    status = getattr(error, "status_code", None)
    detail = settings.redact(" ".join(_detail(error).split()))[:300].rstrip(".")
    if isinstance(error, api.ModelAuthenticationError) or status in (401, 403):
        return KeyRejectedError(f"{name} rejected its key ({status}). Check {variable}.")
    if isinstance(error, api.ModelQuotaExceededError) or status == 402:
        return KeyRejectedError(f"The quota for {name} is spent. Top up the account of {variable}.")
    if isinstance(error, api.ModelNotFoundError) or status == 404:
        nearest = getattr(error, "suggested_model_id", None)
        fix = f"Did you mean {nearest!r}?" if nearest else "Check its name and the base URL."
        return UsageError(f"Unknown model {name!r}: its server does not have it. {fix}")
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
    if isinstance(error, api.UnexpectedModelBehavior):
        return UnusableReplyError(f"{name} sent no usable reply: {detail}.")
    if status is not None and 400 <= status < 500 and status not in (408, 409, 429):
        return RequestRejectedError(f"{name} refused the request ({status}): {detail}.")
    retry_after = getattr(error, "retry_after", None)
    return TransientError(f"{name} answered {status or 'with an error'}: {detail}.", retry_after)


def _detail(error: api.AgentRunError) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict):
        body = body.get("message") or body.get("error")
    return str(body or error.message)
