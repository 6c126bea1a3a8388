import runpy
import socket
import subprocess
import threading
import time

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import sparring
from conftest import ROOT, TIMEOUT
from support import eventually, python


class Bot:
    def act(self, obs):
        return np.argmax(obs.legal, axis=1)


def host(cli, address, *options):
    options = "--p2=remote", "--listen", address, *options
    return cli.start("run", "rps", "--lanes=4", "--steps=40", *options, SPARRING_TOKEN_2="two")


def test_a_wrong_token_is_refused_at_once_and_the_right_one_may_be_in_a_file(
    cli, address, monkeypatch
):
    server = host(cli, address)
    with pytest.raises(sparring.Refused, match="wrong token"):
        sparring.play(Bot(), address, 2, "one", patience=3600)
    (cli.directory / "token").write_text("two\r\n")
    monkeypatch.delenv("SPARRING_TOKEN", raising=False)
    monkeypatch.setenv("SPARRING_TOKEN_FILE", str(cli.directory / "token"))
    assert sparring.play(Bot(), address, 2) == sparring.Finish(steps=40, interrupted=False)
    cli.wait(server)


def test_no_thread_outlives_a_match_to_hang_the_program_at_exit(cli, address):
    before = set(threading.enumerate())
    for seed in range(5):
        server = host(cli, address, f"--seed={seed}")
        sparring.play(Bot(), address, 2, "two")
        assert set(threading.enumerate()) <= before
        cli.wait(server)


def test_patience_runs_out(address):
    with pytest.raises(sparring.Unreachable, match=f"no server at {address}, for 0.2s"):
        sparring.play(Bot(), address, 2, "two", patience=0.2)


def test_a_proxy_in_the_environment_is_not_used(cli, address, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "nothing.invalid")
        host(cli, address)
        assert sparring.play(Bot(), address, 2, "two").steps == 40


def test_tls_trusts_the_given_authority_alone(cli, address, monkeypatch):
    for name in "ours", "other":
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        subject = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        command = f"openssl {request} {subject} -keyout {name}.key -out {name}.pem"
        subprocess.run(command.split(), cwd=cli.directory, check=True, capture_output=True)
    server = host(cli, address, "--tls-cert=ours.pem", "--tls-key=ours.key")
    assert "Waiting" in server.stderr.readline()
    with pytest.raises(sparring.Unreachable, match=r"(?i)certificate"):
        sparring.play(Bot(), address, 2, "two", tls_ca=cli.directory / "other.pem", patience=0)
    monkeypatch.setenv("SPARRING_TLS_CA", str(cli.directory / "ours.pem"))
    assert sparring.play(Bot(), address, 2, "two").steps == 40


def test_a_bot_survives_a_killed_server_and_ends_as_in_an_unbroken_run(cli, address):
    run = "run", "markov-soccer", "--lanes=256", "--steps=10k", "--in-process"
    cli.run(*run, "--p2", python("examples/python/bot.py"), "--out=unbroken")
    remote = "--p2=remote", "--listen", address, "--checkpoint-every=200ms", "--out=broken"
    servers = [cli.start(*run, *remote, SPARRING_TOKEN_2="two")]

    class Saboteur(runpy.run_path(ROOT / "examples/python/bot.py")["QLearner"]):
        def act(self, obs):
            if len(servers) == 1 and self.ticks == 10:
                time.sleep(0.5)  # A checkpoint falls due.
            if len(servers) == 1 and self.ticks == 30:
                eventually((cli.directory / "broken/checkpoint/state").exists)
                servers[0].kill()
                cli.wait(servers[0], -9)
                servers.append(cli.start("resume", "broken", SPARRING_TOKEN_2="two"))
            return super().act(obs)

    sparring.play(Saboteur(), address, 2, "two")
    cli.wait(servers[1])
    for name in "policy-1.json", "policy-2.json":
        broken, unbroken = (cli.directory / folder / name for folder in ["broken", "unbroken"])
        assert broken.read_bytes() == unbroken.read_bytes()


def test_health_and_reflection_answer_a_stock_client(cli, address):
    assert "Waiting" in host(cli, address).stderr.readline()
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        for service in "", "sparring.v1.Arena":
            question = health_pb2.HealthCheckRequest(service=service)
            answer = health_pb2_grpc.HealthStub(channel).Check(question, timeout=TIMEOUT)
            assert answer.status == answer.SERVING
        reflection = ProtoReflectionDescriptorDatabase(channel)
        assert {"sparring.v1.Arena", "grpc.health.v1.Health"} <= set(reflection.get_services())
        play = DescriptorPool(reflection).FindMethodByName("sparring.v1.Arena.Play")
        observe = play.output_type.fields_by_name["observe"].message_type
        assert "legal" in observe.fields_by_name["now"].message_type.fields_by_name
