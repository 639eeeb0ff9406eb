"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import a module of an extra, or say what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        package = '"dask[dataframe]"' if extra == "dask" else module.partition(".")[0]
        raise ImportError(
            f"This needs {package}, which is not installed. Run `pip install {package}`, "
            f"or install sm_bayesfactor with its extra: sm_bayesfactor[{extra}]."
        ) from error
