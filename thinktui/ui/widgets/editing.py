"""Editing keys, for boxes that are handed their keys."""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.widget import Widget


async def edit_by_binding(box: Widget, bindings: Iterable[BindingType], key: str) -> None:
    for binding in Binding.make_bindings(bindings):
        if binding.key == key:
            await box.run_action(binding.action)
            return
