"""Draws the core's state as styled lines, for the app and the command line. Agent text never becomes markup."""
