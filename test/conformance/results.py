"""Running a case, keeping its result, and judging it."""

import fcntl
import fnmatch
import json
import subprocess
import tempfile
from pathlib import Path

EXPECTED = Path(__file__).with_name("expected_failures.txt")


def run_case(case):
    """Compiles, loads and runs a case as a user would."""
    with tempfile.TemporaryDirectory(prefix="ingot-conformance-") as scratch:
        case.prepare(Path(scratch))
        command = ["ingot", "verify", "model.onnx", ".", "--quiet", "--cpu=native"]
        try:
            process = subprocess.run(
                command, cwd=scratch, capture_output=True, errors="replace", timeout=300
            )
            status = {0: "passed", 1: "failed"}.get(process.returncode, "crashed")
            message = process.stderr.strip()[:600]
        except subprocess.TimeoutExpired:
            status, message = "crashed", "timed out"
    return {"status": status, "message": message}


def update_results(path, new):
    """Merges results into a file that other runs may share, and gives them all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        results = json.loads(file.read() or "{}") | new
        if new:
            file.truncate(0)
            file.write(json.dumps(results, sort_keys=True))
    return results


class ExpectedFailures:
    def __init__(self):
        self.entries = []
        reason = ""
        for line in EXPECTED.read_text().splitlines():
            if line.startswith("["):
                reason = line.strip("[]")
            elif line and not line.startswith("#"):
                pattern, words = line.split(maxsplit=1)
                self.entries.append((pattern, words, reason))

    def find(self, name):
        """The words and the reason for a case. A variant fails as its case does."""
        for pattern, words, reason in self.entries:
            if any(
                fnmatch.fnmatchcase(text, pattern)
                for text in (name, name.split(":")[0])
            ):
                return words, reason
        return None

    def judge(self, name, result):
        """What is wrong with a result, or None."""
        listed = self.find(name)
        if result["status"] == "passed":
            return f"passes, but is in {EXPECTED.name}" if listed else None
        if result["status"] == "failed" and listed and listed[0] in result["message"]:
            return None
        return f"{result['status']}: {result['message']}"
