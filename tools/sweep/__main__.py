"""Exports many models from PyTorch or scikit-learn, compiles each file, and
compares it with onnxruntime: ./dev exec python tools/sweep"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from collections import Counter, defaultdict
from fnmatch import fnmatch
from pathlib import Path

from check import FAILS, PASSES, SKIPPED, WRONG, check
from isolated import run_each

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "benchmark"))

from cache import Cache  # noqa: E402

SECONDS = 300
# For CI: each library, both exporters, and the idioms that are hardest to follow.
DOZEN = """
    torchvision.convnext_tiny.dynamo torchvision.swin_v2_t.script
    torchvision.maskrcnn_resnet50_fpn.script timm.test_vit3.dynamo
    transformers.deberta-v2.script transformers.llama.dynamo transformers.t5.script
    transformers.wavlm.script transformers.clip.dynamo torch.as_strided.1.dynamo
    torch.hstack.0.dynamo torch.tensor_split.1.script
""".split()


def check_all(folders: list[Path]) -> dict[Path, str]:
    verdicts = {}
    for folder, fault in run_each(check, folders, SECONDS):
        verdict, _, reason = (folder / "verdict").read_text().partition(" ")
        verdicts[folder] = verdict
        if verdict in (FAILS, WRONG):
            print(f"{folder.name} {verdict}: {reason or fault}", flush=True)
    return verdicts


def report(verdicts: dict[Path, str]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    subjects = defaultdict(set)
    for folder, verdict in verdicts.items():
        library, subject, *_ = folder.name.split(".")
        counts[library][verdict] += 1
        if verdict != SKIPPED:
            subjects[library].add(subject)
    print("| from | subjects | files that onnxruntime runs | pass | fail | wrong |")
    print("|---|--:|--:|--:|--:|--:|")
    for library, count in sorted(counts.items()):
        cells = [count[verdict] for verdict in (PASSES, FAILS, WRONG)]
        row = [library, len(subjects[library]), sum(cells), *cells]
        print("|", " | ".join(map(str, row)), "|")


def main() -> int:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="tools/sweep", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="such as 'timm.*.dynamo'; default: all")
    add("--dozen", action="store_true", help="the files that CI checks")
    add("--classical", action="store_true", help="scikit-learn and boosted trees")
    add("--no-export", action="store_true", help="check only what is in the cache")
    add("--cache", type=Path, default=home / "ingot/benchmark", metavar="DIR")
    add("--export-python", type=Path, help="one that has the packages of export.yml")
    options = parser.parse_args()
    patterns = DOZEN if options.dozen else options.patterns or ["*"]

    cache = Cache(options.cache)
    root = cache.subfolder("classical" if options.classical else "sweep")
    if not options.no_export:
        tools, script = (
            ("tabular", "classical") if options.classical else ("export",) * 2
        )
        python = options.export_python or cache.environment(tools) / "bin/python"
        subprocess.run([python, HERE / f"{script}.py", root, *patterns], check=True)
    folders = [
        folder
        for folder in sorted(root.glob("[!.]*"))
        if any(fnmatch(folder.name, pattern) for pattern in patterns)
        and not (folder / "not_exported").exists()
    ]
    verdicts = check_all(folders)
    report(verdicts)
    count = Counter(verdicts.values())
    # Each of the dozen is known to export and to run.
    expected = len(DOZEN) if options.dozen else len(verdicts) - count[SKIPPED]
    print(f"{count[PASSES]} passed, {expected - count[PASSES]} failed")
    return int(count[PASSES] < max(expected, 1))


if __name__ == "__main__":
    sys.exit(main())
