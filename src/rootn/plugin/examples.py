"""The examples of a claim, as text that names them and as files that replay them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rootn.arguments import instance, shown, whole
from rootn.checks.engine.ladder import HIGHEST, Reach
from rootn.checks.engine.seeds import fingerprint
from rootn.designs import Design
from rootn.designs.build import rebuild
from rootn.errors import InvalidArgument
from rootn.evidence import NO_EXAMPLE
from rootn.plugin.settings import SOLVER_OPTIONS, Settings
from rootn.reports.files import replace_files

#: Format 2 adds a user's solver. An older rootn must refuse such a file, or it would test its own.
FORMAT = 2


def canonical(example: object) -> dict[str, Any]:
    """An example as plain values. Only a design or a JSON value can be seeded and replayed."""
    if isinstance(example, Design):
        return {"design": example.recipe}
    try:
        json.dumps(example, sort_keys=True)
    except (TypeError, ValueError):
        problem = f"is {shown(example)}, a {type(example).__name__} that cannot be saved"
        remedy = "Draw a rootn design, or numbers, text, lists and dicts"
        raise InvalidArgument("example", problem, remedy) from None
    return {"value": example}


def key(example: object) -> str:
    return fingerprint(canonical(example))


def label(example: object) -> str:
    if example is None:
        return NO_EXAMPLE
    return str(example) if isinstance(example, Design) else json.dumps(example, ensure_ascii=False)


def save(claim: str, example: object, settings: Settings, ladders: Sequence[Reach] = ()) -> Path:
    """Write all that replays one example of a claim, with the options of any user's solver."""
    saved = {"claim": claim, "seed": settings.seed, "key": key(example)}
    solver = settings.solver_options
    path = settings.report / f"replays/{fingerprint(*saved.values(), *solver.items())[:12]}.json"
    saved |= {"format": FORMAT, "guest": solver} if solver else {"format": 1}
    saved |= {"ladders": ladders} if ladders else {}
    text = json.dumps(saved | canonical(example), default=lambda array: array.tolist())
    replace_files(path.parent, {path.name: text})
    return path


def load(path: Path) -> dict[str, Any]:
    name, remedy = f"replay {path}", "Pass the file that a failed claim named"
    try:
        saved: dict[str, Any] = json.loads(path.read_bytes())
        if saved["format"] <= FORMAT and {"claim", "seed", "key"} <= saved.keys():
            for option, value in saved.get("guest", {}).items():
                instance(option, value, SOLVER_OPTIONS[option], "the one that rootn saved")
            for first, highest in saved.get("ladders", ()):
                whole("ladders", highest, whole("ladders", first, 100), HIGHEST)
            return saved
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InvalidArgument(name, f"is no replay file ({error!r})", remedy) from None
    raise InvalidArgument(name, f"has format {saved['format']}", "Upgrade rootn")


def restore(saved: dict[str, Any]) -> object:
    return rebuild(saved["design"]) if "design" in saved else saved["value"]


def restorable(example: object) -> bool:
    """False for a design with a sampler, or noise, of the user's own making."""
    recipe = example.recipe if isinstance(example, Design) else {}
    return "custom" not in recipe and "custom" not in recipe.get("noise", ())
