import itertools
import sys

import pytest

from tgx.nn import MetaTailRefiner


@pytest.mark.parametrize("progress", [True, False])
def test_long_work_shows_a_bar_unless_it_is_turned_off(embedded, capsys, monkeypatch, progress):
    monkeypatch.setattr(sys.modules["tqdm.std"], "time", itertools.count(step=60).__next__)
    MetaTailRefiner(16, epochs=1, progress=progress).fit_embed(embedded)
    out, err = capsys.readouterr()
    assert not out
    assert ("MetaTailRefiner:" in err and "Refining:" in err) if progress else not err


def test_short_work_is_silent(embedded, capsys):
    MetaTailRefiner(16, epochs=0).fit_embed(embedded)
    assert capsys.readouterr() == ("", "")
