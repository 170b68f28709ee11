"""The review panel: a JSON API over the workflows, and the page that calls it."""
