import re

from tcm_lib.text.remedies import with_contractions  # noqa: F401

DOSE = re.compile(
    r"[\dl][\d.。 oO~-]{0,8}(?:克|[gG]|钱|两|毫升|ml|[片枚个只条朵张扎具])|钱半|两半|少许|"
    r"[一二三四五六七八九十廿卅半两钱]{1,3}[钱两分厘克斤片枚个只条朵张尺寸茎角粒杯匙撮握升合具扎]半"
    r"?"
)
