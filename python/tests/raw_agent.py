"""An agent without the package's checks, which misbehaves as its argument says."""

import os
import queue
import signal
import sys
import time

import grpc

from sparring.v1 import agent_pb2, common_pb2

FIGURES = {"long-figure": "x" * 257, "figure-of-two-lines": "loss\nerror: forged"}

flaw = sys.argv[1]
outbound = queue.SimpleQueue()


def send(**kind):
    outbound.put(agent_pb2.AgentMessage(**kind).SerializeToString())


def act(column):
    send(act=agent_pb2.Act(actions=column))


def misbehave(lanes):
    match flaw:
        case "illegal":
            act(b"\x07\x00" * lanes)
        case "odd-column":
            act(b"\x00" * (2 * lanes - 1))
        case "short-column":
            act(b"\x00\x00" * (lanes - 1))
        case "oversized":
            act(bytes(5 << 20))
        case "garbage":
            outbound.put(b"\xff" * 64)
        case "wrong-answer":
            send(policy=agent_pb2.PolicyAnswer())
        case "long-failure":
            send(failure="first\nerror: second" + "x" * 100_000)
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "freeze":
            os.kill(os.getpid(), signal.SIGSTOP)
        case "deaf":
            time.sleep(600)
        case _:
            act(b"\x00\x00" * lanes)


if flaw == "early-exit":
    sys.exit(3)
seat, token = int(os.environ["SPARRING_SEAT"]), os.environ["SPARRING_TOKEN"]
offers = {"has_network": flaw in ("bad-network", "large-piece"), "gives_policy": flaw in FIGURES}
send(hello=agent_pb2.Hello(seat=seat, token=token, **offers))
channel = grpc.insecure_channel(os.environ["SPARRING_ADDRESS"], [("grpc.enable_http_proxy", 0)])
call = channel.stream_stream("/sparring.v1.Arena/Play", None, agent_pb2.ServerMessage.FromString)
for message in call(iter(outbound.get, None)):
    if message.HasField("fetch"):
        data = bytes(2 << 20) if flaw == "large-piece" else b"no network"
        send(piece=common_pb2.Piece(data=data))
    elif message.HasField("policy_query"):
        send(policy=agent_pb2.PolicyAnswer(figures={FIGURES[flaw]: 1}))
    elif message.HasField("observe"):
        lanes = len(message.observe.now.keys) // 8
        if message.observe.last and flaw == "no-last-act":
            outbound.put(None)
        elif message.observe.HasField("feedback"):
            misbehave(lanes)
        else:
            act(b"\x00\x00" * lanes)
