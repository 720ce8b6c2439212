"""How models and results look in Jupyter. Users' text is never markup, nor mathematics."""

import base64
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from pydantic import BaseModel

# Jupyter would otherwise typeset whatever stands between two dollar signs.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
_LEFT = 'style="text-align: left; vertical-align: top; padding-right: 1em"'


class Displayed(BaseModel):
    """A result that shows its notes, its other fields and its picture, if it has one."""

    def _repr_html_(self) -> str:
        facts = self.model_dump()
        notes, picture = facts.pop("notes", ()), facts.pop("quick_look", facts.get("picture"))
        return card(type(self).__name__, notes, facts, picture)


def card(
    title: str, notes: Sequence[str], facts: Mapping[str, Any], picture: Path | None = None
) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    parts += [f"<p>{escape(note)}</p>" for note in notes]
    parts.append(_html(facts))
    if picture and picture.is_file():
        # A notebook is read far from its files, so it holds the picture itself.
        png = base64.b64encode(picture.read_bytes()).decode()
        parts.append(f'<img alt="Quick look" width="900" src="data:image/png;base64,{png}">')
    return f'<div class="{_NO_MATHEMATICS}">{"".join(parts)}</div>'


def _html(value: Any) -> str:
    if isinstance(value, Mapping):
        given = ((key, each) for key, each in value.items() if each not in (None, {}, [], ()))
        return _table([_cell(key, "th") + _cell(each) for key, each in given])
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], Mapping):
            headings = "".join(_cell(key, "th") for key in value[0])
            return _table([headings, *("".join(map(_cell, row.values())) for row in value)])
        return ", ".join(map(_html, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:,}" if type(value) is int else escape("" if value is None else str(value))


def _cell(value: Any, tag: str = "td") -> str:
    return f"<{tag} {_LEFT}>{_html(value)}</{tag}>"


def _table(rows: Sequence[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
