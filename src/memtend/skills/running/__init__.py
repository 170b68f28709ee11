"""Turn a runnable skill and its arguments into output, or into a failure with a cause."""
