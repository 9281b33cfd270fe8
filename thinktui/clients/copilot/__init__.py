"""GitHub Copilot CLI. Its hooks give calls no id, and only its transcript tells of a request, a denial or Esc."""

TITLE = "Copilot CLI"
