"""Which rows a run trains on, tests on and pretrains on."""

import zlib

import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data import starter
from tcm_lib.data.writing import write_csv
from tcm_lib.evaluation.near_copies import has_near_copy
from tcm_lib.study import transfer
from tcm_lib.study.corpora import Corpus, split_by_record
from tcm_lib.study.experiments.follow_ups import simulated_practice
from tcm_lib.study.params import read_params

CONTENT = ["symptoms", "herbs"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(table, name):
    write_csv(table, tcm.Study().folder.parents[1] / name)
    return name


def contents(cases):
    return set(zip(cases["symptoms"].map(frozenset), cases["herbs"].map(frozenset), strict=True))


def test_a_records_side_follows_from_its_number_alone():
    cases = simulated_practice(0, patients=300, change=1.0)
    cases = cases[CONTENT].assign(group=cases["patient"].map(str))
    cases.attrs["independent"] = True
    train, test = split_by_record(cases)
    assert set(test.group) == {g for g in cases.group if zlib.crc32(g.encode()) % 10 < 3}
    assert set(train.group).isdisjoint(test.group) and len(train) + len(test) == len(cases)
    assert set(split_by_record(cases[::2])[1].index) <= set(test.index)

    copied = cases.copy()
    copied.loc[test.index[0], CONTENT] = train.iloc[0][CONTENT]
    assert test.group.iloc[0] in set(split_by_record(copied)[0].group)  # a copy goes to training


@pytest.mark.public
def test_dataset_a_shares_no_record_and_no_case_with_its_tests():
    main, _ = Corpus(read_params("study")).case_sets
    assert set(main.train.group).isdisjoint(main.test.group)
    assert 0.27 < len(main.test) / (len(main.train) + len(main.test)) < 0.33
    assert all(contents(main.train).isdisjoint(contents(test)) for test in main.tests.values())


def test_transfer_drops_copies_and_near_copies():
    scored = pd.DataFrame({"herbs": [list("abcde")]})
    source = pd.DataFrame({"herbs": [list(h) for h in ("edcba", "abcd", "abcdef", "abcdx", "")]})
    assert transfer.unrelated(source, scored)["herbs"].tolist() == [list("abcdx")]


@pytest.mark.public
def test_no_part_of_transfer_sees_a_scored_formula(monkeypatch):
    ptm, herbiv = transfer._ptm()[::10], transfer._herbiv()[::5]
    scored = pd.concat([tcm.datasets.fd2(), starter.formulas(), ptm[::20], herbiv[::20]])
    scored, seen = scored[scored["herbs"].map(bool)], []
    monkeypatch.setattr(transfer, "_ptm", lambda: ptm)
    monkeypatch.setattr(transfer, "_herbiv", lambda: herbiv)

    def spy(name, herbs_of):
        original = getattr(transfer, name)
        monkeypatch.setattr(
            transfer, name, lambda x, *a, **k: seen.append(herbs_of(x)) or original(x, *a, **k)
        )

    spy("company", list)
    spy("herb_effects", lambda table: table["herbs"].tolist())
    seen += [teacher.state["centres"] for teacher in transfer.transfer(scored)["teachers"]]
    assert len(seen) >= 5 and all(seen)
    assert not any(has_near_copy(herbs, scored["herbs"].tolist()).any() for herbs in seen)


def test_a_users_files_keep_each_patient_on_one_side():
    visits = simulated_practice(0, patients=90)
    elsewhere = (visits.patient >= 70) | ((visits.patient == 1) & (visits.visit == 1))
    assert (visits.patient == 1).sum() > 1
    files = saved(visits[~elsewhere][CONTENT], "a.csv"), saved(visits[elsewhere][CONTENT], "b.csv")
    main = tcm.Study(corpus=files[0], test_files=files[1]).main
    assert list(main.tests) == ["a.csv", "b.csv"]
    patient_of = dict(zip(visits["herbs"].map(frozenset), visits.patient, strict=True))
    train, test, outside = (
        set(part["herbs"].map(frozenset).map(patient_of))
        for part in (main.train, *main.tests.values())
    )
    assert (
        train.isdisjoint(test) and train | test == set(range(70)) and outside == set(range(70, 90))
    )


@pytest.mark.parametrize("unlabelled", [0, 100])
def test_pretraining_never_sees_a_scored_formula(unlabelled):
    formulas = starter.formulas()[["herbs", "labels"]]
    spare = formulas[:unlabelled].assign(labels="")
    file = saved(pd.concat([formulas[unlabelled // 2 :], spare]), "f.csv")
    study = tcm.Study(formula_file=file)
    single, several = study.labelled_formulas().values()
    assert study.own and single["labels"].map(len).max() == 1 < several["labels"].map(len).max()
    unscored = set(study.corpus.unscored["herbs"].map(frozenset))
    assert len(unscored) > 30 and unscored.isdisjoint(several["herbs"].map(frozenset))
    assert bool(study.corpus.notes) == (not unlabelled)


def test_other_data_never_takes_a_runs_folder():
    cases = starter.practice_cases(60)[CONTENT]
    names = {read_params(corpus=saved(rows, "a.csv")).run_name for rows in (cases, cases[1:])}
    names |= {read_params(corpus="a.csv", corpus_options={"sheet": "2"}).run_name}
    assert len(names) == 3 and all(name.startswith("quick-a-") for name in names)
    assert read_params(corpus="a.csv", run_name="mine").run_name == "mine"


def test_what_is_missing_is_named():
    cases = starter.practice_cases(60)[CONTENT]
    for changes, message in [
        ({"corpus": "publik"}, "no file 'publik'. A corpus is 'starter', 'public' or a file"),
        ({"test_files": [saved(cases, "a.csv")]}, "go with a corpus that is your file"),
        ({"corpus": "a.csv", "corpus_options": {"herb": "用药"}}, "Did you mean 'herbs'"),
        ({"corpus": saved(cases[["herbs"]], "b.csv")}, "b.csv has no symptoms"),
        ({"corpus": saved(cases[:12], "c.csv")}, "The study needs 20"),
    ]:
        with pytest.raises(tcm.InputError, match=message):
            _ = tcm.Study(**changes).main
