"""Users' column names as labels that fit, and that the figures' font can draw."""

from matplotlib.font_manager import FontProperties, findfont, get_font

from snowdepth.inference.manifest import Manifest


class Labels:
    """The labels of one figure. A browser has more fonts, so the caption spells out the rest."""

    def __init__(self, manifest: Manifest) -> None:
        self._units = {each.name: each.unit for each in (*manifest.features, manifest.target)}
        self._font = get_font(findfont(FontProperties()))
        self._stand_ins: dict[str, str] = {}

    def name(self, name: str, room: int = 26) -> str:
        """`name` if it can be drawn in `room` characters; otherwise its start and a number."""
        drawn = "".join(
            letter for letter in name if self._font.get_char_index(ord(letter)) and letter != "\n"
        )
        if drawn == name and len(name) <= room:
            return name
        number = f"[{len(self._stand_ins) + 1}]"
        number = self._stand_ins.setdefault(name, number)
        return f"{drawn[: room - len(number) - 1]}…{number}"

    def unit(self, name: str) -> str:
        return self._units.get(name, "")

    def key(self) -> str:
        """A sentence for the caption, if any name was drawn as a number."""
        entries = "; ".join(f"{number} is {name}" for name, number in self._stand_ins.items())
        return f" {entries}." if entries else ""
