"""Text in, findings out. Nothing here touches a profile."""
