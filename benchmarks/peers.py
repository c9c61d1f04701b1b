"""Run a script under a peer's own interpreter. Peers pin clashing versions, so each gets a virtual environment."""

import json
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

HOME = Path(__file__).parent / ".peers"


def interpreter(name: str, requirements: list[str]) -> Path:
    """The peer's Python, installed on first use and again whenever the requirements change."""
    folder = HOME / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    receipt, wanted = folder / "requirements.txt", "\n".join(requirements)
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {name} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return python


def run(name: str, requirements: list[str], script: Path, *arguments: object) -> Any:
    """Run the script, and return the JSON that it prints on its last line."""
    command = [interpreter(name, requirements), script, *map(str, arguments)]
    finished = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(finished.stdout.splitlines()[-1])
