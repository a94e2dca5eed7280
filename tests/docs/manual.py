"""Follows a page as its reader would, in a scratch folder, with every config pointed at the sandbox."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from airship_sandbox.cli import DEFAULT_PORT

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])

BLOCK = re.compile(r"(?:`([\w./]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
_CONNECTORS = ("target-airship ", "tap-airship-rtds ")


def text(page):
    return (ROOT / page).read_text()


def section(page, heading):
    """The text from a heading to the next one."""
    return re.split(r"\n#+ ", text(page).partition(f"# {heading}\n")[2])[0]


def blocks(markdown, language):
    return [body for _, found, body in BLOCK.findall(markdown) if found == language]


def files(markdown):
    """The blocks that follow a file's name and a colon."""
    return {name: body for name, _, body in BLOCK.findall(markdown) if name}


def first_cells(markdown):
    """Of the tables' bodies."""
    return re.findall(r"^\| (.+?) \|.*\n(?!\|-)", markdown + "\n", re.MULTILINE)


def names(cells):
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def environment(folder):
    """No setting, ledger or temporary file of the real user's is in reach."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("TAP_", "TARGET_"))}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return kept | {"PATH": path} | dict.fromkeys(("HOME", "XDG_DATA_HOME", "TMPDIR"), str(folder))


class Terminal:
    def __init__(self, sandbox, folder):
        self.sandbox = sandbox
        self.folder = folder
        self.env = environment(folder)

    def for_our_sandbox(self, text):
        return text.replace(f"http://127.0.0.1:{DEFAULT_PORT}", self.sandbox.url)

    def save(self, name, body):
        if '"app_key"' in body:
            keys = self.sandbox.credentials
            blanks = {
                "app_key": keys.app_key,
                "master_secret": keys.master_secret,
                "access_token": keys.rtds_token,
            }
            config = {
                key: blanks[key] if value == "..." else value for key, value in json.loads(body).items()
            }
            body = json.dumps(config | {"api_url": self.sandbox.url})
        (self.folder / name).write_text(self.for_our_sandbox(body))

    def save_files(self, markdown):
        for name, body in files(markdown).items():
            self.save(name, body)

    def read(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def run(self, command):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-ec", command],
            cwd=self.folder,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done

    def follow(self, markdown):
        """Save the files, then run the commands one by one."""
        self.save_files(markdown)
        return [self.run(command) for command in commands(markdown)]


def commands(markdown):
    """Those that run a connector, and not those that install one."""
    lines = (line for block in blocks(markdown, "sh") for line in block.replace("|\n", "| ").splitlines())
    return [line for line in lines if any(connector in line for connector in _CONNECTORS)]
