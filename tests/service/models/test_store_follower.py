import signal
from contextlib import ExitStack

import pytest

from snowdepth.store import publishing
from snowdepth.store.folder import find_folder
from tests.fakes import RADAR, publish_fake
from tests.live import live_server, until
from tests.service.callers import load


@pytest.mark.system
def test_two_replicas_lose_no_request_through_a_publish_a_rollback_and_outages(
    bucket, s3, tmp_path
):
    def replica(name, *flags):
        return live_server(bucket, *flags, env={"XDG_CACHE_HOME": str(tmp_path / name)})

    def until_all_answer(depth):
        seen = [len(answers) for answers in traffic]
        for answers, count in zip(traffic, seen, strict=True):
            until(lambda: {each["snow_depth"] for each in answers[count:][-20:]} == {depth}, 60)  # noqa: B023

    def until_store_up(value):
        line = f"snowdepth_store_up {value}.0"
        until(lambda: all(line in each.client.get("/metrics").text for each in replicas), 60)
        assert all(each.client.get("/readyz").is_success for each in replicas)

    publish_fake(bucket)
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(replica("a")),
            stack.enter_context(replica("b", "--workers", 2)),
        ]
        # Any answer but a 200, and any broken connection, raises as the block ends.
        traffic = [stack.enter_context(load(each, RADAR, callers=2)) for each in replicas]
        until_store_up(1)
        publish_fake(bucket, depth=2)
        until_all_answer(2)
        publishing.use(find_folder(bucket), "fake@1")
        until_all_answer(1)

        s3.process.send_signal(signal.SIGSTOP)  # it takes connections, and never answers
        try:
            until_store_up(0)
            until_all_answer(1)
            s3.stop()
            with replica("a") as restarted:
                assert restarted.client.post("/predict", json=RADAR).json()["snow_depth"] == 1
                assert restarted.client.post("/predict?model=fake@2", json=RADAR).is_success
                restarted.wait_for_log("cannot follow the store")
            until_all_answer(1)
        finally:
            s3.stop()
            s3.start()
        until_store_up(1)
        publish_fake(bucket, depth=3)
        until_all_answer(3)
    assert all({each["snow_depth"] for each in answers} == {1, 2, 3} for answers in traffic)
