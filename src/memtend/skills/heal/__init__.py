"""Mend a skill whose API has moved: by rules where the server says how, else with a model."""
