"""The `exec:` command that stands for an object of the program that started the server.

It hands that program the variables that the server gave it, and lives for as long as the object
plays. It is run as a script, and imports nothing of the package, so that it starts at once.
"""

import json
import os
import socket
import sys

SOCKET = "SPARRING_RELAY"


def main() -> int | str:
    role = sys.argv[1]
    if SOCKET not in os.environ:
        return f"`{role}` was an object in a Python program, so resume it there, with `resume=True`"
    variables = {name: text for name, text in os.environ.items() if name.startswith("SPARRING_")}
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(os.environ[SOCKET])
        host.sendall(json.dumps([role, variables]).encode() + b"\n")
        status = host.recv(1)
    return status[0] if status else 1


if __name__ == "__main__":
    sys.exit(main())
