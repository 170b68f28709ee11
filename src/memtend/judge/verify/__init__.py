"""Check that a rewording says what the text before it said."""
