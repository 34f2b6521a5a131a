"""The zero-shot methods beside their dense forms on Citeseer, and alone on a large graph."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dense_forms
import torch
from harness import header, race, row, seconds, start
from sklearn import decomposition
from torch_geometric.transforms import SVDFeatureReduction

from tgx.datasets import Citeseer, LongTailGraph
from tgx.nn import RECT, RSDNE, DiffusionEmbedder, ExtendRECT
from tgx.transforms import TruncatedSVD, ZeroShotSplit
from tgx.utils.features import get_features, to_array

MODELS = {
    "`RECT`": lambda size, **options: RECT(-1, **options),
    "`ExtendRECT`": lambda size, **options: ExtendRECT(-1, **options),
    "RSDNE*": lambda size, **options: RSDNE(size, search="sampled", **options),
    "`DiffusionEmbedder`": lambda size, **options: DiffusionEmbedder(-1),
}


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


def run_alone(name: str, size: int, threads: int, quick: bool) -> str:
    """The time to fit and embed, and the peak memory of the whole process."""
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    data = LongTailGraph(size, transform=ZeroShotSplit(seed=0))[0]
    model = MODELS[name](size, progress=False, **({"epochs": 2} if quick else {}))
    time = seconds(lambda: model.fit_embed(data))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{time:.1f} s, {peak / 1e9:.1f} GB"


if __name__ == "__main__":
    args = start(__doc__)
    sizes = [300] if args.quick else [30_000, 300_000]
    # This comes first, since a child process inherits the peak that its parent has reached.
    header("LongTailGraph", *(f"{size:,} nodes" for size in sizes))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in MODELS:
            runs = (pool.submit(run_alone, name, size, args.threads, args.quick) for size in sizes)
            row(name, *(run.result() for run in runs))
    compare(args.root, args.quick)
