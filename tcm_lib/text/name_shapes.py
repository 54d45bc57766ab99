"""What a person's name looks like, as patterns over normalised text."""

from tcm_lib.core.tables import read_table
from tcm_lib.text.herb_words import HAN

_CHARACTERS = {row["kind"]: row["characters"] for row in read_table("name_characters.csv")}
_NUMBER = "[0-9一二三四五六七八九十廿卅两]"

DOUBLE_SURNAME = f"(?:{_CHARACTERS['double surname'].replace(' ', '|')})"
PLAIN_SURNAME = f"[{_CHARACTERS['plain surname']}]"
SURNAME = f"(?:{DOUBLE_SURNAME}|[{_CHARACTERS['plain surname']}{_CHARACTERS['other surname']}])"
GIVEN = f"[{_CHARACTERS['given name']}]"
FOREIGN = f"[{_CHARACTERS['foreign name']}]"
SEX_OR_AGE = (
    rf"(?:[男女]性?(?:(?!{HAN})|{_NUMBER})|年?[近逾约甫方]?{_NUMBER}{{1,3}}\s?余?[岁旬]|"
    rf"年[近逾约甫方已]?{_NUMBER})"
)
