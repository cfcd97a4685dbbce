"""The whole LCG trace as a data grid study. It takes minutes, so it runs with the recipes."""
import pytest
from test_replay_real import study_lcg


@pytest.mark.parametrize("model", "1234")
def test_the_whole_trace(run, tmp_path, shared, model):
    study_lcg(run, tmp_path, shared, model, whole=True)
