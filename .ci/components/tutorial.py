"""Runs each `sh` block of a page. The lines of a `text` block must be in the output of the one before it."""

import re
import subprocess
import sys
from pathlib import Path

blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", Path(sys.argv[1]).read_text(), re.S | re.M)
assert blocks, "the page has no commands"
output = ""
for kind, body in blocks:
    if kind == "sh":
        ran = subprocess.run(["bash", "-euo", "pipefail", "-c", body], stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        output = ran.stdout
        assert ran.returncode == 0, f"{body}\nfailed:\n{output}"
    else:
        for line in body.splitlines():
            assert line in output.splitlines(), f"`{line}` is not in:\n{output}"
