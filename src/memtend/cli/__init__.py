"""The command line: parse, call, render. It holds no rule."""
