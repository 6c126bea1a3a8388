//! No stranger takes a seat, and no secret goes where it should not.

use std::io::Write;
use std::net::TcpStream;

use crate::harness::{BINARY, Sandbox, TOKENS};

const MATCH: &str = "big-match --steps 200k --lanes 100";

#[test]
fn strangers_disturb_no_match() {
    let sandbox = Sandbox::new();
    let logged = format!("RUST_LOG=info {TOKENS} serve {MATCH} --listen 127.0.0.1:0 --out run");
    let mut server = sandbox.start(&logged);
    let address = server.word_after("--connect ");
    let mut one = sandbox.play("fsp", 1, &address);
    server.word_after("seat 1 is taken by ");

    let mut silent: Vec<_> = (0..200).map(|_| TcpStream::connect(&address).unwrap()).collect();
    silent[199].write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    sandbox.play("uniform --patience 100ms", 1, &address).wait().failed(1, &["seat 1 is taken"]);
    let other_seats_token = format!("SPARRING_TOKEN=one play fsp --connect {address} --seat 2");
    sandbox.run(&other_seats_token).failed(1, &["wrong token for seat 2"]);

    sandbox.play("fsp", 2, &address).wait().succeeded();
    one.wait().succeeded();
    server.wait().succeeded();
    sandbox.json(&format!("run {MATCH} --in-process --out calm"));
    assert_eq!(sandbox.policies("run"), sandbox.policies("calm"));
}

#[test]
fn a_child_gets_its_own_token_alone_and_no_token_is_logged_or_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("token", "second-secret\n");
    sandbox.write("agent.sh", format!("env > seen; exec '{}' play uniform", BINARY.display()));
    let secrets = "RUST_LOG=trace SPARRING_TOKEN_1=first-secret SPARRING_TOKEN_2_FILE=token";
    let line = format!("{secrets} run rps --steps 10 --lanes 5 --p2 'exec:sh agent.sh' --out run");
    let ended = sandbox.run(&line).succeeded();

    let seen = sandbox.read("seen");
    let tokens: Vec<_> = seen.lines().filter(|line| line.starts_with("SPARRING_TOKEN")).collect();
    assert_eq!(tokens, ["SPARRING_TOKEN=second-secret"]);
    let folders = ["run", "run/checkpoint"].map(|name| sandbox.path(name).read_dir().unwrap());
    let files =
        folders.into_iter().flatten().filter_map(|entry| std::fs::read(entry.ok()?.path()).ok());
    for text in files.chain([ended.stdout.into(), ended.stderr.into()]) {
        assert!(!String::from_utf8_lossy(&text).contains("-secret"));
    }
}

#[test]
fn unsafe_settings_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("serve rps --listen 0.0.0.0:0").failed(2, &["beyond loopback", "--plaintext"]);
    sandbox.run("SPARRING_TOKEN_1=x SPARRING_TOKEN_2=x serve rps").failed(2, &["its own"]);
    sandbox.run("SPARRING_TOKEN_1= serve rps").failed(2, &["empty"]);
    sandbox.run("serve rps --tls-cert none.pem").failed(2, &["go together"]);
    sandbox.run("run rps --tls-cert none.pem --tls-key none.key").failed(2, &["none.pem"]);
}

#[test]
fn tls_admits_only_players_that_trust_the_server() {
    let sandbox = Sandbox::new();
    for name in ["server", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        sandbox.write(&format!("{name}.pem"), made.cert.pem());
        sandbox.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    }
    let tls = "--tls-cert server.pem --tls-key server.key";
    let mut server = sandbox.start(&format!("{TOKENS} run {MATCH} --p2 remote {tls} --out run"));
    let address = server.word_after("--connect ");
    sandbox.play("fsp --patience 0s", 2, &address).wait().failed(1, &["no server", "--tls-ca"]);
    sandbox
        .play("fsp --patience 0s --tls-ca other.pem", 2, &address)
        .wait()
        .failed(1, &["certificate"]);
    sandbox.play("fsp --tls-ca server.pem", 2, &address).wait().succeeded();
    server.wait().succeeded();
    sandbox.json(&format!("run {MATCH} --in-process --out calm"));
    assert_eq!(sandbox.policies("run"), sandbox.policies("calm"));
}
