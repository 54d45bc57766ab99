"""Pages rendered from the starter corpus, blurred and skewed, go through OCR to cases."""

import sys
import textwrap

import numpy as np
import pytest
from noto_cjk_sans_otc import FONT_PATH
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.data.user_files import scans

NAMES = ["王建国", "李秀英", "张志强", "刘桂兰"]


def page(cases, skew):
    image = Image.new("L", (1100, 900), 245)
    lines = []
    for name, symptoms, herbs in zip(NAMES, cases["symptoms"], cases["herbs"], strict=True):
        lines += textwrap.wrap(f"{name}，男，45岁。{'，'.join(symptoms)}。", 32)
        lines += textwrap.wrap(f"处方：{'，'.join(f'{herb}10克' for herb in herbs)}。", 32)
    font = ImageFont.truetype(FONT_PATH, 28)
    ImageDraw.Draw(image).multiline_text((80, 60), "\n".join(lines), 20, font, spacing=18)
    skewed = image.rotate(skew, Image.Resampling.BICUBIC, fillcolor=245)
    return skewed.filter(ImageFilter.GaussianBlur(0.9))


def test_most_herbs_are_recovered_from_scans(tmp_path):
    truth = practice_cases(12, seed=3)
    found = []
    for number, (suffix, skew) in enumerate({"pdf": 1.5, "png": -2, "jpg": 0.7}.items()):
        page(truth[4 * number : 4 * number + 4], skew).save(tmp_path / f"page.{suffix}")
        cases = tcm.read_cases(tmp_path / f"page.{suffix}")
        assert len(cases) == cases["group"].nunique() == 4
        assert not any(name[1:] in cases.to_csv() for name in NAMES)
        found += cases["herbs"].tolist()
    right = sum(len(set(a) & set(b)) for a, b in zip(found, truth["herbs"], strict=True))
    total = truth["herbs"].map(len).sum()
    print(f"Herbs recovered: {right} of {total}")
    assert right / total >= 0.95 and right / sum(map(len, found)) >= 0.95


def test_pieces_are_read_along_skewed_lines():
    def box(x, y, width):
        corners = np.array([[x, y], [x + width, y], [x + width, y + 20], [x, y + 20]], float)
        return corners + corners[:, :1] * [0, -0.1]  # the right end is two lines higher

    boxes = np.array([box(300, 0, 100), box(0, 30, 400), box(0, 0, 100), box(0, 60, 50)])
    assert scans.reading_order(boxes, ["乙", "丙", "甲", "丁"]) == "甲 乙\n丙丁\n"
    with pytest.raises(tcm.InputError, match="downwards"):
        scans.reading_order(np.array([box(0, 0, 5)]), ["甲乙丙丁"])


@pytest.mark.parametrize("name", ["a.pdf", "a.png"])
def test_damaged_scans(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a scan")
    with pytest.raises(tcm.InputError, match="damaged"):
        tcm.read_cases(tmp_path / name)


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    Image.new("L", (9, 9)).save(tmp_path / "a.png")
    scans._engine.cache_clear()
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(tcm.InputError, match=r"rapidocr.*\[ocr\]"):
        tcm.read_cases(tmp_path / "a.png")
