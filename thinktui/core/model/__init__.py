"""Records and the rules that turn them into a session. Nothing here touches the spool."""
