"""The words that stand around herb names in a prescription."""

import re
from itertools import product


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _joined(firsts: frozenset[str], seconds: frozenset[str]) -> frozenset[str]:
    return frozenset(map("".join, product(firsts, seconds)))


_MEDIA = _words("""
    酒 醋 盐 盐水 姜 姜汁 蜜 密 蜜水 麸 麸皮 麦麸 土 米 水 清 砂 面 童便 米泔 米泔水 泔 鳖血
    蛤粉 黄酒 陈酒 人乳 乳 酥 火 微 略 汤 开水 猪胆汁 胆汁 同 拌 隔纸 久 九 盐水同 酒同
""")
_METHODS = _words("""
    炒 炙 灸 制 煅 煨 炮 蒸 焙 烫 淬 浸 洗 泡 拌 煮 漂 炒黑 炒焦 炒黄 炒炭 炙炭 拌炒 浸炒
""")
# 砂仁炒白术 may be two herbs, so only 拌 and 染 tie one herb to the next.
_COATINGS = _joined(_words("朱 朱砂 辰砂 青黛 吴萸 砂仁 蒲黄 猪心血"), _words("拌 拌炒 染"))

# Ways of processing, written before or after the name.
ONLY_BEFORE = _words("酒 醋 盐 蜜 姜 麸 朱 辰 黑 鲜")
PROCESSING = _METHODS | _joined(_MEDIA, _METHODS) | _COATINGS | ONLY_BEFORE
PROCESSING |= _words("生 熟 焦 飞 水飞 烧 法制")

# Origin and grade. 土, 水, 山 and 野 are absent: 土人参 and 水半夏 are other plants.
GRADES = _words("""
    川 广 云 杭 怀 淮 建 浙 苏 北 南 西 东 关 辽 台 京 潞 滁 亳 宣 湘 襄 秦 岷 雅 闽 江 吴 杜 汉
    福 福建 祁 抚 潼 贡 奎 绵州 大 小 细 粗 肥 嫩 老 陈 新 干 净 真 正 上 好 原 全 整 光 明 淡
    甜 苦 香 粉 绵 软 厚 薄 轻 活 青 白 柔 长 统 剪 秋 枯 润 纯 同 紫 黄 乌 灵 左 花 甘 冬 霜 春
    元 玉 油 拣 连皮 带皮 连心 带心 连须 带壳 带子 带节 去心 上好 道地 新鲜 干切 轧细 原支 原枝
    经霜 九孔 野生 陈年 顶 家 双 块 条 片 筒
""")
# Cuts and preparations. Other parts of a plant (叶, 根, 皮, 子) are other medicines.
FORMS = _words("""
    片 粉 末 汁 肉 仁 块 段 丝 炭 灰 霜 屑 尖 心 梢 头 泥 珠 咀 米 面 绒 饼 露 饮片 颗粒 细末
    细粉 净末 净肉 净仁 自然汁
""")

_WASTE = _words("""
    皮 心 核 毛 芦 节 油 壳 尖 刺 根 须 子 瓤 穰 筋 骨 目 汗 土 苗 梗 头 足 翅 蒂 衣 沫 渣 脐 木
    叉 鳞 汁 滑 砂石 皮尖 皮脐 芦头 粗皮 黑皮 根节 头足 翅足 白沫 上沫 净 毛筋 净毛 皮弦 心皮
    皮心 枝梗
""")
_DEGREES = _words("黄 焦黄 透 香 枯 熟 开 干 用 过 淡 净")
# What is done to one herb, written after it.
HANDLING = _joined(_words("去 拭 不去 刷去 刮去"), _WASTE) | _joined(_METHODS, _DEGREES)
HANDLING |= _words("""
    先煎 先 后下 后入 后煎 包煎 包 布包 绢包 纱布包 荷叶包 同包 同布包 另包 另煎 另炖 单煎 久煎
    同煎 入煎 浓煎 冲 冲服 冲入 分冲 另冲 同冲 兑 兑入 兑服 和入 和服 烊化 烊 烊冲 化 溶化 化冲
    化服 炖 炖化 炖冲 炖服 吞 吞服 吞下 分吞 另吞 另服 先服 研 研末 研细 研细末 研碎 研粉 研冲
    另研 别研 同研 细研 为末 打 打碎 同打 打泥 杵 捣 捣碎 捣烂 捣细 捣汁 轧细 碎 切 切片 劈 劈开 擘
    锉 镑 刮 磨 磨汁 磨冲 取汁 绞汁 打汁 煎汁 晒 晒干 阴干 存性 烧灰 成炭 生用 焗服 泡服 泡兑
    代水 煎汤 煎汤代水 煎水 煎 饭丸 刷 勿研 不见火 连皮 连心 带皮 连须 和匀 调入 调服 调 入 下
""")
FILLERS = _words("""
    处方 方药 药物 组成 药用 方用 用药 中药 药方 方剂 方名 方 用 及 和 与 或 并 兼 等 按 照
    服 二味 三味 黄色的 予 拟 投 宜 以 另 又 再 仍 继 引 引用 为引 作引 药引 主之 治之 约
    共 重 计 如下 克 守 自拟 无 暂无 不详
""")
# What a prescription may be headed with: 二诊, 接方:
HEADING = re.compile(
    r"^\w{0,3}(?<![前上原守照昨首])[方法]:|[初复再次\d一二三四五六七八九十]{1,3}诊(?!方)"
)

ADDING = _words("加 加入 增 增入 加用 再加 另加 倍 合 合用 重用 酌加")
REMOVING = _words("去 减 减去 去掉 除 除去 不用 勿用 停 停用 删 删去")
CHANGING = _words("易 换 改 改用 改为 换为 换成 代 代替 替换")
ADJUSTING = _words("加至 增至 减至 加到 减为 增为 加量 减量 加重 加倍 减半 倍用")
UNSTATED = _words("加减 加味 化裁 出入 增损 增减")
PREVIOUS = _words("""
    前方 上方 原方 守方 照方 昨方 同前 同上 初诊方 首方 原法 前法 前药 效不更方
""")
FORMULA_ENDINGS = _words("汤 散 丸 丹 膏 饮 饮子 煎丸 合剂 胶囊 口服液 注射液")
# Ready-made medicines that are weighed out among the herbs, often with no separator.
READY_MADE = _words("""
    六一散 益元散 碧玉散 鸡苏散 黛蛤散 蛤黛散 青蛤散 天水散 玉泉散 失笑散 紫雪丹 至宝丹 震灵丹
    黑锡丹 玉枢丹 来复丹 神犀丹 左金丸 磁朱丸 保和丸 桑麻丸 二至丸 半硫丸 越鞠丸 香连丸 戊己丸
    更衣丸 威喜丸 琼玉膏
""")

# How to cook and take the whole prescription. It runs to the next separator.
_COUNT = r"[\d一二三四五六七八九十两数半]{1,3}"
DIRECTIONS = re.compile(
    rf"(?:[清用以加]?水[煎煮]|[以用加]?水{_COUNT}(?:[盅钟盏碗杯升斗]|ml|毫升)|每[日天服次晚剂丸]|日{_COUNT}"
    rf"|日服|{_COUNT}[日天]{_COUNT}|[共连服计x×*]{{0,2}}{_COUNT}[剂帖贴付副服]|[x×*]\d++(?![.a-z克钱])|分{_COUNT}次|分[早温]"
    rf"|[煎煮][成取汤]?{_COUNT}[大小茶]{{0,2}}[杯盅碗钟]|收膏"
    rf"|{_COUNT}次|早晚|温服|顿服|口服|煎服|频服|外[用敷洗]|饭[前后]|食[前后远]|空[心腹]|睡前|临卧|代茶"
    rf"|[上右](?:药|为|{_COUNT}味)|以上{_COUNT}味|共[研为捣]|炼蜜为|[为蜜糊]丸|[姜米]汤[送下调服]|送[下服]|忌|用法|服法|医嘱).*"
)

# One character names a herb only where it stands alone: 姜三片, 芎、归.
_SHORT = _words("""
    姜=生姜 枣=大枣 葱=葱白 艾=艾叶 藕=莲藕 梨=雪梨 蜜=蜂蜜 盐=食盐 酒=黄酒 醋=米醋 茶=茶叶
    蒜=大蒜 豉=淡豆豉 芪=黄芪 耆=黄芪 芎=川芎 归=当归 芩=黄芩 苓=茯苓 芍=芍药 墨=京墨 麝=麝香
""")
SHORT = dict(pair.split("=") for pair in _SHORT)

# Several herbs written as one word.
_CONTRACTIONS = _words("""
    三仙=山楂+神曲+麦芽 四仙=山楂+神曲+麦芽+槟榔 二冬,天麦冬,天麦门冬,二门冬=天冬+麦冬
    麦天冬=麦冬+天冬 二地,生熟地,生熟地黄=生地黄+熟地黄 二术,苍白术=苍术+白术
    二芍,赤白芍,赤白芍药=赤芍+白芍 白赤芍=白芍+赤芍 二活,羌独活=羌活+独活 二母,知贝母=知母+贝母
    二芽,谷麦芽=谷芽+麦芽 麦谷芽=麦芽+谷芽 稻麦芽=稻芽+麦芽 二苓,猪茯苓=猪苓+茯苓
    猪赤苓=猪苓+赤茯苓 赤猪苓=赤茯苓+猪苓 赤白苓,赤白茯苓=赤茯苓+茯苓 茯苓神,云苓神=茯苓+茯神
    茯神苓=茯神+茯苓 二蓟,大小蓟=大蓟+小蓟 二乌,川草乌=川乌+草乌 青陈皮,青广皮=青皮+陈皮
    陈青皮=陈皮+青皮 龙牡=龙骨+牡蛎 龙骨齿=龙骨+龙齿 乳没,乳没药=乳香+没药 桃杏仁=桃仁+苦杏仁
    杏苡仁,杏薏仁=苦杏仁+薏苡仁 知柏=知母+黄柏 荆防,荆防风=荆芥+防风 银翘=金银花+连翘
    芩连=黄芩+黄连 姜枣=生姜+大枣 棱莪术,棱术=三棱+莪术 南北沙参=南沙参+北沙参
    川浙贝,川象贝,川浙贝母,川象贝母=川贝母+浙贝母 川怀牛膝=川牛膝+牛膝 潼白蒺藜=沙苑子+蒺藜
    生炙甘草,生炙草=甘草+炙甘草 生炙黄芪,生炙芪=黄芪+炙黄芪 藿佩,藿佩兰=广藿香+佩兰
    藿苏梗=广藿香+紫苏梗 苏藿梗=紫苏梗+广藿香 苏子梗=紫苏子+紫苏梗 苏叶梗=紫苏叶+紫苏梗
    苏子叶=紫苏子+紫苏叶 枳壳实=枳壳+枳实 枳实壳=枳实+枳壳 柴前胡=柴胡+前胡 砂蔻仁=砂仁+豆蔻
    芦茅根=芦根+白茅根 茅芦根=白茅根+芦根 冬瓜子皮=冬瓜子+冬瓜皮 冬瓜皮子=冬瓜皮+冬瓜子
    瓜蒌皮仁,蒌皮仁=瓜蒌皮+瓜蒌子 橘皮络=陈皮+橘络 橘红络=橘红+橘络 橘叶核=橘叶+橘核
    楂曲=山楂+神曲 龟鳖甲=龟甲+鳖甲 防风己=防风+防己 桑枝叶=桑枝+桑叶 芎归=川芎+当归
    归芍=当归+芍药 硝黄=芒硝+大黄 青海风藤=青风藤+海风藤 二至=女贞子+墨旱莲 枳桔=枳壳+桔梗
    栝蒌皮仁,栝楼皮仁=瓜蒌皮+瓜蒌子 赤苓神=赤茯苓+茯神 腹皮子=大腹皮+槟榔
    桑菊=桑叶+菊花 象川贝,象川贝母=浙贝母+川贝母 佩泽兰=佩兰+泽兰 生熟草,生熟甘草=甘草+炙甘草
""")
CONTRACTIONS = {
    word: tuple(herbs.split("+"))
    for words, herbs in (entry.split("=") for entry in _CONTRACTIONS)
    for word in words.split(",")
}

# Processing that makes a herb of its own, and how that herb's name is built. The dictionary
# decides whether it exists: 炙甘草 does, 炙远志 does not.
OWN_MONOGRAPHS = [
    (re.compile(processing), name)
    for processing, name in [
        ("炙|灸|蜜", "炙{}"),
        ("炭|炒黑|^黑|灰|存性", "{}炭"),
        ("炮", "炮{}"),
        ("姜", "姜{}"),
        ("法制", "法{}"),
        ("制|蒸", "制{}"),
        ("煅", "煅{}"),
        ("焦", "焦{}"),
        ("熟", "熟{}"),
        ("炒", "炒{}"),
    ]
]
