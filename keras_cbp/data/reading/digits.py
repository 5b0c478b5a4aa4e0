"""Two small digit domains that need no download."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_FONTS = ("DejaVuSans*", "DejaVuSerif*", "STIXGeneral*", "cm[rbs]*10", "cmtt10")
_WITHOUT_DIGITS = ("Display", "cmsy")
_COPIES = 12


def drawn() -> tuple[np.ndarray, np.ndarray]:
    """Digits in matplotlib's fonts, each with its own slant, stroke and width."""
    import matplotlib

    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    files = sorted({file for pattern in _FONTS for file in folder.glob(f"{pattern}.ttf")})
    fonts = [
        ImageFont.truetype(file, 40)
        for file in files
        if not any(part in file.name for part in _WITHOUT_DIGITS)
    ]
    random = np.random.default_rng(0)
    labels = np.tile(np.arange(10), len(fonts) * _COPIES)
    images = [
        _draw(str(digit), fonts[index // 10 % len(fonts)], random)
        for index, digit in enumerate(labels)
    ]
    return np.stack(images), labels


def _draw(digit: str, font: ImageFont.FreeTypeFont, random: np.random.Generator) -> np.ndarray:
    page = Image.new("L", (64, 64))
    stroke = int(random.integers(0, 3))
    ImageDraw.Draw(page).text((32, 32), digit, 255, font, anchor="mm", stroke_width=stroke)
    page = page.rotate(random.uniform(-15, 15), Image.Resampling.BILINEAR)
    width = int(random.integers(9, 14))
    tile = Image.new("L", (16, 16))
    glyph = page.crop(page.getbbox()).resize((width, 16), Image.Resampling.BILINEAR)
    tile.paste(glyph, ((16 - width) // 2, 0))
    return np.asarray(tile)


def handwritten() -> tuple[np.ndarray, np.ndarray]:
    """The 1,797 digits of Alpaydin and Kaynak (UCI) that scikit-learn ships, at 8 x 8."""
    from sklearn.datasets import load_digits

    data = load_digits()
    return (data.images * 255 / 16).round().astype("uint8"), data.target
