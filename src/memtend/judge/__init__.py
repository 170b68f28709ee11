"""Judge texts: compare them, verify a rewrite, find rot. Nothing here touches a host's files."""
