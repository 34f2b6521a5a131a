#!/usr/bin/env bash
# Runs the CUDA tests, then the benchmarks that have a GPU form. It needs ".[test]", and no download.
set -uo pipefail
cd "$(dirname "$0")/.."
python -c "import sys, torch; torch.cuda.is_available() or sys.exit('There is no CUDA device.')" || exit

# A failure in one part should not cost the others' results.
status=0
python -m pytest -q -k "cuda or triton" || status=1
for script in gather_mean meta_training; do
    python "benchmarks/$script.py" --device cuda "$@" || status=1
done
exit $status
