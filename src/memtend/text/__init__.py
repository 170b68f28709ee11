"""Read text: Markdown, words, facts, dates, diffs, secrets and threats."""
