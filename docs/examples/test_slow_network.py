from urllib.request import urlopen


def test_a_chunk_takes_its_time_on_3g(tile_server):
    tile_server.add_map("field")
    tile_server.set_link("3g")
    with urlopen(f"{tile_server.url}/map/field/0/0.jpg") as response:
        chunk = response.read()
    [request] = tile_server.log
    assert request.end - request.start >= 0.59 + len(chunk) * 8 / 700_000  # Two round trips, then the bytes.
