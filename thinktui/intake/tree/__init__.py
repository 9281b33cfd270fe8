"""What a turn changed, from the git working tree. `asking.py` is the hook's part, and the rest runs after the hook."""
