"""Usage: python -m scripts.home_assistant HOME.yaml OUT.json [LANGUAGE]

Joins Home Assistant's own intents with the `lists` of a home: `name`, `area` and `floor`.
"""

import json
import sys
from pathlib import Path

import yaml
from home_assistant_intents import get_intents


def with_home(lists: dict, language: str = "en") -> dict:
    domain = get_intents(language)
    return {**domain, "lists": domain["lists"] | lists}


if __name__ == "__main__":
    home = yaml.safe_load(Path(sys.argv[1]).read_text(encoding="utf-8-sig"))
    Path(sys.argv[2]).write_text(
        json.dumps(with_home(home["lists"], *sys.argv[3:]), ensure_ascii=False, indent=1)
    )
