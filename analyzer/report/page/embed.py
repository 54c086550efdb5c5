"""Joins text files into one C string: embed.py NAME OUTPUT INPUT..."""
import sys
from pathlib import Path


def main() -> None:
    name, output, *inputs = sys.argv[1:]
    lines = b"\n".join(Path(path).read_bytes() for path in inputs).splitlines(keepends=True)
    literals = ['"' + "".join(f"\\{byte:03o}" for byte in line) + '"' for line in lines]
    Path(output).write_text(f"const char {name}[] =\n" + "\n".join(literals) + ";\n", encoding="ascii")


if __name__ == "__main__":
    main()
