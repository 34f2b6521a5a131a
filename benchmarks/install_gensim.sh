#!/usr/bin/env bash
# Builds gensim, a peer and a test oracle, which has no wheel past Python 3.13. It needs a C++ compiler.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

pip download --quiet --no-deps --no-binary gensim gensim==4.4.0
tar --extract --strip-components 1 --file gensim-4.4.0.tar.gz
# Its generated C is too old for this Python. Without it, the build runs a current Cython.
find gensim \( -name '*.c' -o -name '*.cpp' \) -delete
# The archive has no Cython source for the edit distance, which nothing here uses.
sed -i.old -e /fastss/d -e /levenshtein/d setup.py gensim/similarities/__init__.py
pip install --quiet .
