"""The viewer's sprite sheets, at twice the size they are shown."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from PIL import Image, ImageOps

from .camera import shoot
from .fields import fade, picture
from .materials import GOLD, IRON, masonry
from .model import Model

FRAME, FEET = (96, 112), (48, 100)
FACINGS = (0, 50, -50, 180)  # down, left, right, up; short of profile, so that faces show
STEPS = 7
INK, LEATHER = 0x241C2C, 0x74492C


def player(phase: float, cloak: int = 0xD2403A, tunic: int = 0x3E7CB0) -> Model:
    model, swing = Model(), np.sin(phase)
    skin = 0xFFD2A8
    bob = 2.5 * abs(swing)
    for side in -1, 1:
        foot = np.array([side * 7, side * swing * 10, 4 + 5 * max(0, side * np.cos(phase)) * bool(phase)])
        model.rod((side * 6, 0, 32), foot, 4.6, 0x4A3C40)
        model.ball(foot + np.array([0, 2, 1]), (5.5, 8, 5.5), LEATHER)
        hand = (side * 18, 5 - side * swing * 11, 37 + bob)
        model.rod((side * 12, 1, 58 + bob), hand, 4.6, tunic)
        model.ball(hand, 4.4, skin)
        model.ball((side * 5.5, 18.8, 87 + bob), (2, 1.6, 3.2), INK)
        model.ball((side * 5.5, 9, 95.5 + bob), (7.5, 6, 4), 0x8A5028)
    model.lathe((0, 1, bob), [(9, 64), (12, 54), (11, 40), (14, 26)], tunic)
    model.lathe((0, 1, bob), [(12.3, 42), (12.8, 37)], LEATHER)
    model.ball((0, 14, 40 + bob), 3, GOLD)
    model.rod((0, -4, 66 + bob), (swing * 3, -13 - bob * 2, 20 + bob * 2), 10, cloak, taper=1.7)
    model.lathe((0, 0, bob), [(7, 69), (15, 63), (18, 55)], cloak)
    model.ball((0, -3, 85 + bob), (20, 18, 19), cloak)
    model.rod((0, -10, 93 + bob), (swing * 3, -31, 84), 10, cloak, taper=0.1)
    model.ball((0, 7.5, 84 + bob), (15, 12.5, 14), skin)
    return model


def ally(phase: float) -> Model:
    return player(phase, cloak=0x3A66D2, tunic=0xD8B048)


def slime(phase: float) -> Model:
    model, stretch = Model(), 1 + 0.2 * np.sin(phase)
    width, height = 23.5 / stretch**0.5, 18 * stretch
    model.ball((0, 0, height * 0.55), (width, width, height), 0x9A84F8)
    model.glow((-7, 0, height * 1.45), (4, 4, 2), 0xF0ECFF)
    for side in -1, 1:
        model.ball((side * 8, width * 0.72, height * 1.05), (3, 3, 4.6), INK)
        model.glow((side * 8 - 1, width * 0.72 + 2, height * 1.05 + 3), 1.3, 0xFFFFFF)
    return model


def bat(phase: float) -> Model:
    model, flap, fur = Model(), np.sin(phase), 0x8268AC
    body = np.array([0, 0, 62 - 4 * flap])
    model.ball(body, (11, 11, 13), fur)
    for side in np.array([(-1, 1, 1), (1, 1, 1)]):
        model.rod(body + side * (5, 1, 8), body + side * (10, 1, 26), 5, fur, taper=0)
        model.glow(body + side * (4.5, 9.5, 5), 2.5, 0xFFE066)
        wrist = body + side * (22, -2, 10 + 14 * flap)
        model.rod(body, wrist, 2.4, fur)
        tips = body + side * np.array([(43, 4, 22 * flap), (29, 6, 12 * flap - 16), (5, 2, -12)])
        for tip, neighbour in pairwise([*tips, body]):
            model.rod(wrist, tip, 1.5, fur)
            model.triangle(wrist, tip, neighbour, 0xC880AC)
    return model


def _sheet(pose: Callable[[float], Model]) -> Image.Image:
    y, x = np.mgrid[: FRAME[1], : FRAME[0]]
    shadow = fade(np.hypot((x - FEET[0]) / 28, (y - FEET[1]) / 11), 1, 0.5)[..., None] * (0, 0, 0.1, 0.4)
    sheet = picture(np.tile(shadow, (len(FACINGS), STEPS + 1, 1)))
    for column in range(STEPS + 1):
        model = pose(2 * np.pi * column / STEPS)
        for row, turn in enumerate(FACINGS):
            sprite = shoot(Model().add(model, (0, -6, 0), turn), outline=0.75)  # set back, to fit the frame
            left, top = np.multiply((column, row), FRAME) + FEET - sprite.anchor
            sheet.alpha_composite(sprite.image(), (left, top))
    return sheet


def _door() -> Image.Image:
    model = Model()
    model.box((0, 0, 0), (160, 14, 42), masonry(0xA87444, 16, 400, 1.5))
    for z in 6, 29:
        model.box((0, 7, z), (160, 3, 7), IRON)
        for x in range(-72, 80, 16):
            model.ball((x, 9, z + 4), 1.8, 0xB8BCC8)
    for x in -7, 7:
        model.ball((x, 9, 21), 4, GOLD)
    image = shoot(model, outline=0.6).image()
    return image.crop(image.getbbox()).resize((160, 40), Image.Resampling.LANCZOS)


def _window() -> Image.Image:
    """Two panes in a pale frame. The map shows through them."""
    image = Image.new("RGBA", (160, 40), (232, 226, 210, 255))
    for left in 8, 84:
        image.paste((140, 200, 240, 170), (left, 8, left + 68, 32))
    return ImageOps.expand(ImageOps.crop(image, 3), 3, (52, 44, 40, 255))


def sheets() -> dict[str, Image.Image]:
    return {pose.__name__: _sheet(pose) for pose in (player, ally, slime, bat)} | {"door": _door(), "window": _window()}
