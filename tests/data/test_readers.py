"""The same table gives the same cases in every form."""

import csv
import io
import json

import pytest
import xlwt

import tcm_lib as tcm
from tcm_lib.data.readers import prepare_cases

HEADER = ["症状", "中药", "方名"]
ROWS = [
    ["恶寒，发烧，无汗", "麻黄9g,桂枝6g,杏仁6g", "麻黄汤"],
    ["汗出；恶风", "桂枝9g;白芍9g;生姜3片", "桂枝汤加减"],
    ["咳嗽、咽痛", "桑叶7.5g 菊花3g", ""],
]
SYMPTOMS = [["恶寒", "发热", "无汗"], ["汗出", "恶风"], ["咳嗽", "咽痛"]]
HERBS = [["麻黄", "桂枝", "苦杏仁"], ["桂枝", "白芍", "生姜"], ["桑叶", "菊花"]]
DOSES = [[9, 6, 6], [9, 9, 3], [7.5, 3]]


def as_text(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def assert_usual(cases, doses=True):
    assert cases["symptoms"].tolist() == SYMPTOMS
    assert cases["herbs"].tolist() == HERBS
    assert cases["doses"].tolist() == DOSES if doses else "doses" not in cases


def test_one_case_a_row(save):
    cases = tcm.read_cases(save([HEADER, *ROWS]))
    assert_usual(cases)
    assert list(cases) == ["symptoms", "herbs", "formula", "doses", "units"]
    assert cases["formula"].tolist() == ["麻黄汤", "桂枝汤", ""]
    assert cases["units"][1] == ["g", "g", "片"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), (";", "\n"), ("\t", "\r")])
def test_encodings_separators_and_line_ends(save, encoding, separator, end):
    assert_usual(tcm.read_cases(save(as_text([HEADER, *ROWS], separator, end), encoding=encoding)))


def test_big5(save):
    cases = tcm.read_cases(save("症狀,中藥\n頭痛、發熱,黃耆、白朮、乾薑\n", encoding="big5"))
    assert cases["symptoms"][0] == ["头痛", "发热"]
    assert cases["herbs"][0] == ["黄芪", "白术", "干姜"]


@pytest.mark.parametrize("name", ["cases.txt", "cases.xls", "CASES.TSV"])
def test_text_is_read_whatever_its_name(save, name):
    assert_usual(tcm.read_cases(save(as_text([HEADER, *ROWS], "\t"), name)))


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate([HEADER, *ROWS]):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    book.save(tmp_path / "cases.xls")
    assert_usual(tcm.read_cases(tmp_path / "cases.xls"))


def test_json_with_strings_lists_and_objects(save):
    records = [
        {"symptoms": SYMPTOMS[0], "herbs": HERBS[0], "doses": DOSES[0]},
        {"symptoms": ROWS[1][0], "herbs": {"桂枝": 9, "白芍": 9, "生姜": "3片"}},
        {"symptoms": SYMPTOMS[2], "herbs": [{"n": "桑叶", "d": 7.5}, {"n": "菊花", "d": 3}]},
    ]
    assert_usual(tcm.read_cases(save("\n\n".join(map(json.dumps, records)), "cases.jsonl")))
    assert_usual(tcm.read_cases(save(json.dumps(records, indent=1), "cases.json")))


@pytest.mark.parametrize(
    "header",
    [
        [" SYMPTOMS ", "Herbs", "formula"],
        ["主症", "药物", "方剂名称"],
        ["临床 表现", "组成（剂量）", "方剂"],
        ["症狀/symptoms", "處方", "name"],
        ["主治", "中药*", "处方"],
    ],
)
def test_headings(save, header):
    cases = tcm.read_cases(save([header, *ROWS]))
    assert_usual(cases)
    assert cases["formula"][0] == "麻黄汤"


def test_title_gaps_repeated_header_and_totals(save):
    rows = [["处方"], [], HEADER, ROWS[0], ["", " "], HEADER, *ROWS[1:], ["合计", "3"]]
    cases, report = prepare_cases(save(rows))
    assert_usual(cases)
    assert (report.rows, report.left_out) == ([4, 7, 8], [(9, "a row of totals")])


def test_workbook_with_notes_title_and_merged_cells(workbook):
    notes = [["字段", "说明"], ["症状", "主要表现"], ["中药", "逐味登记"], ["方名", "可不填"]]
    rows = [["门诊登记"], ["患者", *HEADER], ["甲", *ROWS[0]], ["", *ROWS[1]], ["乙", *ROWS[2]]]
    cases = tcm.read_cases(workbook({"说明": notes, "数据": rows}, ["A1:D1", "A3:A4"]))
    assert_usual(cases)
    assert cases["group"].tolist() == ["P1", "P1", "P2"]


def test_header_of_two_rows_and_a_heading_over_several_columns(save):
    rows = [["症状", "处方", ""], ["", "药物", "剂量"]]
    rows += [
        [r[0], "、".join(h), " ".join(map(str, d))]
        for r, h, d in zip(ROWS, HERBS, DOSES, strict=True)
    ]
    assert_usual(tcm.read_cases(save(rows)))
    rows = [
        ["中药", "", "", "症状"],
        *([*[*h, ""][:3], r[0]] for r, h in zip(ROWS, HERBS, strict=True)),
    ]
    assert_usual(tcm.read_cases(save(rows)), doses=False)


def test_wide(save):
    text = """症状1,症状2,症状3,中药1,中药2,中药3,剂量3(g),剂量2(g),剂量1(g)
恶寒,发热,无汗,麻黄,桂枝,杏仁,6,6,9
汗出,,恶风,桂枝,白芍,生姜,3片,9.0,９
咳嗽,咽痛,-,桑叶,N/A,菊花,3,,7.5"""
    cases = tcm.read_cases(save(text))
    assert_usual(cases)
    assert cases["units"][1] == ["g", "g", "片"]


LONG = [
    [number, "、".join(SYMPTOMS[number]), herb, dose]
    for number in range(3)
    for herb, dose in zip(HERBS[number], DOSES[number], strict=True)
]


def test_long_with_repeated_blank_or_merged_cells(save, workbook):
    header = ["处方号", "症状", "药名", "用量"]
    assert_usual(tcm.read_cases(save([header, *LONG])))
    blank = [row if n in (0, 3, 6) else ["", "", *row[2:]] for n, row in enumerate(LONG)]
    assert_usual(tcm.read_cases(save([header, *blank])))
    assert_usual(tcm.read_cases(workbook({"a": [header, *blank]}, ["A2:A4", "B5:B7"])))
    scattered = [LONG[n] for n in (0, 3, 6, 1, 4, 7, 2, 5)]
    assert_usual(tcm.read_cases(save([header, *scattered])))


def test_long_by_patient_and_date_with_a_running_number(save):
    rows = [[n, "甲", f"2024-03-0{row[0] + 1}", *row[1:]] for n, row in enumerate(LONG)]
    assert_usual(tcm.read_cases(save([["序号", "姓名", "日期", "症状", "中药", "剂量"], *rows])))


def test_long_with_units_and_processing(save):
    text = "编号,中药,剂量,单位,炮制\n1,甘草,二,钱,炙\n1,附子,10-20,克,先煎\n1,大枣,4,枚,\n"
    case = tcm.read_cases(save(text)).iloc[0]
    assert case["herbs"] == ["炙甘草", "附子", "大枣"]
    assert (case["doses"], case["units"]) == ([2, 15, 4], ["钱", "g", "枚"])
    assert case["processing"][1] == "先煎"


def test_long_with_a_row_of_two_herbs_and_a_dose_in_exponent_form(save):
    cases = tcm.read_cases(
        save("编号,中药,剂量\n1,苍白术各9g,\n1,甘草,6.5E+00\n2,桂枝,9\n2,白芍,9")
    )
    assert cases["doses"].tolist() == [[9, 9, 6.5], [9, 9]]


def test_changes_to_the_last_visit_are_not_the_long_layout(save):
    cases = tcm.read_cases(save("编号,中药\n1,桂枝 白芍\n1,前方加葛根\n1,前方去白芍"))
    assert cases["herbs"].tolist() == [["桂枝", "白芍"], ["桂枝", "白芍", "葛根"], ["桂枝", "葛根"]]


def test_long_without_a_case_number_asks_for_one(save):
    path = save([["批", "症状", "中药", "剂量"], *LONG])
    with pytest.raises(tcm.InputError, match="批, 症状.*--case"):
        tcm.read_cases(path)
    assert_usual(tcm.read_cases(path, case="批"))


def test_visits_under_one_number_are_not_merged(save):
    cases = tcm.read_cases(save([["病例号", *HEADER], *([n // 2, *r] for n, r in enumerate(ROWS))]))
    assert_usual(cases)
    assert cases["group"].tolist() == ["P1", "P1", "P2"]


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("√", ""), ("是", "否"), (True, False)])
@pytest.mark.parametrize("prefixes", [("", ""), ("症状_", "H_")])
def test_matrix(workbook, yes, no, prefixes):
    symptoms, herbs = (list(dict.fromkeys(sum(lists, []))) for lists in (SYMPTOMS, HERBS))
    header = ["性别", *(prefixes[0] + s for s in symptoms), *(prefixes[1] + h for h in herbs)]
    rows = [
        [1, *(yes if name in own + given else no for name in symptoms + herbs)]
        for own, given in zip(SYMPTOMS, HERBS, strict=True)
    ]
    cases = tcm.read_cases(workbook({"a": [header, *rows]}))
    assert_usual(cases, doses=False)
    assert cases["性别"].tolist() == ["1"] * 3


def test_matrix_of_doses_with_an_unknown_herb_and_a_bad_cell(save):
    text = "症状,桂枝(g),某物,杏仁,高血压史\n头痛,9,1,0,1\n咳嗽,0,0,6,0\n"
    text += "发热,待查,0,6,0\n合计,9,1,12,1"
    cases, report = prepare_cases(save(text))
    assert cases["herbs"].tolist() == [["桂枝", "某物"], ["苦杏仁"]]
    assert cases["doses"].tolist() == [[9, 1], [6]]
    assert "高血压史" in cases
    assert sorted(row for row, _ in report.left_out) == [4, 5]


def test_tongue_pulse_and_secondary_symptoms_join_the_symptoms(save):
    cases = tcm.read_cases(save("主症,兼症,舌质,舌苔,脉象,中药\n头痛,口苦,红,薄黄,弦滑,柴胡 黄芩"))
    assert cases["symptoms"][0] == ["头痛", "口苦", "舌红", "苔薄", "苔黄", "脉弦", "脉滑"]


def test_codes(save, workbook):
    assert tcm.read_cases(save('symptoms,herbs\n"3,4","12,7,31"'))["herbs"][0] == ["12", "7", "31"]
    wide = workbook({"a": [["herb1", "herb2", "herb3"], [12, 7, 31]]})
    assert tcm.read_cases(wide)["herbs"][0] == ["12", "7", "31"]


def test_unquoted_commas(save):
    cases, report = prepare_cases(save("症状,中药\n头痛,桂枝,白芍\n头痛,发热,桂枝\n"))
    assert cases["herbs"].tolist() == [["桂枝", "白芍"]]
    assert report.left_out[0][0] == 3


@pytest.mark.parametrize("name", ["herbs.txt", "herbs.csv"])
def test_bare_lists_of_herbs(save, name):
    cases, report = prepare_cases(save("\n".join(",".join(herbs) for herbs in HERBS), name))
    assert cases["herbs"].tolist() == HERBS
    assert "symptoms" not in cases
    assert report.rows == [1, 2, 3]


def test_a_batch_of_symptoms_needs_no_herbs(save):
    path = save([["症状"], *([row[0]] for row in ROWS)])
    assert tcm.read_cases(path, need="symptoms")["symptoms"].tolist() == SYMPTOMS
    with pytest.raises(tcm.InputError, match="no column of herbs"):
        tcm.read_cases(path)
    path = save("恶寒发热、咳嗽\n头痛", "batch.txt")
    cases = tcm.read_cases(path, need="symptoms", keep=["恶寒发热"])
    assert cases["symptoms"].tolist() == [["恶寒发热", "咳嗽"], ["头痛"]]


def test_the_previous_visit_is_the_same_patients_by_date(save):
    text = """姓名,日期,中药
甲,2024/3/10,前方去大枣加黄芪
乙,2024/3/2,前方加葛根
甲,2024/3/9,桂枝 白芍 大枣
丙,2024/3/9,桂枝汤加葛根"""
    cases, report = prepare_cases(save(text))
    assert cases["herbs"][0] == ["桂枝", "白芍", "黄芪"]
    assert (cases["formula"][2], cases["herbs"][2][-1]) == ("桂枝汤", "葛根")
    assert [row for row, _ in report.left_out] == [3]


def test_options_settle_what_is_ambiguous(save, workbook):
    path = save([["症状", "中药", "处方"], *([row[0], row[1], "甘草 大枣"] for row in ROWS)])
    with pytest.raises(tcm.InputError, match="'中药' and '处方'.*--herbs"):
        tcm.read_cases(path)
    assert_usual(tcm.read_cases(path, herbs="中药"))
    path = save([["甲", "乙", "丙"], *ROWS])
    with pytest.raises(tcm.InputError, match="甲, 乙.*--herbs"):
        tcm.read_cases(save([["甲", "乙"], ["3,4", "12,7"]], "codes.csv"))
    with pytest.raises(tcm.InputError, match="no column '丁'"):
        tcm.read_cases(path, herbs="丁")
    assert_usual(tcm.read_cases(path, symptoms="甲", herbs="乙"))
    path = workbook({"2023": [HEADER, ROWS[0]], "2024": [HEADER, *ROWS]})
    with pytest.raises(tcm.InputError, match="2023, 2024.*--sheet"):
        tcm.read_cases(path)
    assert_usual(tcm.read_cases(path, sheet="2024"))


def test_formulas(save):
    text = """方名,组成,功效,主治
丹参饮,"['丹参', '檀香', '砂仁']","['活血', '行气', '活血']",胃痛
二至丸,女贞子 旱莲草,补益 止血,
自拟方,银花、元参,,"""
    formulas = tcm.read_formulas(save(text))
    assert list(formulas) == ["name", "herbs", "labels", "主治"]
    assert formulas["name"].tolist() == ["丹参饮", "二至丸", "自拟方"]
    assert formulas["herbs"][1] == ["女贞子", "墨旱莲"]
    assert formulas["labels"].tolist() == [["活血", "行气"], ["补益", "止血"], []]


def test_formulas_long_and_with_two_kinds_of_label(save):
    path = save(
        "name,herb,功效,分类\nf1,桂枝,解肌,release exterior\nf1,白芍,,\nf2,大黄,通便,purge\n"
    )
    with pytest.raises(tcm.InputError, match="'功效' and '分类'"):
        tcm.read_formulas(path)
    formulas = tcm.read_formulas(path, labels="分类")
    assert formulas["herbs"].tolist() == [["桂枝", "白芍"], ["大黄"]]
    assert formulas["labels"].tolist() == [["release exterior"], ["purge"]]


def test_formulas_keep_their_names_and_may_have_a_column_per_label(save):
    path = save("方名,药1,药2,解表,清热\n桂枝汤加减,桂枝,白芍,1,0\n自拟,麻黄,石膏,1,1")
    formulas = tcm.read_formulas(path, labels=["解表", "清热"])
    assert formulas["name"].tolist() == ["桂枝汤加减", "自拟"]
    assert formulas["labels"].tolist() == [["解表"], ["解表", "清热"]]


def test_a_formula_with_its_changes_in_another_column(save):
    cases = tcm.read_cases(save("方名,加减\n(主方),(可不填)\n桂枝汤加减,去大枣加葛根\n二妙散,无"))
    assert cases["herbs"].tolist() == [["桂枝", "白芍", "炙甘草", "生姜", "葛根"], ["黄柏", "苍术"]]
    assert cases["formula"].tolist() == ["桂枝汤", "二妙散"]


RECORD = (
    "王建国，男，45岁。恶寒发热，头痛无汗。处方：麻黄9g 桂枝6g 杏仁6g 炙甘草3g。\n"
    "二诊：汗出恶风。处方：桂枝9g 白芍9g 生姜3片 大枣4枚。\n"
)


def test_records_in_a_book_or_a_column(save):
    book = tcm.read_cases(save(RECORD, "book.txt", "gb18030"))
    column = tcm.read_cases(save([["医案", "证型"], [RECORD, "表证"]]))
    for cases in (book, column):
        assert cases["symptoms"].tolist() == [["恶寒", "发热", "头痛", "无汗"], ["汗出", "恶风"]]
        assert [herbs[0] for herbs in cases["herbs"]] == ["麻黄", "桂枝"]
        assert cases["group"].tolist() == ["P1", "P1"]
        assert "建国" not in cases.to_csv()
    assert column["证型"].tolist() == ["表证", "表证"]
