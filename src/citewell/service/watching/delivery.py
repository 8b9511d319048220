"""Sending the stored messages to the webhook, each until it is taken or too old."""

import asyncio
import logging
import random

from citewell.net.retry import TransientError
from citewell.net.webhook import RefusedError, Webhook
from citewell.store.outbox import Outbox

FIRST_WAIT, LONGEST_WAIT = 5, 3600
KEPT_DAYS = 7

logger = logging.getLogger(__name__)


def deliver(outbox: Outbox, webhook: Webhook | None) -> None:
    for message_id in outbox.expire(KEPT_DAYS * 86_400):
        logger.error("Message %s is dropped: undelivered for %d days", message_id, KEPT_DAYS)
    while webhook and (message := outbox.take(webhook.fingerprint)):
        try:
            asyncio.run(webhook.send(message.id, message.body))
        except TransientError as error:
            wait = max(error.retry_after or 0, back_off(message.tries))
            outbox.postpone(message, str(error), wait, blocking=error.retry_after is not None)
            logger.warning("%s Message %s is sent again in %.0f s.", error, message.id, wait)
            return  # the others would most likely fare the same
        except RefusedError as error:
            outbox.refused(message, str(error), webhook.fingerprint)
            logger.error("%s Message %s waits until one of them changes.", error, message.id)
        else:
            outbox.sent(message)
            logger.info("Message %s is delivered", message.id)


def back_off(tries: int) -> float:
    return min(FIRST_WAIT * 3.0 ** min(tries - 1, 10), LONGEST_WAIT) * random.uniform(0.8, 1)
