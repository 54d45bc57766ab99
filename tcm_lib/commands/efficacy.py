from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tcm_lib.commands import _options as options
from tcm_lib.core.errors import InputError

if TYPE_CHECKING:
    from tcm_lib.classifiers.classifier import Classifier

FEWEST_SHOWN = 5


def efficacy(
    formula: Annotated[list[str], Argument(help="Herbs, as in: 麻黄9g 桂枝6g 杏仁6g.")],
    folder: Annotated[
        Path | None, Option("--model", help="A saved classifier. Without one, the starter corpus.")
    ] = None,
    model_class: options.OwnClass = None,
    network: options.OwnNetwork = None,
) -> None:
    """Predict a formula's efficacy from its herbs."""
    model, origin = _model(folder, model_class, network)
    used, unknown = _read(" ".join(formula), model)
    probabilities, [given] = model.predict_proba([used]), model.predict([used])
    shown = probabilities.iloc[0].nlargest(max(FEWEST_SHOWN, len(given)))
    lines = [f"Model: {origin}", f"Herbs used: {' '.join(used)}"]
    if unknown:
        lines.append(f"Unknown to the model, so not used: {unknown}")
    lines += ["", f"Efficacy: {'、'.join(given)}"]
    lines += [f"  {probability:.2f}  {label}" for label, probability in shown.items()]
    print(*lines, "", "Research output, not clinical advice.", sep="\n")


def _model(
    folder: Path | None, model_class: str | None, network: str | None
) -> tuple["Classifier", str]:
    from tcm_lib.study.models import CLASSIFIER, classifier, load

    if folder is None:
        from tcm_lib.data import starter

        if model_class or network:
            raise InputError("--class and --network go with --model.")
        formulas = starter.formulas()[["herbs", "labels"]]
        origin = f"fitted to the starter corpus ({len(formulas)} model-labelled formulas)."
        return classifier().fit(formulas), f"{origin} Give --model for your own."
    if not CLASSIFIER.has(model := load(folder, model_class, network=network)):
        raise InputError(f"The model in {folder} recommends herbs. Use it with `tcm recommend`.")
    return model, f"saved in {folder}."


def _read(text: str, model: "Classifier") -> tuple[list[str], str]:
    """The herbs under the model's own names, and a list for people of those it does not know."""
    from tcm_lib.data.dictionaries import formula_herbs, herb_names
    from tcm_lib.text.composition import parse_composition
    from tcm_lib.text.names import Names

    names = herb_names().extended(Names(dict.fromkeys(model.herbs.names, ())))
    composition = parse_composition(text, names, formula_herbs())
    if composition.problem:
        raise InputError(f"Could not read the formula: {composition.problem}.")
    own = {names.standard(herb) or herb: herb for herb in reversed(model.herbs.names)}
    used, unknown = [], []
    for one in composition.ingredients:
        options = (one.written, one.herb, own.get(one.herb))
        if herb := next((herb for herb in options if herb in model.herbs.positions), None):
            used.append(herb)
        elif model.knows(one.herb):
            used.append(one.herb)
        else:
            near = [herb for herb in names.suggest(one.herb) if model.knows(herb)]
            unknown.append(one.herb + (f" (did you mean {' or '.join(near)}?)" if near else ""))
    listed = ", ".join(dict.fromkeys(unknown))
    if not used:
        raise InputError(
            f"The model knows none of these herbs: {listed}."
            if unknown
            else 'Give a formula\'s herbs, as in: tcm efficacy "麻黄9g 桂枝6g 杏仁6g 甘草3g".'
        )
    return list(dict.fromkeys(used)), listed
