from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import pytest
from kombu import Connection

from rmserver.backends.filesystem_broker import Transport


@pytest.fixture
def open_queue(tmp_path):
    options = {"data_folder_in": tmp_path, "data_folder_out": tmp_path}
    return lambda: Connection(transport=Transport, transport_options=options).SimpleQueue("work")


def test_broker_skips_empty_file_and_preserves_order(open_queue, tmp_path):
    queue = open_queue()
    (tmp_path / "0_truncated.work.msg").touch()
    for number in range(5):
        queue.put(number)

    assert [queue.get_nowait().payload for _ in range(5)] == [0, 1, 2, 3, 4]
    assert list(tmp_path.iterdir()) == []


def test_broker_delivers_each_message_once_to_concurrent_readers(open_queue):
    writer, readers = open_queue(), [open_queue() for _ in range(3)]
    received = []

    def read_messages(queue, writer_future):
        while not writer_future.done() or queue.qsize():
            try:
                received.append(queue.get_nowait().payload)
            except Empty:
                continue

    with ThreadPoolExecutor(4) as executor:
        writer_future = executor.submit(lambda: [writer.put(number) for number in range(200)])
        list(executor.map(read_messages, readers, [writer_future] * 3))

    assert sorted(received) == list(range(200))
