//! Starting the binary, and looking at what it did.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Only a hang takes this long; no test measures speed.
const HANG: Duration = Duration::from_secs(240);

pub const TOKENS: &str = "SPARRING_TOKEN_1=one SPARRING_TOKEN_2=two";

/// Cargo builds no other package's binary for a test, so this asks it to. Naming this test too
/// keeps the dependencies' features the same, so that none is built twice.
pub static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--workspace", "--bin", "sparring", "--test", "end_to_end"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Build scripts watch some of the variables that Cargo gives a test.
    let ours = |name: &String| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST");
    std::env::vars().map(|(name, _)| name).filter(ours).for_each(|name| _ = cargo.env_remove(name));
    assert!(cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success());
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("sparring")
});

/// An empty directory to work in.
pub struct Sandbox {
    directory: TempDir,
    started: AtomicUsize,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox { directory: TempDir::new().unwrap(), started: AtomicUsize::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn policies(&self, run: &str) -> [String; 2] {
        [1, 2].map(|seat| self.read(&format!("{run}/policy-{seat}.json")))
    }

    pub fn metrics(&self, run: &str) -> Vec<Value> {
        let text = self.read(&format!("{run}/metrics.jsonl"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits until the run has written a checkpoint other than the one that it has now.
    pub fn next_checkpoint(&self, run: &str) {
        let read = || fs::read(self.path(&format!("{run}/checkpoint/state"))).ok();
        let before = read();
        eventually("a checkpoint", || (read() != before).then_some(()));
    }

    /// Starts `sparring` with a line as a shell would take it: `NAME=value` words come first.
    pub fn start(&self, line: &str) -> Process {
        let words = shlex::split(line).unwrap();
        let is_variable = |word: &&String| word.starts_with(char::is_uppercase);
        let (variables, arguments) = words.split_at(words.iter().take_while(is_variable).count());
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let [out, err] = ["out", "err"].map(|stream| self.path(&format!("{number}.{stream}")));
        let child = Command::new(&*BINARY)
            .args(arguments)
            .envs(variables.iter().map(|word| word.split_once('=').unwrap()))
            .current_dir(&self.directory)
            .stdin(Stdio::null())
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&err).unwrap())
            .spawn()
            .unwrap();
        Process { child, out, err }
    }

    /// Starts `serve` on a free port with the tokens `one` and `two`, and gives its address.
    pub fn serve(&self, settings: &str) -> (Process, String) {
        let server = self.start(&format!("{TOKENS} serve {settings} --listen 127.0.0.1:0"));
        let address = server.word_after("--connect ");
        (server, address)
    }

    /// Starts `play` with the seat's token, as [`Sandbox::serve`] set it.
    pub fn play(&self, agent: &str, seat: usize, address: &str) -> Process {
        let token = ["one", "two"][seat - 1];
        self.start(&format!(
            "SPARRING_TOKEN={token} play {agent} --connect {address} --seat {seat}"
        ))
    }

    pub fn run(&self, line: &str) -> Ended {
        self.start(line).wait()
    }

    /// The object that a command prints with `--json`, which must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }
}

/// It is killed if the test ends first.
pub struct Process {
    child: Child,
    out: PathBuf,
    err: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.err).unwrap()
    }

    /// Waits until standard error holds `marker`, and gives the word that follows.
    pub fn word_after(&self, marker: &str) -> String {
        eventually(marker, || {
            let text = self.stderr();
            Some(text.split_once(marker)?.1.split_once(char::is_whitespace)?.0.to_owned())
        })
    }

    pub fn wait(&mut self) -> Ended {
        let status = eventually("the process to end", || self.child.try_wait().unwrap());
        let stdout = fs::read_to_string(&self.out).unwrap();
        Ended { status: status.code(), stdout, stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ended {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Ended {
        self.failed(0, &[])
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeded().stdout).unwrap()
    }

    /// It ended with that status, and standard error has each of the phrases.
    #[track_caller]
    pub fn failed(self, status: i32, phrases: &[&str]) -> Ended {
        assert_eq!(self.status, Some(status), "{self:?}");
        assert!(phrases.iter().all(|phrase| self.stderr.contains(phrase)), "{phrases:?} {self:?}");
        assert!(!self.stderr.contains("panicked"), "{self:?}");
        self
    }
}

#[track_caller]
pub fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("no {key} in {object}"))
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(began.elapsed() < HANG, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn await_file(path: &Path) {
    eventually(&path.display().to_string(), || path.exists().then_some(()));
}
