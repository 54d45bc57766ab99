import os
import string
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.encoder import DEFAULT_ENCODER
from tcm_lib.embeddings.synonyms import all_names, retrieval, synonym_groups
from tcm_lib.embeddings.wording import wording_vectors


def test_ngram_cosines_count_shared_characters_and_pairs():
    vectors = wording_vectors(["头痛", "头晕", "泄泻"], "ngrams").to_numpy()
    assert vectors @ vectors[0] == pytest.approx([1, 1 / 3, 0], abs=0.12)


def test_held_out_groups_share_no_name_with_training():
    parts = [synonym_groups(part) for part in ("train", "validation", "test")]
    assert sum(map(len, parts)) == len(synonym_groups())
    train, _, test = ({name for group in part for name in group.names} for part in parts)
    assert test and not train & test


def test_retrieval_ranks_by_cosine_and_ties_count_against():
    groups = synonym_groups("test")
    standards = [group.names[0] for group in synonym_groups()]
    identity = dict(zip(standards, np.eye(len(standards)), strict=True))
    perfect = identity | {name: identity[g.names[0]] for g in groups for name in g.names}
    assert set(retrieval(pd.DataFrame(perfect).T, groups)["rank"]) == {1}
    blind = pd.DataFrame(1.0, all_names(), [0])
    assert set(retrieval(blind, groups)["rank"]) == {len(standards)}


def test_contrastive_loss_by_hand():
    import torch

    from tcm_lib.embeddings.sbert import TEMPERATURE, contrastive_loss

    vectors = torch.tensor([[1.0, 0], [0, 2], [1, 0], [0, 2]])
    loss = contrastive_loss(vectors, torch.tensor([0, 0, 1, 1]))
    assert float(loss) == pytest.approx(np.log(2 + np.exp(1 / TEMPERATURE)))


def test_fine_tuning_the_real_encoder_brings_synonyms_together():
    from tcm_lib.embeddings import sbert

    model, groups = sbert.load_encoder(DEFAULT_ENCODER), synonym_groups("train")[:10]
    aliases = [(alias, number) for number, g in enumerate(groups) for alias in g.names[1:]]

    def accuracy():
        standards = model.encode([group.names[0] for group in groups], normalize_embeddings=True)
        found = (model.encode([alias for alias, _ in aliases]) @ standards.T).argmax(axis=1)
        return np.mean(found == [number for _, number in aliases])

    words = model[0].auto_model.get_input_embeddings().weight
    before, total = accuracy(), float(words.detach().sum())
    sbert.fine_tune(model, groups, epochs=8)
    assert accuracy() > before + 0.1
    assert float(words.detach().sum()) == total


def test_an_unreachable_encoder_is_an_error_and_never_a_silent_swap(tmp_path):
    variables = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "TCM_DATA_MIRROR": ""}
    script = "import tcm_lib.embeddings.wording as w; w.wording_vectors(['never cached'])"
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True)
    assert b"InputError: Could not get the text encoder" in run.stderr
    assert b"tcm fetch" in run.stderr and b"ngrams" in run.stderr


@pytest.fixture(scope="module")
def english_encoder(tmp_path_factory):
    """A tiny BERT with random weights that reads lower-case letters, digits and 头."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "头", *letters]
    tokens += [f"##{letter}" for letter in letters]
    (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)
    BertModel(config).save_pretrained(folder)
    return str(folder)


def test_an_encoder_that_cannot_read_the_names_is_refused_before_fine_tuning(
    english_encoder, monkeypatch
):
    monkeypatch.setattr("tcm_lib.embeddings.sbert.fine_tune", lambda *_: pytest.fail("too late"))
    names = ["头痛", "头晕", "发热", "恶寒", "咳嗽", "不欲食"]
    expected = "6 names get only 3 different.*'头痛' and '头晕'.*ngrams"
    with pytest.raises(tcm.InputError, match=expected):
        wording_vectors(names, english_encoder)
    cases = pd.DataFrame({"symptoms": [[name] for name in names], "herbs": [["甘草"]] * 6})
    with pytest.raises(tcm.InputError, match="cannot tell the symptoms apart"):
        tcm.recommender("prdage", encoder=english_encoder, width=8).fit(cases)


@pytest.mark.parametrize(
    "names",
    [
        ["fever", "cough", "chills", "headache"],
        ["fever", "Fever", "FEVER", "dry cough", "Dry  cough"],
        [f"S{number}" for number in range(100)],
        [*(f"S{number}" for number in range(20)), "瘰疬", "胼胝", "臁疮", "疔疮"],
        ["瘰疬", "胼胝"],
        ["发热"],
    ],
)
def test_names_that_the_encoder_reads_pass_with_a_few_that_it_does_not(english_encoder, names):
    assert list(wording_vectors(names, english_encoder, fine_tuned=False).index) == names
