"""An agent's to-do list. Some tools send it whole, and others one item by its id."""

from thinktui.core.model.entries import Todo

Checklist = tuple[Todo, ...]
TODO_MARKS = {"completed": "✓", "in_progress": "▶", "cancelled": "–"}


def updated(before: Checklist, sent: Checklist) -> Checklist:
    if not any(item.id for item in sent):
        return sent
    by_id = {item.id: item for item in before if item.id}
    if sent[0].id not in by_id and sent[0].text and all(item.state == "completed" for item in before):
        by_id = {}  # The last list was finished, and this begins another.
    for item in sent:
        known = by_id.get(item.id, Todo(item.id, f"task {item.id}"))
        by_id[item.id] = Todo(item.id, item.text or known.text, item.state or known.state)
    return tuple(item for item in by_id.values() if item.state != "deleted")


def what_changed(before: Checklist, after: Checklist) -> str:
    """By the items' own words. What has been begun says more than what is over."""
    was = {item.text: item.state for item in before}
    changed = [item for item in after if was.get(item.text) != item.state]
    if len(new := [item for item in changed if item.text not in was]) > 1:
        return f"{len(new)} items: {', '.join(item.text for item in new)}"
    if not changed:
        return "no change"
    item = next((item for item in changed if item.state == "in_progress"), changed[-1])
    return f"{TODO_MARKS.get(item.state, '○')} {item.text}"


def progress(items: Checklist) -> tuple[int, int] | None:
    """How many are done, and of how many."""
    total = sum(item.state != "cancelled" for item in items)
    return (sum(item.state == "completed" for item in items), total) if total else None
