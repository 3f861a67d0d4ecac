import configparser
import shutil
import subprocess
import sys
import zipfile

import routerchain
from routerchain import limits
from tests.conftest import ROOT


def run_python(code, **options):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_every_export_resolves_and_is_documented():
    reference = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert all(getattr(routerchain, name) for name in routerchain.__all__)
    assert [name for name in routerchain.__all__ if f"### `{name}`" not in reference] == []


def test_every_limit_is_documented():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in page] == []


def test_importing_loads_nothing_heavy_and_patches_nothing():
    code = "import sys; n = len(sys.meta_path); import routerchain; print(len(sys.meta_path) - n)"
    hooks, *modules = run_python(code + "; print(*sys.modules)").split()
    assert hooks == "0"
    assert not {"langchain_core", "numpy", "pydantic"} & set(modules)


def test_no_heavy_or_sunset_dependency_is_required():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "setup.cfg")
    required = metadata["options"]["install_requires"]
    assert [name for name in ("torch", "classic", "community") if name in required] == []


def test_the_wheel_has_every_file(tmp_path):
    ignore = shutil.ignore_patterns("__pyc*")
    shutil.copytree(ROOT / "routerchain", tmp_path / "routerchain", ignore=ignore)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    for name in "setup.cfg", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, tmp_path)
    run_python("from setuptools.build_meta import build_wheel; build_wheel('dist')", cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        shipped = set(wheel.namelist())
        info = f"routerchain-{routerchain.__version__}.dist-info"
        assert "License-Expression: MIT" in wheel.read(f"{info}/METADATA").decode()
    assert f"{info}/licenses/LICENSE" in shipped
    assert {path.as_posix() for path in files} - shipped == set()
