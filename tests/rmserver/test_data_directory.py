from concurrent.futures import ThreadPoolExecutor

from rmserver.data_directory import get_or_create_secret_key


def test_secret_key_is_identical_for_concurrent_callers(tmp_path):
    with ThreadPoolExecutor(8) as executor:
        [key] = set(executor.map(get_or_create_secret_key, [tmp_path] * 8))

    assert len(key) >= 50
    assert [path.name for path in tmp_path.iterdir()] == ["secret_key"]
