"""Scanned pages to text, through the optional OCR libraries."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tcm_lib.core.errors import InputError
from tcm_lib.core.progress import progress

MAX_PAGES = 1000
MAX_PIXELS = 60_000_000
PAGE_SIDE = 2000  # pixels along the longer side of a rendered page
FULL_LINE = 0.93  # a line this near the right margin was wrapped, and runs on


def scanned_text(path: Path) -> str:
    """The text of a PDF or an image, with wrapped lines joined into paragraphs."""
    try:
        _engine()
        pages = _pdf_pages(path) if path.suffix.lower() == ".pdf" else _image_pages(path)
        text = "".join(map(_page_text, pages))
    except ImportError as error:
        raise InputError(
            f"Reading scans needs '{error.name}'. Install the extra: pip install -e \".[ocr]\""
        ) from None
    if not text.strip():
        raise InputError(f"No text was found in '{path.name}'.")
    return text


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False})


def _pdf_pages(path: Path) -> Iterator[Any]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"'{path.name}' is over the limit of {MAX_PAGES} pages.")
            for page in progress(document, "Reading pages", len(document)):
                yield page.render(scale=PAGE_SIDE / max(page.get_size())).to_pil().convert("RGB")
    except pypdfium2.PdfiumError:
        raise InputError(f"'{path.name}' is damaged, has a password, or is not a PDF.") from None


def _image_pages(path: Path) -> Iterator[Any]:
    from PIL import Image, ImageOps

    too_large = InputError(f"'{path.name}' is over the limit of {MAX_PIXELS:,} pixels.")
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError:
        raise InputError(f"'{path.name}' is damaged, or is not an image.") from None
    yield Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def _page_text(image: Any) -> str:
    found = _engine()(image)
    return "" if not getattr(found, "txts", None) else reading_order(found.boxes, found.txts)


def reading_order(boxes: np.ndarray, texts: list[str]) -> str:
    """Join recognised pieces line by line. Boxes are four corners, clockwise from the top left."""
    tops = boxes[:, 1] - boxes[:, 0]
    heights = np.linalg.norm(boxes[:, 3] - boxes[:, 0], axis=1)
    if heights.sum() > np.linalg.norm(tops, axis=1).sum():
        raise InputError("The page's lines run downwards. Only horizontal text can be read.")
    along = tops.sum(axis=0) / np.linalg.norm(tops.sum(axis=0))  # undoes the skew
    left, right = boxes[:, 0] @ along, boxes[:, 1] @ along
    level = boxes.mean(axis=1) @ np.array([-along[1], along[0]])
    height = np.median(heights)
    downwards = np.argsort(level)
    lines = np.split(downwards, np.flatnonzero(np.diff(level[downwards]) > height / 2) + 1)
    margin = left.min() + FULL_LINE * (right.max() - left.min())
    text = ""
    for line in lines:
        text += " ".join(texts[piece] for piece in line[np.argsort(left[line])])
        wrapped = len(line) == 1 and right[line[0]] >= margin and not text.endswith("。")
        text += "" if wrapped else "\n"
    return text
