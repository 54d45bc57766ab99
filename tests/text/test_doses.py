import pytest

from tcm_lib.text.doses import find_doses, read_dose


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("9g", 9, "g"),
        ("4. 5克", 4.5, "g"),
        ("1,5g", 1.5, "g"),
        ("l0g", 10, "g"),
        ("1Og", 10, "g"),
        ("30mg", 0.03, "g"),
        ("0.5kg", 500, "g"),
        ("15-30g", 22.5, "g"),
        ("15g~30g", 22.5, "g"),
        ("三至五钱", 4, "钱"),
        ("二三钱", 2.5, "钱"),
        ("钱半", 1.5, "钱"),
        ("1钱5分", 1.5, "钱"),
        ("二钱五", 2.5, "钱"),
        ("一两二钱半", 1.25, "两"),
        ("1两1分", 1.25, "两"),
        ("一两六铢", 1.25, "两"),
        ("一斤四两", 1.25, "斤"),
        ("半两", 0.5, "两"),
        ("两枚", 2, "枚"),
        ("二十四枚", 24, "枚"),
        ("2大钱", 2, "钱"),
        ("5钱至1两", None, ""),
        ("2,500 mg", 2.5, "g"),
        ("1 2克", 12, "g"),
        ("6.0@g", 6, "g"),
        ("-9g", -9, "g"),
        ("5g×2袋", 10, "g"),
        ("二钱匕", 2, "钱匕"),
        ("等分", None, ""),
    ],
)
def test_dose(text, amount, unit):
    assert read_dose(text) == (amount, unit)


@pytest.mark.parametrize("text", ["三七粒", "五味", "一钱三两", "半", ""])
def test_not_a_dose(text):
    assert read_dose(text) is None


def test_doses_are_found_in_running_text():
    text = "两胁痛30分钟,百合半两陈皮一钱半夏二钱五加皮9g,麝香50mg,金钱草7剂"
    found = [text[start:end] for start, end, _ in find_doses(text)]
    assert found == ["半两", "一钱", "二钱", "9g", "50mg"]
    assert [dose for _, _, dose in find_doses("桂枝9g白芍6g甘草3g", 4, 8)] == [(6, "g")]
