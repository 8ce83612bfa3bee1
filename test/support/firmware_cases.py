"""Runs some of the cases of own_cases.py on emulated Cortex-M boards."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOL = Path(__file__).resolve().parents[2] / "tools/firmware"
RUNS = [
    "tiny_mlp/test_data_set_0",
    "kws_dscnn/test_data_set_0",
    "kws_dscnn_int8/test_data_set_0",
    "kws_dscnn_int8/test_data_set_0 --cpu=cortex-m3 --quantized-io --no-float",
    "anomaly_autoencoder/test_data_set_0 --dim=N=1..16",
    "decoder/test_data_set_0 --cpu=cortex-m55 --dim=N=2 --dim=S=1..16 --dim=P=0..8",
]


def passes(run):
    done = subprocess.run(
        [sys.executable, TOOL, *run.split()],
        cwd=sys.argv[1],
        capture_output=True,
        text=True,
        check=False,
    )
    print(
        f"FAIL {run}\n{done.stderr}" if done.returncode else f"ok   {run}", flush=True
    )
    return done.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = sum(pool.map(passes, RUNS))
    print(f"{passed} passed, {len(RUNS) - passed} failed")
    sys.exit(passed < len(RUNS))
