import numpy as np

from snowdepth_service.monitoring.shared_counts import BLOCK_BYTES, SharedCounts


def test_sheets_never_overlap_as_they_come_and_go():
    memory = [bytearray(BLOCK_BYTES), bytearray(BLOCK_BYTES)]
    writer, random, live = SharedCounts(memory, 0), np.random.default_rng(0), {}
    # In all, several times what a block holds.
    for number in range(1, 300):
        if len(live) == 20:
            writer.drop(gone := random.choice(sorted(live)))
            del live[gone]
        name, size = f"sheet {number}.", int(random.integers(1, 30_000))
        writer.sheet(name, size)[:] += number
        live[name] = (size, number)
    reader = SharedCounts(memory, 1)
    assert all(
        (reader.totals(name, size)[""] == value).all() for name, (size, value) in live.items()
    )


def test_with_no_room_a_sheet_is_kept_apart_and_the_log_says_so(caplog):
    shared = SharedCounts()
    assert shared.sheet("vast", BLOCK_BYTES).shape == (BLOCK_BYTES,)
    assert (shared.own("vast"), caplog.messages) == ({}, ["no room for counts"])
