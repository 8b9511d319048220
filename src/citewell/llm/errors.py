"""The ways a model call fails that a caller can work around."""

from citewell.domain.errors import ServiceError


class RequestRejectedError(ServiceError):
    """The server will not take the request in this form."""


class PromptTooLongError(ServiceError):
    """The model's window is smaller than was thought."""


class UnusableReplyError(ServiceError):
    """The model answered, but not with what was asked for."""
