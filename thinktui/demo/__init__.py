"""The demo. Its agents are scripts: no model is involved."""
