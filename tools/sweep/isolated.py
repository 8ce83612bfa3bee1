"""Calls in processes of their own, so that a crash or a hang ends only that call."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import wait
from typing import Any, TypeVar

Item = TypeVar("Item")


def run_each(
    function: Callable[[Item], object], items: Iterable[Item], seconds: int
) -> Iterator[tuple[Item, str | None]]:
    """Gives each item as its call ends, with the reason if it ended badly."""

    def call(item: Item) -> None:
        os.setpgrp()
        signal.alarm(seconds)
        function(item)

    running: dict[Any, tuple[Item, Any]] = {}

    def finish_one() -> tuple[Item, str | None]:
        item, process = running.pop(wait(running)[0])
        process.join()
        if process.exitcode == -signal.SIGALRM:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return item, f"took more than {seconds} s"
        return item, process.exitcode and f"ended with status {process.exitcode}"

    for item in items:
        if len(running) == len(os.sched_getaffinity(0)):
            yield finish_one()
        process = multiprocessing.get_context("fork").Process(target=call, args=[item])
        process.start()
        running[process.sentinel] = item, process
    while running:
        yield finish_one()
