"""Text generation beside llama.cpp, with the scripts of generation/."""

from __future__ import annotations

from cache import HERE, Cache, note, run
from measure import Settings
from report import processor_name, thread_count

OPTIONS = ("--state=past_key_values.*=present.*", "--outputs=logits[:,-1]")


def generation_table(cache: Cache, settings: Settings) -> str:
    python = cache.environment("generation") / "bin/python"
    folder = cache.subfolder("smollm2")
    if not (folder / "text.npz").exists():
        note(f"exporting {folder}")
        run(python, HERE / "generation/files.py", folder)
    libraries = [
        cache.library("smollm2", folder / "model.onnx", *OPTIONS, *more)
        for more in ([], ["--state-type=f16"])
    ]
    counts = (str(settings.threads), str(settings.rounds))
    table = run(python, HERE / "generation/turns.py", folder, *libraries, *counts)
    return f"{table}{processor_name()}, {thread_count(settings.threads)}."
