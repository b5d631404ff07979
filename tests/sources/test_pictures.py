import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms, ImageDraw, ImageOps

from fogwalk import BuildError, build
from fogwalk.testing import make_map
from fogwalk_server.sources.art import Art
from tests.builder.test_build import grid
from tests.support import JPEG_ERROR, difference, manifest_of, picture, shared, snapshot, solid, stitched

ORANGE = (200, 120, 40)


def as_pillow_shows(file):
    """A second opinion, from another decoder and colour engine."""
    with Image.open(file) as opened:
        image = ImageOps.exif_transpose(opened)
    if image.mode.startswith("I"):
        values = np.asarray(image)
        image = Image.fromarray(
            np.dstack([values >> 8, 255 * (values != image.info.get("transparency"))]).astype(np.uint8)
        )
    if profile := image.info.get("icc_profile"):
        image = ImageCms.profileToProfile(
            image,
            BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            1,
            "RGBA" if "A" in image.mode[-1] and image.mode != "LAB" else "RGB",
        )
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(
        Image.alpha_composite(white, image.convert("RGB" if image.mode == "LAB" else "RGBA").convert("RGBA"))
    )


@pytest.mark.parametrize(
    "folder", ["images/exif-orientation", "images/pillow", "images/pngsuite", "images/sharp", "painted/gemrb"]
)
def test_other_peoples_pictures_look_as_in_a_viewer(folder):
    files = [
        file for file in shared(f"data/{folder}").iterdir() if file.suffix.lower() not in ("", ".md", ".txt", ".2da")
    ]
    errors = {
        file.name: difference(np.vstack(list(Art(file).strips(100, over=(255, 255, 255)))), as_pillow_shows(file))
        for file in files
    }
    assert errors
    assert not {name: error for name, error in errors.items() if error > 3}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(tmp_path, orientation):
    image = Image.fromarray(make_map(tmp_path, size=(700, 400)))
    (exif := Image.Exif())[0x0112] = orientation
    image.save(tmp_path / "turned.jpg", exif=exif, quality=95)
    folder = build(tmp_path / "turned.jpg", tmp_path).folder
    assert difference(stitched(folder), as_pillow_shows(tmp_path / "turned.jpg")) < JPEG_ERROR


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("deep.png", lambda image: image.colourspace("rgb16")),
        ("deep-with-alpha.png", lambda image: image.addalpha().colourspace("rgb16")),
        ("palette.png[palette]", lambda image: image),
        ("lab.tif", lambda image: image.colourspace("labq")),
        ("cmyk.jpg", lambda image: image.icc_transform("cmyk")),
        ("wide.png", lambda image: image.icc_transform("p3")),
        ("lossless.webp[lossless]", lambda image: image),
    ],
)
def test_any_kind_of_colour_comes_out_as_srgb(tmp_path, name, convert):
    convert(pyvips.Image.new_from_array(solid(ORANGE, (40, 40)), interpretation="srgb")).write_to_file(
        str(tmp_path / name)
    )
    assert difference(stitched(build(tmp_path / name.partition("[")[0], tmp_path).folder), solid(ORANGE, (40, 40))) < 4


def test_16_bit_grey_is_scaled_and_transparency_lies_over_the_background(tmp_path):
    Image.fromarray(np.full((40, 40), 0x8000, np.uint16)).save(tmp_path / "grey.png")
    assert difference(stitched(build(tmp_path / "grey.png", tmp_path).folder), solid((128,) * 3, (40, 40))) < 1
    Image.fromarray(solid((200, 0, 0, 128), (40, 40))).save(tmp_path / "clear.png")
    for background, colour in [(None, (100, 0, 0)), ("#0000ff", (100, 0, 127)), ("white", (227, 127, 127))]:
        assert (
            difference(
                stitched(build(tmp_path / "clear.png", tmp_path, background=background).folder), solid(colour, (40, 40))
            )
            < 2
        )
    with pytest.raises(BuildError, match="bleu"):
        build(tmp_path / "clear.png", tmp_path, background="bleu")


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif", "bmp"])
def test_a_cut_off_file_is_refused(tmp_path, suffix):
    file = tmp_path / f"cut.{suffix}"
    Image.effect_noise((700, 700), 60).convert("RGB").save(file)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    with pytest.raises(BuildError, match=f"cut.{suffix} is not a whole"):
        build(file, tmp_path)
    assert not (tmp_path / "map/cut").exists()


@pytest.mark.parametrize("size", [(70_000, 10), (60_000, 60_000)])
def test_a_size_past_the_limit_is_refused_from_the_header(tmp_path, size):
    Image.new("L", (1, 1)).save(file := tmp_path / "huge.png")
    header = b"IHDR" + struct.pack(">II", *size) + file.read_bytes()[24:29]
    file.write_bytes(file.read_bytes()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.read_bytes()[33:])
    with pytest.raises(BuildError, match=f"{size[0]}x{size[1]} px; the limits"):
        build(file, tmp_path)


@pytest.mark.parametrize("name", ["WALL.JPG", "Wall.bmp", "wall.webp", "wall.png"])
def test_masks_and_folders_as_people_save_them(tmp_path, name):
    source = tmp_path / "我的 地图"
    (source / "Item").mkdir(parents=True)
    Image.new("RGB", (200, 100)).save(source / "Map.JPEG")
    Image.new("RGBA", (9, 9)).save(source / "Item/大 树.PNG")
    for stray in ("Thumbs.db", "._Map.JPEG", "Item/.DS_Store", "notes.txt"):
        (source / stray).write_text("stray")
    (source / "Map.toml").write_bytes('\ufeff[[occluder]]\r\nitem = "大 树"\r\nat = [1, 2]\r\n'.encode())
    mask = Image.new("L", (1600, 800), 255)
    ImageDraw.Draw(mask).line((437, 0, 437, 800), 0, width=8)
    mask.resize((200, 100), Image.Resampling.LANCZOS).save(source / name)
    built = build(source, tmp_path)
    assert np.array_equal(grid(built.folder), np.indices((10, 20))[1] == 5)
    assert (tmp_path / "map/我的 地图/item/大 树.webp").exists()
    assert not built.warnings


@pytest.mark.parametrize(
    ("toml", "advice"),
    [
        ("spwan = [1, 2]", "did you mean `spawn`"),
        ("Quality = 3", "did you mean `quality`"),
        ("[[portals]]", "did you mean `portal`"),
        ('[[portal]]\narea = [0, 0, 1, 1]\nto = "a"\narive = [1, 1]', "did you mean `arrive`"),
        ("[[door]]\narea = [0, 0, 1, 1]\nspawn = [1, 1]", "move it above"),
        ("zzz = 1", "the keys are: name, spawn"),
    ],
)
def test_a_misspelt_key_is_reported_with_the_nearest_right_one(tmp_path, toml, advice):
    with pytest.raises(BuildError, match=advice):
        make_map(tmp_path, size=(9, 9), toml=toml)


def test_a_folder_of_chunks_is_adopted_without_encoding_them_again(tmp_path):
    painting = make_map(tmp_path, size=(900, 500))
    for row, col in np.ndindex(2, 4):
        (tmp_path / f"old/{row}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(painting[row * 256 :, col * 256 :][:256, :256]).save(
            tmp_path / f"old/{row}/{col}.jpg", quality=90
        )
    chunks = snapshot(tmp_path / "old")
    Image.new("RGB", (90, 50)).save(tmp_path / "old/map.jpg")
    folder = build(tmp_path / "old", tmp_path).folder
    assert (manifest_of(folder).size, manifest_of(folder).chunk) == ((900, 500), (256, 256))
    assert chunks.items() <= snapshot(folder).items()
    assert difference(picture(folder / "mini.jpg"), np.asarray(Image.fromarray(painting).resize((256, 142)))) < 12

    Image.new("RGB", (250, 256)).save(tmp_path / "old/0/1.jpg")
    with pytest.raises(BuildError, match=r"0.1\.jpg cannot be used: it is 250x256"):
        build(tmp_path / "old", tmp_path)
    (tmp_path / "old/0/1.jpg").unlink()
    with pytest.raises(BuildError, match=r"0/1\.jpg is missing"):
        build(tmp_path / "old", tmp_path)


def test_a_tiffs_fourth_channel_is_alpha_only_if_it_says_so(tmp_path):
    for mode, shown in [("RGBX", [200, 100, 50]), ("RGBA", [0, 0, 0])]:
        Image.new(mode, (40, 30), (200, 100, 50, 0)).save(tmp_path / f"{mode}.tif")
        [strip] = Art(tmp_path / f"{mode}.tif").strips(30, over=(0, 0, 0))
        assert strip[0, 0].tolist() == shown


def test_a_tiff_with_photoshops_layers_in_a_tag_is_read(tmp_path):
    Image.new("RGB", (40, 30), (200, 100, 50)).save(tmp_path / "a.tif", tiffinfo={37724: bytes(30_000_000)})
    assert Art(tmp_path / "a.tif").whole()[0, 0].tolist() == [200, 100, 50]
