"""Every timing of docs/performance.md, each script in a process of its own."""

import subprocess
import sys
from pathlib import Path

for name in [
    "step",
    "growth",
    "narrow",
    "features",
    "laws",
    "estimates",
    "ensembles",
    "functions",
    "storage",
    "minimize_overhead",
]:
    print(f"\n## {name}.py", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
