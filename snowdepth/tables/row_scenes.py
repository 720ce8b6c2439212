"""Which interferogram each row of a table comes from, by its `scene_*` columns."""

import numpy as np

from snowdepth.arrays import Array
from snowdepth.errors import TableError
from snowdepth.features.provenance import PREFIX, Provenance, read_labels
from snowdepth.features.quantities import identify
from snowdepth.tables.table import Table

PAIR_LABELS = frozenset(
    PREFIX + field for field in ("sensor", "wavelength", "polarization", "dates", "corrections")
)
_MOST_SCENES = 10_000


def row_scenes(table: Table) -> tuple[list[Provenance], Array]:
    """The different interferograms that the rows name, and which of them each row names."""
    from snowdepth.tables.cells import distinct_text

    labelled: list[dict[str, list[str]]] = [{}]
    of_row = np.zeros(table.rows, np.int64)
    for name, column in zip(table.names, table.columns, strict=True):
        if not table.rows or (label := identify(name)[0]) not in PAIR_LABELS:
            continue
        texts, which = distinct_text(column)
        codes = np.arange(len(labelled))
        if len(texts) > 1:
            codes, of_row = np.unique(of_row * len(texts) + which, return_inverse=True)
        if len(codes) > _MOST_SCENES:
            raise TableError(f"The scene_* columns name more than {_MOST_SCENES:,} interferograms.")
        labelled = [
            labelled[before] | ({label: [" ".join(words)]} if (words := texts[at].split()) else {})
            for before, at in (divmod(code, len(texts)) for code in codes.tolist())
        ]
    return list(map(read_labels, labelled)), of_row
