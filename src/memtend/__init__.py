"""Keep an AI agent's memory healthy while its owner stays in charge.

The public surface is the `memtend` command and its JSON. The subpackages are internal.
"""

__version__ = "0.1.0"
