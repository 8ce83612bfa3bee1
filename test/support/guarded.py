"""Runs a case through guarded_run.c: under a sanitizer, or on an emulated processor."""

import io
import json
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from comparison import compare
from harness import ROOT
from onnx import helper, numpy_helper

INPUT_STATUSES = (1, 2, 3)


class CaseFailed(Exception):
    pass


@dataclass(frozen=True)
class Mode:
    compiler: tuple[str, ...]
    options: tuple[str, ...]
    emulator: tuple[str, ...] = ()
    callers: int = 1


def sanitized(checks, callers=1, options=()):
    flags = f"-fsanitize={checks} -fno-sanitize-recover=all"
    compiler = ("clang", "-fuse-ld=lld", *flags.split())
    return Mode(compiler, (f"--cxxflags={flags}", *options), callers=callers)


def emulated(triple, emulator, *options):
    """Needs only the C library that Debian has for running such programs."""
    # Only a 32-bit program needs the helper routines, which are slow to build.
    helpers = ["-rtlib=none"] if "64" in triple else []
    return Mode(
        ("python-zig", "cc", "-target", triple, "-O1", "-s", *helpers),
        (f"--target={triple}", *options),
        (*emulator.split(), "-L", f"/usr/{triple}"),
    )


MODES = {
    "arm": emulated("arm-linux-gnueabihf", "qemu-arm -cpu cortex-a7"),
    "riscv64": emulated("riscv64-linux-gnu", "qemu-riscv64"),
    "riscv64v": emulated(
        "riscv64-linux-gnu",
        "qemu-riscv64 -cpu rv64,v=true,vlen=128,vext_spec=v1.0",
        "--cpu=rv64gcv",
    ),
    "address": sanitized("address,undefined"),
    "thread": sanitized("thread", callers=8, options=["--cpu=native"]),
    "aarch64": Mode(
        ("aarch64-linux-gnu-gcc",),
        ("--target=aarch64-linux-gnu",),
        ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"),
    ),
}


def call(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode:
        message = done.stderr.decode(errors="replace")
        raise CaseFailed(f"{command[0]}: exit status {done.returncode}\n{message}")
    return done.stdout


def read_tensors(data_set, kind):
    paths = sorted(data_set.glob(f"{kind}_*.pb"), key=lambda p: (len(p.name), p))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def encode(array):
    words = (helper.np_dtype_to_tensor_dtype(array.dtype), array.ndim, *array.shape)
    return struct.pack(f"{len(words)}q", *words) + array.tobytes()


def read_words(stream, count):
    return struct.unpack(f"{count}q", stream.read(8 * count))


def decode(stream, default):
    number, rank = read_words(stream, 2)
    shape = read_words(stream, rank)
    dtype = helper.tensor_dtype_to_np_dtype(number) if number else default
    data = stream.read(int(np.prod(shape)) * dtype.itemsize)
    return np.frombuffer(data, dtype).reshape(shape)


def check_output(got, want, rtol, atol):
    if difference := compare(got, want, atol, rtol):
        raise CaseFailed(difference)


class Guarded:
    def __init__(self, mode, folder):
        self.mode, self.program = MODES[mode], Path(folder, "guarded_run")
        source = Path(__file__).with_name("guarded_run.c")
        flags = ["-O1", "-I", ROOT / "runtime_support", "-pthread", "-ldl"]
        call(*self.mode.compiler, source, *flags, "-o", self.program)

    def check(self, case, library):
        call("ingot", "compile", case / "model.onnx", "-o", library, *self.mode.options)
        stated = {"rtol": 1e-3, "atol": 1e-5}
        if (case / "data.json").exists():
            stated |= json.loads((case / "data.json").read_text())
        for data_set in sorted(path for path in case.iterdir() if path.is_dir()):
            try:
                self.check_set(library, data_set, stated["rtol"], stated["atol"])
            except CaseFailed as failure:
                raise CaseFailed(f"{data_set.name}: {failure}") from None

    def get_command(self, library):
        return (*self.mode.emulator, self.program, library, str(self.mode.callers))

    def check_set(self, library, data_set, rtol, atol):
        inputs = b"".join(map(encode, read_tensors(data_set, "input")))
        results = call(*self.get_command(library), stdin=inputs)
        allowed = INPUT_STATUSES if data_set.name.startswith("rejected") else (0,)
        stream, expected = io.BytesIO(results), read_tensors(data_set, "output")
        while stream.tell() < max(len(results), 1):
            (status,) = read_words(stream, 1)
            if status not in allowed:
                raise CaseFailed(f"the run gave status {status}")
            for want in expected if status == 0 else ():
                check_output(decode(stream, want.dtype), want, rtol, atol)


class InNode(Guarded):
    """The same cases as WebAssembly, through the loader."""

    def __init__(self):
        self.mode = Mode((), ())

    def check(self, case, library):
        super().check(case, library.with_suffix(".wasm"))

    def get_command(self, library):
        program = Path(__file__).with_name("node_run.mjs")
        return ("node", program, library.with_suffix(".mjs"))
