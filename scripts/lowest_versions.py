"""Print pip constraints that pin each dependency, those of the extras for users too, at its declared lower bound."""

import re
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"


def lower_bounds() -> dict[str, str]:
    """By distribution name. Raises ValueError for a dependency that has none."""
    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    extras = (group for extra, group in project["optional-dependencies"].items() if extra != "dev")
    bounds = {}
    for group in (project["dependencies"], *extras):
        for requirement in group:
            match = re.match(r"([\w.-]+)[^;]*?[>=~]= *([\w.]+)", requirement)
            if match is None:
                raise ValueError(f"{requirement} needs a lower bound in pyproject.toml")
            bounds[match[1]] = match[2]
    return bounds


if __name__ == "__main__":
    print("\n".join(f"{name}=={version}" for name, version in lower_bounds().items()))
