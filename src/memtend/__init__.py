"""Keep an AI agent's memory healthy while its owner stays in charge.

The public surface is the `memtend` command, its JSON and `memtend.api`. The rest is internal.
"""

__version__ = "0.1.0"
