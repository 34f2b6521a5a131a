import subprocess
import sys


def test_importing_loads_no_compiler_or_plotting():
    code = (
        "import sys, torch_geometric; before = set(sys.modules);"
        "import tgx.datasets, tgx.loader, tgx.nn, tgx.ops, tgx.transforms;"
        "print(*set(sys.modules) - before)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "tgx.nn" in loaded
    assert not loaded & {"numba", "triton", "matplotlib", "sklearn"}
