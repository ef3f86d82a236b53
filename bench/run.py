"""Runs the benchmarks that docs/performance.md has a block for, or the named ones, and keeps their output.

With --publish it runs nothing, and copies the kept output into those blocks, without its targets.
"""

import argparse
import re
import subprocess
import sys
import time

import harness

PAGE, FIGURES = harness.ROOT / "docs/performance.md", harness.ROOT / "build/figures"
BLOCK = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)
VERDICT = re.compile(r" \(target: [^)]*\)")


def run(name: str) -> bool:
    print(f"\n## bench/{name}.py", flush=True)
    start = time.perf_counter()
    done = subprocess.run([sys.executable, harness.ROOT / f"bench/{name}.py"], stdout=subprocess.PIPE, text=True)
    outcome = "FAILED after" if done.returncode else "Took"
    print(f"{done.stdout}\n{outcome} {time.perf_counter() - start:.0f} s on {harness.CORES} cores", flush=True)
    if done.returncode == 0 and not harness.QUICK:
        FIGURES.mkdir(parents=True, exist_ok=True)
        (FIGURES / f"{name}.md").write_text(done.stdout)
    return done.returncode == 0


def refill(block: re.Match[str]) -> str:
    kept = FIGURES / f"{block[1]}.md"
    if not kept.exists():
        print(f"bench/{block[1]}.py has not run, so its figures stay")
        return block[0]
    text = VERDICT.sub("", kept.read_text()).strip()
    markdown = text if "|" in text else f"```text\n{text}\n```"
    return f"<!-- {block[1]} -->\n\n{markdown}\n\n<!-- end -->"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--publish", action="store_true")
    arguments = parser.parse_args()
    if arguments.publish:
        PAGE.write_text(BLOCK.sub(refill, PAGE.read_text()))
        return
    harness.real_data("data")
    if failed := [name for name in arguments.names or BLOCK.findall(PAGE.read_text()) if not run(name)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
