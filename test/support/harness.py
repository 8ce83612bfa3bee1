"""What the tests in Python share."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "examples/demo/classifier.onnxtxt"
INPUTS = ROOT / "test/end_to_end/Inputs"


def call(*command, status=0, **options):
    """Gives all that the command printed."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
        **options,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def run(*arguments, **options):
    return call("ingot", *arguments, **options)


def write_model(path, graph, opset=21):
    path.write_text(f'<ir_version: 10, opset_import: ["" : {opset}]>\n{graph}\n')
    return path
