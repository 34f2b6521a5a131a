"""All that the sweep times. A job's parameters name attributes of :class:`Inputs`."""

import io
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
import torch_geometric.transforms as T
from gensim.models import KeyedVectors
from sklearn import decomposition
from torch import Tensor
from torch_geometric import utils
from torch_geometric.data import Data
from torch_geometric.index import index2ptr
from torch_geometric.nn import SAGEConv

import tgx.cli
import tgx.io
from sweeping import peers
from tgx import evaluation, loader, nn, transforms
from tgx.ops import gather_mean

Work = Callable[..., object]
EVERY = ("DBLP", "com_dblp", "Flickr-sized", "hub", "1M")
BELOW_1M = EVERY[:-1]
SMALL_AND_HUB = ("DBLP", "hub")
SMALL_AND_DENSE = ("DBLP", "Flickr-sized")
ONE_WALK = {"walks_per_node": 1, "epochs": 1}
FLOOR = "floor"


class Job(NamedTuple):
    """With no peer, the work is set beside its floor, which includes one read of the edges.

    Attributes:
        node_flops: Arithmetic for each node in a compiled kernel, where it cannot be counted.
    """

    work: Work
    peer_name: str = FLOOR
    peer: Work | None = None
    graphs: tuple[str, ...] = EVERY
    node_flops: int = 0


def drain(batches: Iterable[object], count: int | None = None) -> None:
    deque(batches if count is None else islice(chain.from_iterable(repeat(batches)), count), 0)


def both_ways(layer: Callable[[Tensor], Tensor], z: Tensor) -> None:
    layer(z.detach().requires_grad_()).backward(z)


def mean_of_neighbors(data: Data, z: Tensor) -> Tensor:
    return gather_mean(z, index2ptr(data.edge_index[0], len(z)), data.edge_index[1])


def command(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()):
        status = tgx.cli.main([*map(str, arguments), "--quiet"])
    if status != 0:
        raise RuntimeError(f"tgx {arguments[0]} failed.")


def one_walk(flag: str) -> list[str]:
    return [word for name, value in ONE_WALK.items() for word in (flag, f"{name}={value}")]


def new_nodes(data: Data, refiner: nn.MetaTailRefiner) -> Tensor:
    return refiner.embed_new(data, torch.arange(data.num_nodes) % 10 == 9)


def save_and_load(out: Path, model: nn.Embedder) -> None:
    model.save(out)
    tgx.load(out)


def pickle_and_load(out: Path, model: nn.Embedder) -> None:
    torch.save(model.state_dict(), out)
    torch.load(out)


def one_epoch(cls: Any, *, takes_size: bool, graphs: tuple[str, ...]) -> Job:
    def work(data: Data) -> Tensor:
        return cls(data.num_nodes if takes_size else -1, epochs=1).fit_embed(data)

    return Job(work, graphs=graphs)


def train_sage(model: nn.SAGEEmbedder, data: Data) -> Tensor:
    return model._fit(lambda: model.loader_from(data, data.z)).embed(data)


def own_rows(data: Data) -> Tensor:
    return data.z


# Each pair of nodes takes three products of two operations, with each of six targets.
_PAIR_FLOPS = 3 * 2 * 6
_WALK_FLOPS = (40 * 6 - 14) * _PAIR_FLOPS * 128  # A window holds 6 others, or fewer at the ends.

PREPARING = {
    "`TailSplit`": Job(lambda data: transforms.TailSplit()(data), "SciPy", peers.degrees),
    "`LinkDropout`": Job(lambda data: transforms.LinkDropout()(data), "PyG", peers.link_dropout),
    "`ZeroShotSplit`": Job(
        lambda data: transforms.ZeroShotSplit()(data),
        "PyG's `RandomNodeSplit`",
        lambda data: T.RandomNodeSplit(num_val=0, num_test=0.9)(data),
    ),
    "`TruncatedSVD(32)` of the links": Job(
        lambda bare: transforms.TruncatedSVD(32)(bare),
        "scikit-learn, ARPACK",
        lambda matrix: decomposition.TruncatedSVD(32, algorithm="arpack").fit_transform(matrix),
        EVERY[:3],
    ),
    "`WalkLoader`, a walk a node": Job(
        lambda data: drain(loader.WalkLoader(data, walks_per_node=1, batch_size=4096)),
        "fastnode2vec",
        peers.walks,
        BELOW_1M,
    ),
    "... with `p=0.5, q=2`": Job(
        lambda data: drain(loader.WalkLoader(data, walks_per_node=1, p=0.5, q=2, batch_size=4096)),
        "fastnode2vec",
        partial(peers.walks, p=0.5, q=2.0),
        SMALL_AND_HUB,
    ),
    "`LinkLoader`, 10M links": Job(
        lambda data: drain(loader.LinkLoader(data, 10_000_000, batch_size=16_384)),
        "torch's indexing",
        lambda data: data.edge_index[:, torch.randint(data.num_edges, (10_000_000,))],
    ),
    "`LocalityTaskLoader`, 100 batches": Job(
        lambda data: drain(loader.LocalityTaskLoader(data, batch_size=64, shuffle=True), 100)
    ),
    "`gather_mean`, both passes": Job(
        lambda data, z: both_ways(lambda z: mean_of_neighbors(data, z), z),
        "`torch.sparse.mm`",
        lambda data, z: both_ways(lambda z: torch.sparse.mm(peers.adj_t(data), z, "mean"), z),
    ),
    "`FusedSAGEConv`, both passes": Job(
        lambda data, z: both_ways(lambda z: nn.FusedSAGEConv(128, 128)(z, data.edge_index), z),
        "`SAGEConv` on `adj_t`",
        lambda data, z: both_ways(lambda z: SAGEConv(128, 128)(z, peers.adj_t(data)), z),
    ),
}

TAIL_MODELS = {
    "`DeepWalk`, a walk a node": Job(
        lambda data, size: nn.DeepWalk(size, **ONE_WALK).fit_embed(data),
        "fastnode2vec",
        peers.node2vec,
        SMALL_AND_DENSE,
    ),
    "... beside its floor": Job(
        lambda data, size: nn.DeepWalk(size, **ONE_WALK).fit_embed(data), node_flops=_WALK_FLOPS
    ),
    "`MetaTailRefiner`": Job(lambda data: nn.MetaTailRefiner(128).fit_embed(data)),
    "... links only": Job(lambda data: nn.MetaTailRefiner(128, use_features=False).fit_embed(data)),
    "... `embed_new` of a tenth": Job(new_nodes),
    "... `paper`, untrained": Job(
        lambda data: nn.MetaTailRefiner.paper(128, epochs=0).fit_embed(data), graphs=SMALL_AND_DENSE
    ),
    "`Additive`": Job(lambda data: nn.Additive().embed(data), "`torch.sparse.mm`", peers.additive),
    **{
        f"`{cls.__name__}`, 1 epoch": Job(
            lambda data, cls=cls: cls(128, epochs=1).fit_embed(data), graphs=SMALL_AND_DENSE
        )
        for cls in (nn.ALaCarte, nn.DropoutRefiner)
    },
    **{
        f"`{cls.__name__}`, a walk a node": Job(
            lambda data, size, cls=cls: cls(nn.DeepWalk(size, **ONE_WALK)).fit_embed(data),
            graphs=SMALL_AND_HUB,
            node_flops=_WALK_FLOPS,
        )
        for cls in (nn.BiasedWalk, nn.Nonce2Vec)
    },
    "`SAGEEmbedder`, 1 epoch on given rows": Job(
        lambda data, size: train_sage(nn.SAGEEmbedder(size, epochs=1), data), graphs=SMALL_AND_HUB
    ),
    **{
        f"`{cls.__name__}`, 1 epoch": one_epoch(cls, takes_size=True, graphs=SMALL_AND_HUB)
        for cls in (nn.SDNE, nn.ARGAEmbedder, nn.DDGCN)
    },
}


ZERO_SHOT_MODELS = {
    "`DiffusionEmbedder`": Job(lambda data: nn.DiffusionEmbedder(-1).fit_embed(data)),
    **{
        f"`{cls.__name__}`, 1 epoch": one_epoch(cls, takes_size=takes_size, graphs=graphs)
        for classes, takes_size, graphs in [
            ([nn.RECT], False, BELOW_1M),
            ([nn.RSDNE], True, BELOW_1M),
            ([nn.RECTN, nn.RECTL, nn.ExtendRECT, nn.TADW], False, SMALL_AND_HUB),
            ([nn.DGIEmbedder, nn.GCNEmbedder, nn.APPNPEmbedder], False, SMALL_AND_HUB),
            ([nn.LSHM, nn.LDE, nn.MMDW, nn.TEA], True, SMALL_AND_HUB),
        ]
        for cls in classes
    },
    "`LINE`, 10 links a node": Job(
        lambda data, size: nn.LINE(size, samples_per_node=10).fit_embed(data),
        graphs=SMALL_AND_HUB,
        node_flops=10 * 2 * _PAIR_FLOPS * 200,
    ),
}

FILES = {
    "`read_graph`": Job(
        lambda edge_file: tgx.io.read_graph(edge_file),
        "pandas, as numbers",
        lambda edge_file: peers.numbered(pd.read_csv(edge_file)),
    ),
    "`read_labels`": Job(
        lambda label_file, names: tgx.io.read_labels(label_file, names),
        "pandas, as numbers",
        lambda label_file, size: peers.node_table(label_file, size),
    ),
    "`read_features`": Job(
        lambda feature_file, names: tgx.io.read_features(feature_file, names),
        "pandas",
        lambda feature_file, size: peers.node_table(feature_file, size),
        EVERY[:2],
    ),
    "`read_embeddings`": Job(
        lambda base_file, names: tgx.io.read_embeddings(base_file, names),
        "gensim",
        lambda base_file: KeyedVectors.load_word2vec_format(base_file),
        SMALL_AND_DENSE,
    ),
    "`write_embeddings`": Job(
        lambda out, z, names: tgx.io.write_embeddings(out, z, names),
        "gensim",
        peers.write_word2vec,
        SMALL_AND_DENSE,
    ),
    "`from_pandas`": Job(lambda frame: tgx.io.from_pandas(frame), "pandas", peers.numbered),
    "`from_scipy`": Job(
        lambda matrix: tgx.io.from_scipy(matrix),
        "PyG",
        lambda matrix: utils.from_scipy_sparse_matrix(matrix),
    ),
    "`from_networkx`": Job(
        lambda network: tgx.io.from_networkx(network),
        "PyG",
        lambda network: utils.from_networkx(network),
        EVERY[:2],
    ),
    "`save` and `load` of a DeepWalk": Job(save_and_load, "`torch.save`", pickle_and_load),
}

EVALUATION = {
    "`tail_classification`": Job(
        lambda data: evaluation.tail_classification(data, own_rows, seeds=1),
        "scikit-learn's classifier",
        peers.head_classifier,
        ("DBLP", "Flickr-sized", "hub"),
    ),
    "`tail_link_prediction`": Job(
        lambda data, z: evaluation.tail_link_prediction(data, lambda _: z, seeds=1), graphs=BELOW_1M
    ),
    "`zero_shot_classification`": Job(
        lambda data: evaluation.zero_shot_classification(
            data, {"features": lambda graph: graph.x}, seeds=1, controls=False
        ),
        "scikit-learn's classifier",
        peers.svm,
    ),
    "`accuracy_by_degree`": Job(
        lambda data: evaluation.accuracy_by_degree(data, data.y), "SciPy's degrees", peers.degrees
    ),
    "`tgx inspect`": Job(
        lambda edge_file: command("inspect", edge_file),
        "pandas' reading",
        FILES["`read_graph`"].peer,
    ),
    "`tgx embed`, a walk a node": Job(
        lambda edge_file, out: command(
            "embed", edge_file, "-o", out, "--method", "deepwalk", *one_walk("--set")
        ),
        "fastnode2vec",
        peers.node2vec,
        SMALL_AND_DENSE,
    ),
    "`tgx refine`, a walk a node": Job(
        lambda edge_file, out: command("refine", edge_file, "-o", out, *one_walk("--base-set")),
        "fastnode2vec",
        peers.node2vec,
        SMALL_AND_DENSE,
    ),
}

TABLES = {
    "transforms, loaders and layers": PREPARING,
    "tail models": TAIL_MODELS,
    "zero-shot models": ZERO_SHOT_MODELS,
    "files": FILES,
    "evaluation and commands": EVALUATION,
}
