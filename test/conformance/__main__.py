"""Runs ONNX's backend suite through `ingot verify`, which must be on PATH."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import suite
from report import write_report
from results import ExpectedFailures, run_case, update_results

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs/operators.md"


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python test/conformance", description=__doc__
    )
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="REGEX",
        help="run the cases whose names match, such as /conv",
    )
    add(
        "--ci", action="store_true", help="run a fixed part that touches every operator"
    )
    add(
        "--variant",
        choices=suite.VARIANTS,
        help="; ".join(f"{name}: {text}" for name, text in suite.VARIANTS.items()),
    )
    add(
        "--resume",
        action="store_true",
        help="skip the cases whose kept results are as expected",
    )
    add("--status", action="store_true", help="judge the kept results, and run nothing")
    add(
        "--results",
        type=Path,
        metavar="FILE",
        default=os.environ.get(
            "INGOT_CONFORMANCE_RESULTS", ROOT / "build/conformance.json"
        ),
        help="where results are kept and merged",
    )
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add(
        "--write-docs",
        action="store_true",
        help="write docs/operators.md from the kept results",
    )
    add(
        "--check-docs",
        action="store_true",
        help="check that file against the expected results",
    )
    return parser.parse_args()


def select_cases(arguments, expected):
    cases = suite.all_cases()
    if arguments.ci:
        listed = [case for case in cases if expected.find(case.name)]
        covering = suite.one_per_operator(
            [case for case in cases if case not in listed]
        )
        cases = covering + listed + suite.sample_variants(covering)
    if arguments.variant:
        cases = [
            suite.Case(case.source, arguments.variant)
            for case in cases
            if not case.variant
        ]
    pattern = re.compile("|".join(arguments.patterns))
    return [case for case in cases if pattern.search(case.name)]


def run(arguments, expected):
    cases = select_cases(arguments, expected)
    if not cases:
        sys.exit("no case matches")
    kept = update_results(arguments.results, {})

    def judge(case):
        result = kept.get(case.name)
        is_settled = (
            arguments.resume and result and not expected.judge(case.name, result)
        )
        if not arguments.status and not is_settled:
            result = run_case(case)
            update_results(arguments.results, {case.name: result})
        if not result:
            return "not run"
        if problem := expected.judge(case.name, result):
            print(f"{case.name}: {problem}", flush=True)
            return "failed"
        return "passed" if result["status"] == "passed" else "as listed"

    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = list(pool.map(judge, cases))
    kinds = ("passed", "as listed", "failed", "not run")
    print(", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds))
    return int("failed" in verdicts or "not run" in verdicts)


def main():
    arguments, expected = parse_arguments(), ExpectedFailures()
    if not arguments.check_docs and not arguments.write_docs:
        return run(arguments, expected)
    cases = suite.all_cases()
    if arguments.check_docs:
        text = write_report(cases, lambda case: not expected.find(case.name), expected)
        return (
            0
            if text == DOCS.read_text()
            else f"{DOCS} is out of date; run the suite, then --write-docs"
        )
    kept = update_results(arguments.results, {})
    if missing := [case for case in cases if case.name not in kept]:
        return f"{len(missing)} cases have no result; run the suite with --resume"
    DOCS.write_text(
        write_report(
            cases, lambda case: kept[case.name]["status"] == "passed", expected
        )
    )
    return 0


sys.exit(main())
