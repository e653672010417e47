"""Runs every method with its defaults on simulated tables of many shapes, and prints CPU seconds / peak MB.

Usage: sweep.py WORK [--shapes 500x30,60000x200/1500,...] [--methods spca,...] [--limit SECONDS] [--cap MB]

A shape is genes x samples, with the number of regulators after a slash. `refused` is a job past the limit on work or
memory; --cap sets the latter by limiting the address space.
"""

import argparse
import resource
import subprocess
from pathlib import Path

COMMAND = str(Path(__file__).parents[1] / "target" / "release" / "regweave")
SHAPES = "20x10000,500x30,5000x500,20000x1000/1500,60000x200/1500"


def measure(label: str, shape: str, options: argparse.Namespace) -> str:
    size, _, regulators = shape.partition("/")
    method, *flags = label.split(":")
    folder = options.work / f"{size}{'-time' if method == 'dbn' else ''}"
    if not folder.exists():
        genes, samples = size.split("x")
        kind = "time-series" if method == "dbn" else "steady"
        made = ["--genes", genes, "--samples", samples, "--kind", kind, "--module-size", "100"]
        subprocess.run([COMMAND, "simulate", *made, "-q", "-o", folder], check=True)
    words = ["infer", method, folder / "expression.tsv", "-q", "-o", options.work / "out.tsv"]
    words += [f"--{flag}" for flag in flags] + ["--samples", folder / "samples.tsv"] * (method == "dbn")
    if regulators or method == "asymmetric-n":
        names = (folder / "regulators.txt").read_text().split()[: int(regulators or 1500)]
        (options.work / "regulators.txt").write_text("\n".join(names) + "\n")
        words += ["--regulators", options.work / "regulators.txt"]

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (options.limit, options.limit))
        if options.cap:
            resource.setrlimit(resource.RLIMIT_AS, (options.cap * 10**6,) * 2)

    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", COMMAND, *words], capture_output=True, preexec_fn=limit)
    user, system, peak = map(float, done.stderr.split()[-3:])
    if done.returncode == 0:
        return f"{user + system:.3g} / {peak / 1024:.0f}"
    if b"--max-" in done.stderr:
        return f"refused after {user + system:.2g}"
    return f"over {options.limit}" if user + system > 0.95 * options.limit else "FAILED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--shapes", default=SHAPES)
    parser.add_argument("--methods")
    parser.add_argument("--limit", type=int, default=600)
    parser.add_argument("--cap", type=int)
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    listing = subprocess.check_output([COMMAND, "methods"], text=True).splitlines()
    every = [line.split()[0] for line in listing if line.startswith(" ")]
    shapes = options.shapes.split(",")
    print("| method | " + " | ".join(shapes) + " |\n" + "| --- " * (len(shapes) + 1) + "|")
    for label in options.methods.split(",") if options.methods else every:
        print(f"| `{label}` | " + " | ".join(measure(label, shape, options) for shape in shapes) + " |", flush=True)


if __name__ == "__main__":
    main()
