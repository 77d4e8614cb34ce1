"""Takes CUDA Fortran's data attributes out of the declarations that gfortran will read."""

from __future__ import annotations

from accfort.expand.editor import Editor
from accfort.fortran.cuda.data import ATTRIBUTES
from accfort.fortran.source.patterns import Pattern, split, word
from accfort.fortran.source.statement_kinds import Kind, classify, parts_of
from accfort.fortran.source.text import Text

_KEYWORDS = ("attributes", "ignore_tkr")
_STATEMENT = Pattern("attributes {attribute}(?: ::)? @entities")


def strip_attributes(editor: Editor) -> None:
    """Works on the statements as they now stand, so it comes after all other rewriting."""
    for statement in editor.source.statements:
        label, string = editor.current(statement.index)
        lowered = string.lower()
        if statement.is_directive or not ("::" in string or lowered.startswith(_KEYWORDS)):
            continue
        text = Text(string, statement.text.origins, statement.text.offset)
        if (stripped := _stripped(text)) != string:
            editor.replace(statement.index, stripped, label)


def _stripped(text: Text) -> str:
    kind = classify(text)
    if kind is Kind.ATTRIBUTE and parts_of(kind, text).word("attribute") == "ignore_tkr":
        return ""
    if kind is Kind.ATTRIBUTE and (parts := _STATEMENT.match(text)):
        if word(parts["attribute"]) == "value":
            return f"value :: {parts['entities']}"
        if not _is_cuda(parts["attribute"]):
            return text.string
        arrays = [item.string for item in split(parts["entities"]) if "(" in item.string]
        return f"dimension :: {', '.join(arrays)}" if arrays else ""
    if kind is Kind.DECLARATION:
        parts = parts_of(kind, text)
        attributes = split(parts["attributes"])
        kept = [attribute.string for attribute in attributes if not _is_cuda(attribute)]
        if len(kept) < len(attributes):
            return f"{', '.join([parts['type'].string, *kept])} :: {parts['entities']}"
    return text.string


def _is_cuda(attribute: Text) -> bool:
    return word(attribute) in ATTRIBUTES
