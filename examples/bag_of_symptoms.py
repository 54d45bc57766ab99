"""A PyTorch model for `tcm.compare`. It imports nothing from tcm_lib."""

import pandas as pd
import torch


class BagOfSymptoms:
    def __init__(self, seed: int = 0, steps: int = 100) -> None:
        self.seed, self.steps = seed, steps

    def fit(self, cases: pd.DataFrame) -> None:
        self.symptoms = sorted({name for row in cases["symptoms"] for name in row})
        self.herbs = sorted({name for row in cases["herbs"] for name in row})
        shown, given = marks(cases["symptoms"], self.symptoms), marks(cases["herbs"], self.herbs)
        torch.manual_seed(self.seed)
        self.layer = torch.nn.Linear(len(self.symptoms), len(self.herbs))
        optimizer = torch.optim.Adam(self.layer.parameters(), lr=0.05)
        for _ in range(self.steps):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(self.layer(shown), given).backward()
            optimizer.step()

    def scores(self, symptom_lists: list[list[str]]) -> pd.DataFrame:
        logits = self.layer(marks(symptom_lists, self.symptoms))
        return pd.DataFrame(logits.detach().numpy(), columns=self.herbs)

    def get_state(self) -> dict:
        """Only for saving, as is `set_state`."""
        weights = {name: each.numpy() for name, each in self.layer.state_dict().items()}
        return {"symptoms": self.symptoms, "herbs": self.herbs, "weights": weights}

    def set_state(self, state: dict) -> None:
        self.symptoms, self.herbs = state["symptoms"], state["herbs"]
        self.layer = torch.nn.Linear(len(self.symptoms), len(self.herbs))
        self.layer.load_state_dict({name: torch.tensor(w) for name, w in state["weights"].items()})


def marks(lists: list[list[str]], names: list[str]) -> torch.Tensor:
    return torch.tensor([[float(name in row) for name in names] for row in map(set, lists)])
