"""Python imports this at start-up, so the processes that tests start are guarded too."""

import loopback_only

loopback_only.install()
