import os
import subprocess
import sys
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
STREET = CHECKOUT / "sample_blends" / "scenes" / "street.toml"


def run_python(code, *arguments, timeout=600, **environment):
    """Runs code in a fresh process that can import `support`, and gives what it printed."""
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT / "tests"), **environment}
    command = [sys.executable, "-P", "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr
