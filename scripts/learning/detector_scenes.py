"""Scenes for the detector to learn from: faces at known poses, and pictures with none."""

import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage.filters import gaussian
from skimage.transform import warp

from eigenfaces.detection.detector import FUNNELED

Chance = np.random.Generator


class Scene(NamedTuple):
    image: Image.Image
    pose: np.ndarray  # the subject's, as `Pyramid` takes it; NaN where no face is upright


def made_from(paths: list[Path], faces_per_photo: int, chance: Chance) -> Iterator[Scene]:
    photos = [Image.open(path).convert("L") for path in paths]
    for photo in photos * faces_per_photo:
        yield face(photo, photos[chance.integers(len(photos))], chance)
    yield from (whole(photo, chance) for photo in photos)
    yield from (clutter(photos, chance) for _ in photos)
    yield from (pattern(chance) for _ in photos[::3])


def face(photo: Image.Image, other: Image.Image, chance: Chance) -> Scene:
    """A funneled photo's subject: turned, tilted, relit, and perhaps hidden in part or cropped."""
    side = 30 * 2.8 ** chance.random()
    tilt = chance.uniform(-0.68, 0.68) if chance.random() < 0.6 else chance.normal(0, 0.1)
    # The frame's left, top, right and bottom, from the face's centre and with its side as the unit.
    reach = chance.uniform(0.6, 1.0, 4)
    if tight := chance.random() < 0.25:
        reach = chance.uniform(0.3, 0.48) + chance.uniform(0, 0.08, 4) + [0, -0.02, 0, 0.1]
        tilt /= 3
    centre = complex(*reach[:2]) * side
    width, height = np.rint(side * (reach[:2] + reach[2:])).astype(int)
    axis = side * np.exp(1j * tilt)
    places = (np.arange(width) + 0.5 + 1j * (np.arange(height)[:, None] + 0.5) - centre) / axis
    stretch = np.exp(chance.normal(0, 0.04))
    x, y = places.real * stretch, places.imag / stretch
    if chance.random() < 0.4:
        yaw, pitch = chance.normal(0, (0.28, 0.15))
        depth = _depth(x, y) - 0.25
        x, y = x + yaw * depth, y + pitch * depth
    pixels = _sampled(photo, chance.choice([-1, 1]) * x, y, side)
    if chance.random() < (0.5 if tight else 0.15):
        pixels *= _side_light(x, y, chance)
    if chance.random() < 0.05:  # dark glasses
        pixels[np.hypot((abs(x) - 0.18) / 0.15, (y + 0.09) / 0.1) < 1] *= chance.uniform(0.1, 0.6)
    if chance.random() < 0.2:  # something in front
        middle = chance.uniform(0.65, 0.95) * np.exp(2j * np.pi * chance.random())
        hidden = abs(places - middle) < 0.5
        pixels[hidden] = _sampled(other, x - middle.real, middle.imag - y, side)[hidden]
    return Scene(_photographed(pixels, chance), np.array([centre, axis]))


def whole(photo: Image.Image, chance: Chance) -> Scene:
    """A funneled photo from its subject's hair to the chest, where other faces are rare."""
    scale = chance.uniform(0.6, 1.1)
    strip = photo.resize((round(130 * scale), round(250 * scale)), box=(60, 0, 190, 250))
    pose = np.array([complex(*strip.size) / 2, FUNNELED.side * scale])
    return Scene(_photographed(np.asarray(strip) / 255, chance), pose)


def clutter(photos: list[Image.Image], chance: Chance) -> Scene:
    """A photo under scraps of others, all turned so far that none of their faces counts."""

    def turned(side: int) -> Image.Image:
        photo = photos[chance.integers(len(photos))].resize((side, side), Image.Resampling.BILINEAR)
        photo = photo.rotate(chance.choice([90, 180, 180, 270]))
        return ImageOps.invert(photo) if chance.random() < 0.25 else photo

    sheet = turned(250)
    if chance.random() < 0.6:
        sources = [turned(int(chance.integers(90, 250))) for _ in range(3)]
        size = 12 * 7 ** chance.random()
        for _ in range(round(50_000 / size**2)):
            source = sources[chance.integers(3)]
            width, height = (size * chance.uniform(0.6, 1.6, 2)).astype(int)
            left, top = chance.integers(0, source.width - size, 2)
            mask = Image.new("L", (width, height))
            ImageDraw.Draw(mask).ellipse((0, 0, width, height), 255)
            scrap = source.crop((left, top, left + width, top + height))
            sheet.paste(scrap, tuple(chance.integers(-20, 240, 2)), mask)
    sheet = sheet.rotate(chance.uniform(-20, 20), Image.Resampling.BILINEAR)
    return _framed(np.asarray(sheet) / 255, chance)


def pattern(chance: Chance) -> Scene:
    """What news portraits lack: sharp shapes, print and grain."""
    sheet = Image.new("L", (384, 384), int(chance.integers(256)))
    draw, kind = ImageDraw.Draw(sheet), chance.integers(6)
    for _ in range(int(15 * 30 ** chance.random())):
        corner, ink = chance.uniform(-40, 384, 2), int(chance.integers(256))
        box = [*corner, *(corner + 6 * 16 ** chance.random() * chance.uniform(0.5, 1.5, 2))]
        if kind < 2:
            draw.ellipse(box, ink, int(chance.integers(256)) if kind else None, 2)
        elif kind == 2:
            draw.rectangle(box, ink)
        elif kind == 3:
            draw.arc(box, *chance.uniform(0, 360, 2), ink, int(chance.integers(1, 7)))
        elif kind == 4:
            for start in chance.uniform(0, 384, (6, 2)):
                draw.line([*start, *chance.normal(start, 25)], ink, int(chance.integers(2, 9)))
    if kind == 5:
        size = chance.integers(14, 90)
        lines = (
            "".join(chance.choice(list(string.printable[:75]), 800 // size))
            for _ in range(400 // size)
        )
        draw.text((0, 0), "\n".join(lines), ink, ImageFont.load_default(size))
    pixels = np.asarray(sheet.reduce(2)) / 255
    grain = gaussian(chance.standard_normal(pixels.shape), 0.7 * 8 ** chance.random())
    share = chance.random() ** 2
    return _framed((1 - share) * pixels + share * (0.5 + 0.2 * grain / grain.std()), chance)


def _framed(pixels: np.ndarray, chance: Chance) -> Scene:
    """Sometimes a small piece only, lest a crop's frame pass for a face."""
    if chance.random() < 0.15:
        height, width = chance.integers(28, 90, 2)
        pixels = pixels[30 : 30 + height, 30 : 30 + width]
    return Scene(_photographed(pixels, chance), np.full(2, np.nan))


def _sampled(photo: Image.Image, x: np.ndarray, y: np.ndarray, side: float) -> np.ndarray:
    size = round(1.2 * photo.width * side / FUNNELED.side)
    scale = size / photo.width
    places = np.array([FUNNELED.y + y * FUNNELED.side, FUNNELED.x + x * FUNNELED.side])
    small = np.asarray(photo.resize((size, size))) / 255
    return warp(small, places * scale - 0.5, order=1, mode="edge", clip=False)


def _depth(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A rough head: a dome with a nose and two eye sockets."""
    dome = 0.36 * np.exp(-(((x / 0.42) ** 2 + (y / 0.75) ** 2) ** 1.5))
    nose = 0.11 * np.exp(-((x / 0.07) ** 2) - ((y - 0.12) / np.where(y < 0.12, 0.17, 0.06)) ** 2)
    sockets = 0.04 * np.exp(-(((abs(x) - 0.17) / 0.11) ** 2) - ((y + 0.09) / 0.07) ** 2)
    return dome + nose - sockets


def _side_light(x: np.ndarray, y: np.ndarray, chance: Chance) -> np.ndarray:
    """Lambertian shading of the rough head, by a lamp up to 80 degrees to the side."""
    azimuth, elevation = chance.uniform(-1.4, 1.4), chance.normal(0, 0.45)
    depth, step = _depth(x, y), 0.01
    across, down = (_depth(x + step, y) - depth) / step, (_depth(x, y + step) - depth) / step
    facing = np.cos(elevation) * (np.cos(azimuth) - across * np.sin(azimuth)) - down * np.sin(
        elevation
    )
    return chance.uniform(0.04, 0.3) + facing.clip(0) / np.sqrt(1 + across**2 + down**2)


def _photographed(pixels: np.ndarray, chance: Chance) -> Image.Image:
    """As another camera would have it: blurred, exposed otherwise, and noisy."""
    if chance.random() < 0.3:
        pixels = gaussian(pixels, chance.uniform(0.3, 1.2, 2))
    pixels = pixels.clip(0, 1) ** np.exp(chance.normal(0, 0.25)) * min(
        1.15, chance.uniform(0.35, 1.8)
    )
    noise = 5 * chance.random() ** 2 * chance.standard_normal(pixels.shape)
    return Image.fromarray((255 * pixels + noise).clip(0, 255).astype(np.uint8))
