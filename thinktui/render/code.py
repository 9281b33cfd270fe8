"""Code, coloured by pygments."""

from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String

from thinktui.render.spans import Mark

_STYLES = (
    (Comment, "comment"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Tag, "keyword"),
    (String, "string"),
    (Number, "number"),
    (Name.Function, "function"),
    (Name.Class, "function"),
    (Name.Builtin, "function"),
    (Name.Decorator, "function"),
    (Generic.Inserted, "success"),
    (Generic.Deleted, "error"),
    (Generic.Subheading, "accent"),
    (Generic.Prompt, "muted"),
)


def code_marks(code: str, language: str) -> list[Mark]:
    """Styles to lay over the code, so that no lexer can change a character of it."""
    language = language.lower()
    if language not in _languages():
        return []
    marks: list[Mark] = []
    start = 0
    for kind, text in _lexer(language).get_tokens(code):
        end = min(len(code), start + len(text))
        if start < end and (style := _style(kind)):
            marks.append((start, end, style))
        start = end
    return marks


def language_of(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    ending = name.rpartition(".")[2]
    return _by_pattern().get(name) or (ending if ending in _languages() else _by_pattern().get(f"*.{ending}", ""))


@cache
def _by_pattern() -> dict[str, str]:
    lexers = reversed(list(get_all_lexers(plugins=False)))
    languages: dict[str, str] = {}
    for _, aliases, patterns, _ in lexers:
        if aliases:
            languages |= dict.fromkeys(patterns, aliases[0])
    return languages


@cache
def _languages() -> frozenset[str]:
    # Without plugins: the name comes from an agent, and looking for them reads every installed package.
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _style(kind: tuple[str, ...]) -> str:
    return next((style for family, style in _STYLES if kind[: len(family)] == family), "")
