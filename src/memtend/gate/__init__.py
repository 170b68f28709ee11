"""The write gate: stage, preview, approve, reject, and watch for what went around it."""
