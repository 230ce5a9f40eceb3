import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from rmserver.web import bodies, pools
from trials.services.errors import RequestTimeoutError, ServerBusyError, TooLargeError

TRIAL = "/trials/0b9f6c1e"


@pytest.mark.parametrize(
    ("method", "path", "body_size", "expected"),
    [
        ("POST", f"/api/v1{TRIAL}/observations", 100, "live"),
        ("POST", f"/api/v1{TRIAL}/observations/", 100, "live"),
        ("POST", f"/api/v1{TRIAL}/observations/batch", 500, "live"),
        ("POST", f"/api/v1{TRIAL}/observations/batch", 5000, "general"),
        ("POST", "/groups/0b9f6c1e/subjects/3/", 100, "live"),
        ("GET", f"/api/v1{TRIAL}/plates/1/worklist.csv", 0, "live"),
        ("POST", "/trials/new/file/", 1000, "bulk"),
        ("POST", f"{TRIAL}/bench/", 100, "live"),
        ("GET", f"/api/v1{TRIAL}", 0, "live"),
        ("GET", "/healthz", 0, "live"),
        ("GET", f"/api/v1{TRIAL}/observations", 0, "general"),
        ("GET", "/api/v1/unlisted", 0, "general"),
        ("GET", f"/api/v1{TRIAL}/export.json", 0, "bulk"),
        ("POST", f"/api/v1{TRIAL}/observations/3/corrections", 100, "bulk"),
        ("POST", f"{TRIAL}/draw/", 100, "bulk"),
        ("POST", "/trials/new/", 10**6, "bulk"),
        ("POST", f"/api/v1{TRIAL}/plates/1/results", 1000, "bulk"),
        ("POST", f"{TRIAL}/pending/7/", 100, "live"),
        ("POST", f"/api/v1{TRIAL}/observations", 10**6, "bulk"),
    ],
)
def test_select_pool_classifies_request(method, path, body_size, expected):
    assert pools.select_pool(method, path, body_size) == expected


def test_pool_rejects_request_only_while_full():
    async def overfill_pool(pool, release):
        accepted = [asyncio.create_task(pool.run(release.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        try:
            with pytest.raises(ServerBusyError):
                await pool.run(release.wait)
        finally:
            release.set()
        return [*await asyncio.gather(*accepted), await pool.run(release.wait)]

    with ThreadPoolExecutor(1) as executor:
        assert asyncio.run(overfill_pool(pools.Pool(executor, 2), Event())) == [True] * 3


async def receive_body(buffer, *chunks, delay_seconds=0):
    async def generate_chunks():
        for chunk in chunks:
            await asyncio.sleep(delay_seconds)
            yield chunk

    async with buffer.receive(generate_chunks()) as body:
        return body


def test_full_body_buffer_rejects_only_large_bodies(monkeypatch):
    large_body = bytes(2 * bodies.SMALL_BODY_BYTES)
    monkeypatch.setattr(bodies, "MAX_BUFFERED_BYTES", len(large_body))
    buffer = bodies.BodyBuffer()

    async def generate_chunks():
        yield large_body

    async def receive_bodies():
        async with buffer.receive(generate_chunks()):
            with pytest.raises(ServerBusyError):
                await receive_body(buffer, b"a", large_body)
            assert await receive_body(buffer, b"{", b"}") == b"{}"
        assert await receive_body(buffer, large_body) == large_body

    asyncio.run(receive_bodies())


def test_body_without_declared_length_is_rejected_past_limit(settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 3

    with pytest.raises(TooLargeError):
        asyncio.run(receive_body(bodies.BodyBuffer(), b"ab", b"cd"))


def test_trickling_body_times_out_at_total_limit(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_TRANSFER_SECONDS", 0.05)

    with pytest.raises(RequestTimeoutError):
        asyncio.run(receive_body(bodies.BodyBuffer(), *[b"a"] * 100, delay_seconds=0.01))
