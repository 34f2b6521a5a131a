import numpy as np

from tgx.evaluation import TailResult
from tgx.visualization import plot_accuracy_by_degree


def test_each_method_is_a_line_of_means_under_its_own_name(tmp_path):
    by_degree = {"base": np.array([[10, 30], [20, 50]]), r"_$\oops$": np.array([[1, 2], [3, 4]])}
    scores = {name: {"accuracy": np.zeros(2)} for name in by_degree}
    ax = plot_accuracy_by_degree(TailResult(scores, by_degree, np.array([1, 4]), np.array([7, 9])))
    ax.figure.savefig(tmp_path / "plot.png")
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[1, 15], [4, 40]],
        [[1, 2], [4, 3]],
    ]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(by_degree)
