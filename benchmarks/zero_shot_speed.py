"""The zero-shot methods beside their dense forms on Citeseer."""

import dense_forms
from harness import header, race, row, start
from sklearn import decomposition
from torch_geometric.transforms import SVDFeatureReduction

from tgx.datasets import Citeseer, LongTailGraph
from tgx.nn import RECT, RSDNE
from tgx.transforms import TruncatedSVD, ZeroShotSplit
from tgx.utils.features import get_features, to_array


def compare(root: str, quick: bool) -> None:
    data = LongTailGraph(300, num_features=220)[0] if quick else Citeseer(root)[0]
    data = ZeroShotSplit(seed=0)(data)
    steps, x = 2 if quick else 50, to_array(get_features(data))
    rect = RECT(-1, epochs=steps if quick else None, progress=False)
    options = {"solver": "gradient", "epochs": steps, "tol": 0, "progress": False}
    single, double = RSDNE(len(data.x), **options), RSDNE(len(data.x), **options).double()
    default = RSDNE(len(data.x), progress=False)
    rivals = {
        "RECT": lambda: rect.fit_embed(data),
        "dense RECT": lambda: dense_forms.rect(data, steps, 2 * steps),
        "PyG's recipe": lambda: dense_forms.pyg_rect(data, 4 * steps),
        "RSDNE, until it settles": lambda: default.fit_embed(data),
        "RSDNE, the paper's steps": lambda: single.fit_embed(data),
        "... in float64": lambda: double.fit_embed(data),
        "dense RSDNE": lambda: dense_forms.rsdne(data, steps),
        "TruncatedSVD": lambda: TruncatedSVD(200)(data),
        "PyG's SVDFeatureReduction": lambda: SVDFeatureReduction(200)(data),
        "scikit-learn, ARPACK": lambda: decomposition.TruncatedSVD(200, algorithm="arpack").fit(x),
        "scikit-learn, randomized": lambda: decomposition.TruncatedSVD(200).fit(x),
    }
    peers = {
        "RECT": ["dense RECT", "PyG's recipe"],
        **{name: ["dense RSDNE"] for name in list(rivals)[3:6]},
        "TruncatedSVD": list(rivals)[-3:],
    }
    times = race(rivals, rounds=1)
    header("tgx", "seconds", "peer", "seconds", "speed-up")
    for ours, names in peers.items():
        for peer in names:
            ratio = times[peer] / times[ours]
            row(ours, f"{times[ours]:.2f}", peer, f"{times[peer]:.2f}", f"{ratio:.1f}x")


args = start(__doc__)
compare(args.root, args.quick)
