import pytest

from tests.support.traffic import Teacher, write_desk


@pytest.fixture
def desk(tmp_path):
    return write_desk(tmp_path / "desk")


@pytest.fixture
def llm():
    return Teacher()
