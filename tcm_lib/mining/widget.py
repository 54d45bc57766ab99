"""A box for trying symptoms on a fitted model."""

from html import escape
from typing import Any

from ipywidgets import HTML, Button, HBox, Text, VBox

from tcm_lib.core.errors import InputError
from tcm_lib.mining.translations import Wording


def symptom_box(model: Any, words: Wording) -> VBox:
    hint = words.label("symptoms in Chinese or pinyin or English")
    typed = Text(placeholder=hint, continuous_update=False, layout={"width": "28em"})
    button, answer = Button(description=words.label("show herbs")), HTML()

    def recommend(_: object) -> None:
        try:
            answer.value = model.recommend(typed.value)._repr_html_() if typed.value else ""
        except InputError as error:
            answer.value = escape(str(error))

    typed.observe(recommend, "value")
    button.on_click(recommend)
    return VBox([HBox([typed, button]), answer])
