"""Generates the message classes in src/sparring/v1 from every file of proto/sparring/v1."""

import argparse
import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent / "proto"
PACKAGE = Path("sparring/v1")


def stubs(root: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (root / PACKAGE).glob("*_pb2.py*")}


def generate(root: Path) -> None:
    for name in stubs(root):
        (root / PACKAGE / name).unlink()
    sources = sorted(map(str, (PROTO / PACKAGE).glob("*.proto")))
    if protoc.main(["protoc", f"-I{PROTO}", f"--python_out={root}", f"--pyi_out={root}", *sources]):
        sys.exit("protoc failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if they are out of date")
    if not parser.parse_args().check:
        return generate(HERE / "src")
    with tempfile.TemporaryDirectory() as fresh:
        generate(Path(fresh))
        stale = {name for name, _ in stubs(Path(fresh)).items() ^ stubs(HERE / "src").items()}
    if stale:
        sys.exit(f"out of date: {', '.join(sorted(stale))}; run python/generate.py")


if __name__ == "__main__":
    main()
