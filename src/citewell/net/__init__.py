"""HTTP that is guarded, paced and retried."""
