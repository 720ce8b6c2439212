"""Which scene a table comes from, by its `scene_*` columns."""

from snowdepth.features.provenance import PREFIX, Provenance, read_labels
from snowdepth.features.quantities import identify
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_text


def table_labels(table: Table) -> dict[str, set[str]]:
    """The distinct values of each `scene_*` column."""
    return {
        label: {" ".join(text.split()) for text in set(read_text(table, position))} - {""}
        for position, name in enumerate(table.names)
        if (label := identify(name)[0]).startswith(PREFIX)
    }


def table_provenance(table: Table) -> Provenance:
    """What `snowdepth sample` recorded in a table; empty for any other table."""
    return read_labels(table_labels(table))
