"""Reads a guide from top to bottom in one shell's folder, and fails where the page does not tell the truth.

- A block after "`FILE`:" and a blank line is saved under that name.
- An `sh` block is run by Bash. It must succeed, or exit 1 if it ends in `# fails`.
- Each line of a `text` block must be in the output of the block before it, where … stands for anything.
- The test's own sandbox stands in for the one that the page has its reader start.
"""

import re
import subprocess

from tests.docs.manual import BLOCK, Terminal, files, text

_FUNCTION = re.compile(r"^\w+\(\) \{.*\}$", re.MULTILINE)
_PIPE = re.compile(r"^([\w-]+) .* \|(?: |\n  )target-airship ", re.MULTILINE)


def is_setup(script):
    return "airship-sandbox serve" in script or script.startswith("scripts/")


def producers(script):
    """The programs that it pipes into the target."""
    return _PIPE.findall(script)


class Reader(Terminal):
    def __init__(self, sandbox, folder):
        super().__init__(sandbox, folder)
        self._functions = [f'airship-sandbox() {{ command airship-sandbox "$@" --port {sandbox.port}; }}']
        self.save("project.json", files(text("docs/tutorial.md"))["project.json"])

    def walk(self, markdown):
        output = ""
        for name, language, body in BLOCK.findall(markdown):
            if name:
                self.save(name, body)
            elif language == "sh" and not is_setup(body):
                done = self.type(body)
                output = done.stdout
                assert done.returncode == int(body.endswith("# fails\n")), f"{body}\n{output}"
            elif language == "text":
                for line in body.splitlines():
                    assert re.search(".*".join(map(re.escape, line.split("…"))), output), f"{line}\n{output}"

    def type(self, script):
        """Without `pipefail`, which a page must set for itself. Its functions last, as they do in a terminal."""
        whole = self.for_our_sandbox("\n".join([*self._functions, script]))
        addresses = set(re.findall(r"https?://[^/\s\"']+", whole))
        assert addresses <= {self.sandbox.url}, "A page's commands may reach only the test's sandbox."
        self._functions += _FUNCTION.findall(script)
        return subprocess.run(
            ["bash", "-ec", whole],
            cwd=self.folder,
            env=self.env,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
