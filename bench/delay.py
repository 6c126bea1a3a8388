#!/usr/bin/env python3
"""Measures what a network's delay costs a match, beside what one round trip a tick predicts.

Both players reach the server through a proxy on loopback, which holds all bytes back for half the
round trip each way. The prediction adds that round trip to the time of a tick with no delay.
"""

import asyncio
import json
import secrets
import tempfile
from asyncio import StreamReader, StreamWriter
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

import common


async def relay(source: StreamReader, sink: StreamWriter, delay: float) -> None:
    later = asyncio.get_running_loop().call_later
    with suppress(ConnectionError):
        while chunk := await source.read(1 << 20):
            later(delay, sink.write, chunk)
    later(delay, sink.close)


async def tick(binary: str, game: str, lanes: int, ticks: int, round_trip: float) -> float:
    """The seconds that a tick takes."""
    start = asyncio.create_subprocess_exec
    tokens = {f"SPARRING_TOKEN_{seat}": secrets.token_hex() for seat in (1, 2)}
    with tempfile.TemporaryDirectory() as out:
        settings = f"--lanes={lanes} --steps={lanes * ticks} --listen=127.0.0.1:0 --json".split()
        server = await start(
            binary, "serve", game, "--out", out, *settings, env=tokens, stdout=PIPE, stderr=PIPE
        )
        assert server.stderr
        await server.stderr.readuntil(b" on 127.0.0.1:")
        port = int((await server.stderr.readuntil(b"."))[:-1])

        async def connect(reader: StreamReader, writer: StreamWriter) -> None:
            answers, questions = await asyncio.open_connection("127.0.0.1", port, limit=1 << 20)
            half = round_trip / 2
            await asyncio.gather(relay(reader, questions, half), relay(answers, writer, half))

        async with await asyncio.start_server(connect, "127.0.0.1", 0) as proxy:
            dial = f"--connect=127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            players = []
            for seat, token in enumerate(tokens.values(), 1):
                command = binary, "play", "fsp", f"--seat={seat}", dial
                players.append(await start(*command, env={"SPARRING_TOKEN": token}, stdout=DEVNULL))
            summary, _ = await server.communicate()
            await asyncio.gather(*(player.wait() for player in players))
    return float(json.loads(summary)["seconds"]) / ticks


async def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--game", default="markov-soccer")
    parser.add_argument("--ticks", type=int, default=300)
    parser.add_argument("--round-trip", type=float, default=50, metavar="MILLISECONDS")
    given = parser.parse_args()

    common.heading("lanes", "tick, no delay", "tick, predicted", "tick, measured", "steps a second")
    for lanes in 1024, 16_384, 65_536:
        near, far = [
            1000 * await tick(str(given.binary), given.game, lanes, given.ticks, delay / 1000)
            for delay in (0, given.round_trip)
        ]
        times = (f"{time:.1f} ms" for time in (near, near + given.round_trip, far))
        common.row(f"{lanes:,}", *times, f"{1000 * lanes / far:,.0f}")


if __name__ == "__main__":
    asyncio.run(main())
