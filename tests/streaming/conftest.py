import pytest

from fogwalk.testing import TileServer, make_map


@pytest.fixture(scope="session")
def res(tmp_path_factory):
    """A map of the usual size, and a small one. No test changes them."""
    folder = tmp_path_factory.mktemp("res")
    make_map(folder, "usual", (5452, 4000))
    make_map(folder, "small", (1000, 600))
    return folder


@pytest.fixture
def server(res):
    with TileServer(res) as server:
        yield server
