import pytest

import detrec


@pytest.fixture(autouse=True)
def no_global_seed():
    detrec.set_seed(None)
