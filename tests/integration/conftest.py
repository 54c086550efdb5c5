import signal

import pytest

pytest.register_assert_rewrite("harness", "pages")
import harness  # noqa: E402 (after the line that makes its assertions explain themselves)

# A shell starts background commands with SIGINT ignored, which our children would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("openmpi") and harness.FLAVOR != "openmpi":
        pytest.skip("needs Open MPI")


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
