"""DeepWalk beside gensim's skip-gram, with the same settings, walks and threads.

tgx is timed from graph to embedding. gensim is handed its walks and vocabulary, is timed on
training alone, and uses the faster of its two input forms.
"""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec
from harness import header, row, seconds, start
from torch import Tensor
from torch_geometric.data import Data

from tgx.datasets import Citeseer, Email, LongTailGraph, Wiki
from tgx.evaluation import tail_classification
from tgx.nn import DeepWalk
from tgx.transforms import TailSplit


def with_tgx(model: DeepWalk, times: list[float], data: Data) -> Tensor:
    times.append(seconds(lambda: model.fit(data)))
    return model.embed(data)


def with_gensim(model: DeepWalk, times: dict[str, list[float]], data: Data) -> Tensor:
    loader = model.loader(data)
    walks = torch.cat([batch for _ in range(model.epochs) for batch in loader]).numpy()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "walks.txt")
        np.savetxt(path, walks, fmt="%d")
        sentences = [line.split() for line in path.read_text().splitlines()]
        inputs = {"corpus_file": str(path), "corpus_iterable": sentences}
        for form in [min(times, key=lambda form: times[form][0])] if times else inputs:
            peer = Word2Vec(
                vector_size=model.out_channels,
                window=model.window,
                negative=model.num_negatives,
                alpha=model.lr,
                sg=1,
                sample=0,
                min_count=1,
                workers=torch.get_num_threads(),
                seed=int(torch.randint(1 << 31, ())),
            )
            peer.build_vocab(sentences)
            sizes = {"total_examples": len(walks), "total_words": walks.size, "epochs": 1}
            train = partial(peer.train, **{form: inputs[form]}, **sizes)
            times.setdefault(form, []).append(seconds(train))
    z = torch.zeros(data.num_nodes, model.out_channels)
    z[list(map(int, peer.wv.index_to_key))] = torch.from_numpy(peer.wv.vectors)
    return z


args = start(__doc__, seeds=3)
graphs = {dataset.__name__: partial(dataset, args.root) for dataset in (Email, Wiki, Citeseer)}
epochs, num_seeds = 3, args.seeds
if args.quick:
    graphs, epochs, num_seeds = {"LongTailGraph(300)": partial(LongTailGraph, 300)}, 1, 2

header("graph", "seeds", "tgx (s)", "gensim (s)", "speed-up", "tgx accuracy", "gensim accuracy")
for graph, load in graphs.items():
    data = load(transform=TailSplit(5))[0]
    model = DeepWalk(data.num_nodes, epochs=epochs, progress=False).fit(data)
    ours, theirs = [], {}
    result = tail_classification(
        data,
        partial(with_tgx, model, ours),
        {"gensim": partial(with_gensim, model, theirs)},
        seeds=range(num_seeds),
        progress=False,
    )
    ours, theirs = statistics.median(ours), min(map(statistics.median, theirs.values()))
    runs_by_method = (scores["accuracy"] for scores in result.scores.values())
    accuracy = (f"{runs.mean():.1f} ± {runs.std(ddof=1):.1f}" for runs in runs_by_method)
    row(graph, num_seeds, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x", *accuracy)
