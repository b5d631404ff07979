"""front.png, as it is published."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from fogwalk import BuildError, build
from fogwalk.testing import make_map
from fogwalk_format.grids import label
from fogwalk_format.pictures import decode_pixels
from fogwalk_server.sources import front
from tests.support import manifest_of, occluders_of, picture, snapshot

SIZE = (800, 600)


def drawn(*boxes, size=SIZE, paper="white", ink="black", mode="RGB"):
    image = Image.new(mode, size, paper)
    for x, y, width, height in boxes:
        ImageDraw.Draw(image).rectangle((x, y, x + width - 1, y + height - 1), ink)
    return image


@pytest.fixture
def publish(tmp_path):
    def built(toml="", painting=None, warning="", **masks):
        (source := tmp_path / "flat").mkdir(exist_ok=True)
        (source / "map.toml").write_text(toml)
        for name, image in {"map": painting or Image.new("RGB", SIZE, "olive"), **masks}.items():
            image.save(source / f"{name}.png", compress_level=1)
        result = build(source, tmp_path / "res", preview=tmp_path / "preview.png")
        assert warning in "".join(result.warnings) if warning else not result.warnings
        return result.folder

    return built


def laid_out(folder):
    """How many parts cover each pixel."""
    counts = np.zeros(manifest_of(folder).size[::-1], int)
    for item, rect, *_ in occluders_of(folder):
        x, y, width, height = map(int, rect)
        counts[y : y + height, x : x + width] += decode_pixels((folder / item.path).read_bytes(), item.size)[..., 3] > 0
    return counts


def size_of(files):
    return sum(len(files[path]) for path in files if path.name[0] != ".")


def foot_at(part, x):
    return np.interp(x, *np.transpose(part.base))


def blots(size, blur, seed=0):
    noise = Image.fromarray(np.random.default_rng(seed).integers(0, 2, size[::-1], np.uint8) * np.uint8(255))
    values = np.asarray(noise.filter(ImageFilter.GaussianBlur(blur)))
    return values > np.quantile(values, 0.6)


@pytest.mark.parametrize("seed", range(3))
def test_each_separate_part_is_one_occluder_to_the_pixel(publish, seed):
    marks = blots((200, 150), 2, seed).repeat(4, axis=0).repeat(4, axis=1)
    numbers = label(marks)
    spans = {number: np.ptp(np.nonzero(numbers == number), axis=1).max() + 1 for number in np.unique(numbers[marks])}
    kept = [number for number, span in spans.items() if span >= 8]
    folder = publish(front=Image.fromarray(~marks))
    assert len(spans) > len(kept) == len(occluders_of(folder))
    assert np.array_equal(laid_out(folder), np.isin(numbers, kept))


@pytest.mark.parametrize(
    ("mask", "toml"),
    [
        (drawn((25, 50, 50, 25), size=(200, 150)), ""),
        (drawn((200, 400, 400, 200), size=(1600, 1200)), ""),
        (drawn((100, 200, 200, 100), paper=(0, 0, 0, 0), ink="white", mode="RGBA"), ""),
        (drawn((100, 200, 200, 100), paper="black", ink="white"), 'invert = ["front"]'),
        (drawn((100, 200, 200, 100), paper=0, ink=1, mode="L"), "palette.front = [1]"),
        (drawn((10, 50, 20, 25), size=(80, 150)), "mask_pixel = [10, 4]"),
    ],
)
def test_it_is_a_mask_like_the_others(publish, mask, toml):
    [part] = occluders_of(publish(toml, front=mask))
    assert (part.rect, part.foot) == ((100, 200, 200, 100), 300)


def test_an_empty_mask_marks_nothing(publish):
    assert not occluders_of(publish(front=drawn()))


def test_a_crown_and_an_arch_take_their_foot_from_what_holds_them_up(publish):
    tree, arch = [(50, 50, 200, 100), (140, 150, 20, 60)], [(400, 50, 200, 40), (400, 90, 30, 200), (570, 90, 30, 260)]
    tree, arch = occluders_of(publish(front=drawn(*tree, *arch)))
    assert {y for _, y in tree.base} == {210}
    assert foot_at(arch, [410, 500, 590]) == pytest.approx([290, 320, 350], abs=1)


def test_walls_tell_a_step_in_the_base_and_the_far_side_of_a_yard(publish):
    sides = [(100, 100, 20, 400), (680, 100, 20, 400)]
    faces = [(100, 60, 600, 60), (100, 440, 600, 60), (300, 440, 60, 120)]  # The near one has a buttress.
    bases = [(100, 100, 600, 20), (100, 480, 600, 20), (300, 480, 60, 80)]
    far, near = occluders_of(publish(front=drawn(*faces, *sides), wall=drawn(*bases, *sides)))
    assert foot_at(far, 400) == 120
    assert foot_at(near, [200, 330, 500]).tolist() == [500, 560, 500]


def test_a_part_of_any_size_is_cut_into_pieces_that_share_its_foot_line(publish):
    mask = drawn(size=(2500, 600))
    ImageDraw.Draw(mask).polygon([(0, 0), (2499, 0), (2499, 599), (0, 100)], "black")
    folder = publish(painting=Image.new("RGB", (5000, 1200)), front=mask)
    counts, pieces = laid_out(folder), occluders_of(folder)
    assert len(pieces) == 6 and counts.max() == 1
    assert (np.diff(counts, axis=0) <= 0).all() and (np.diff(counts, axis=1) >= 0).all()  # No cracks.
    for piece in pieces:
        x = piece.rect.centre[0]
        assert foot_at(piece, x) == pytest.approx(202 + x / 5, abs=4)


def test_it_adds_little_and_a_repainting_changes_no_mask(publish, tmp_path):
    painting = Image.fromarray(make_map(tmp_path / "other", size=SIZE))
    bare = snapshot(publish(painting=painting))
    marked = snapshot(publish(painting=painting, front=Image.fromarray(~blots(SIZE, 14))))
    repainted = snapshot(publish(painting=painting.rotate(180)))
    assert size_of(bare) < size_of(marked) < 1.2 * size_of(bare)
    assert all(marked[path] == bare[path] for path in bare if path.suffix == ".jpg")
    masks = [path for path in marked if path.suffix == ".webp"]
    assert masks and all(marked[path] == repainted[path] for path in masks)


def test_a_ragged_mask_loses_its_smallest_scraps_to_stay_within_a_fifth(publish, tmp_path):
    size = (1600, 1200)
    painting, marks = Image.fromarray(make_map(tmp_path / "other", size=size)), blots(size, 3)
    marks[:, 800:] = False
    marks[500:560, 1000:1010] = True
    bare_size = size_of(snapshot(publish(painting=painting)))
    folder = publish(painting=painting, front=Image.fromarray(~marks), warning="scraps of front.png")
    assert 1.15 * bare_size < size_of(snapshot(folder)) <= 1.2 * bare_size
    assert laid_out(folder)[500:560, 1000:1010].all()
    publish(painting=painting, warning="scraps of front.png")


@pytest.mark.parametrize("side", [12, 60])
def test_many_parts_of_one_shape_cost_little_and_are_all_kept(publish, side):
    size, boxes = (1600, 1600), [(x, y, side, side) for x in range(0, 1536, 64) for y in range(0, 1536, 64)]
    folder = publish(painting=Image.new("RGB", size, "olive"), front=drawn(*boxes, size=size))
    assert len(occluders_of(folder)) == len(boxes)


def test_large_parts_are_kept_whatever_they_cost(publish):
    lace = np.random.default_rng(0).random(SIZE[::-1]) < 0.8
    folder = publish(front=Image.fromarray(~lace), warning="over a fifth of the map")
    assert laid_out(folder).sum() > 0.99 * lace.sum()


def test_the_preview_shows_parts_and_feet(publish, tmp_path):
    publish(front=drawn((100, 200, 200, 100)))
    preview = picture(tmp_path / "preview.png").astype(int)
    assert preview[250, 200, 2] > preview[250, 350, 2] + 60
    assert tuple(preview[300, 200]) == (255, 255, 0)


@pytest.mark.parametrize(("limit", "words"), [("MAX_RUNS", "too intricate"), ("MAX_OCCLUDERS", "2 separate parts")])
def test_past_a_limit_it_is_refused(publish, monkeypatch, limit, words):
    monkeypatch.setattr(front, limit, 1)
    with pytest.raises(BuildError, match=rf"front\.png .*{words}"):
        publish(front=drawn((0, 0, 20, 20), (50, 0, 20, 20)))
