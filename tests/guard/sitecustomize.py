"""Python imports this at start-up, so the processes that tests start are guarded too."""

import gc

import loopback_only

loopback_only.install()
gc.set_threshold(100_000)  # as the command does, to spare its imports
