//! The peers of a match, and the server that they reach it by.

mod checkpoint_timer;
mod child;
mod closing;
mod drive;
mod guests;
mod joining;
mod pace;
mod seat_connection;
mod secrets;
mod simulator_connection;
mod worker_pool;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use sparring_agents::AgentSpec;
use sparring_arena::{MatchSettings, Pairing, Repetition};
use sparring_core::{Info, Profile, Seat};
use sparring_eval::{Metrics, ReturnRange};
use sparring_formats::GameSpec;
use sparring_game::{Game, Table};
use sparring_wire::{Server, Tls, WorkerGame};

use crate::checkpoint::AgentIdentity;
use crate::{Config, Control, Error, Notice, Plan};
pub(crate) use child::check_command;
use child::{Child, Launch};
pub use closing::Ending;
pub use drive::RecordSink;
pub(crate) use guests::Guests;
pub(crate) use seat_connection::SeatConnection;
pub use secrets::Secrets;
use simulator_connection::SimulatorConnection;
use worker_pool::WorkerPool;

/// The most times that peers are replaced between two checkpoints. A peer that fails this often
/// would fail for ever.
pub(crate) const REPLACEMENTS: usize = 10;

const ANY_LOOPBACK_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Open it, [wait for its peers](Session::wait_for_peers), [pair](Session::pair) the agents,
/// [play](Session::play), and close it.
pub struct Session {
    config: Config,
    /// `None` if workers simulate the game.
    rules: Option<Game>,
    /// Both may take many passes over the table, so they are found when first needed.
    draw_return: OnceCell<f64>,
    return_range: OnceCell<ReturnRange>,
    /// It is measured with a fixed seed, so once is enough.
    pub(crate) repetition: Option<Repetition>,
    server: Server,
    /// Where remote peers dial, and where children do. It listens only once a peer needs that.
    addresses: Option<[SocketAddr; 2]>,
    /// Which tokens the server generated: seat 1's, seat 2's and the workers'.
    generated: [bool; 3],
    seats: [SeatConnection; 2],
    /// By seat, the foreign agent that the checkpoint was made with.
    kept_for: [Option<AgentIdentity>; 2],
    simulator: SimulatorConnection,
    /// Guests hold the seats, for a side match.
    in_side_match: bool,
}

impl Session {
    /// Listens, and starts the children. They are seated by [`Session::wait_for_peers`].
    pub async fn open(plan: &Plan) -> Result<Session, Error> {
        Session::open_with(plan, Secrets::new()?).await
    }

    pub async fn open_with(plan: &Plan, secrets: Secrets) -> Result<Session, Error> {
        let (config, Secrets { tokens, generated }) = (plan.config.clone(), secrets);
        let simulator = match &plan.game {
            Some(game) => SimulatorConnection::in_process(game),
            None => SimulatorConnection::Workers(WorkerPool::new(Vec::new())),
        };
        let mut session = Session {
            config,
            rules: plan.game.clone(),
            draw_return: OnceCell::new(),
            return_range: OnceCell::new(),
            repetition: None,
            server: Server::new(tokens),
            addresses: None,
            generated,
            seats: Seat::BOTH.map(|_| SeatConnection::expected(None)),
            kept_for: [None, None],
            simulator,
            in_side_match: false,
        };
        if session.config.listen.is_some() {
            session.listen().await?;
        }
        for seat in Seat::BOTH {
            let own =
                plan.builtin[seat].as_ref().filter(|own| plan.config.in_process || own.is_local());
            session.seats[seat] = match own {
                Some(own) => SeatConnection::in_process(own.player(plan.game.as_ref())),
                None => session.expect(plan.sources.agents()[seat], seat).await?,
            };
            session.seats[seat].start()?;
        }
        if plan.game.is_none() {
            session.start_workers().await?;
        }
        Ok(session)
    }

    /// The connection for an agent in another process, which has yet to be started.
    pub(crate) async fn expect(
        &mut self,
        agent: &AgentSpec,
        seat: Seat,
    ) -> Result<SeatConnection, Error> {
        let ([_, address], token) =
            (self.listen().await?, self.server.tokens().seats[seat].clone());
        let place = ("SPARRING_SEAT", seat.number() as usize);
        Ok(SeatConnection::expected(command(agent)?.map(|words| Launch {
            words,
            address,
            token,
            place,
        })))
    }

    async fn start_workers(&mut self) -> Result<(), Error> {
        let [_, address] = self.listen().await?;
        let start = |number| {
            let GameSpec::Exec(command) = &self.config.game else { return Ok(None) };
            let (words, token) = (child::words(command)?, self.server.tokens().workers.clone());
            Child::spawn(&Launch { words, address, token, place: ("SPARRING_WORKER", number) })
                .map(Some)
        };
        let children = (1..=self.config.workers).map(start).collect::<Result<_, _>>()?;
        self.simulator = SimulatorConnection::Workers(WorkerPool::new(children));
        Ok(())
    }

    async fn listen(&mut self) -> Result<[SocketAddr; 2], Error> {
        match self.addresses {
            Some(addresses) => Ok(addresses),
            None => Ok(*self.addresses.insert(listen(&mut self.server, &self.config).await?)),
        }
    }

    /// Where remote peers dial. There is none if every peer is in this process.
    pub fn address(&self) -> Option<SocketAddr> {
        self.addresses.map(|[public, _]| public)
    }

    pub(crate) fn rules(&self) -> Option<&Game> {
        self.rules.as_ref()
    }

    pub(crate) fn table(&self) -> Option<&Arc<Table>> {
        self.rules()?.table().ok()
    }

    /// Seat 1's return in a drawn episode.
    pub(crate) fn draw_return(&self) -> f64 {
        *self.draw_return.get_or_init(|| {
            self.table()
                .map_or(self.simulator_game().constant_sum / 2.0, |table| table.draw_return())
        })
    }

    pub(crate) fn return_range(&self) -> ReturnRange {
        *self.return_range.get_or_init(|| ReturnRange::of(self.table().map(Arc::as_ref)))
    }

    pub(crate) fn winner(&self, metrics: &Metrics) -> Option<Seat> {
        metrics.winner(self.table().map(Arc::as_ref), self.draw_return())
    }

    /// Whether the game has hidden information. For a live game, it is false until the workers
    /// join.
    fn has_hidden_information(&self) -> bool {
        self.simulator.game().is_some_and(|game| game.info.hidden_information)
    }

    pub fn has_child(&self, seat: Seat) -> bool {
        self.seats[seat].has_child()
    }

    /// Says how to take each remote seat, and how to join as a worker.
    pub fn announce(&self, control: &Control) {
        let observer = &control.observer;
        let Some(address) = self.address() else { return };
        let (tokens, tls) = (self.server.tokens(), self.config.tls_cert.is_some());
        let [seats @ .., workers] = self.generated;
        for seat in Seat::BOTH
            .into_iter()
            .filter(|&seat| self.seats[seat].is_remote() && self.seats[seat].profile().is_none())
        {
            let token = seats[seat].then_some(&tokens.seats[seat]);
            observer(Notice::AwaitingAgent { seat, address, tls, token });
        }
        if matches!(&self.simulator, SimulatorConnection::Workers(pool) if pool.is_remote() && pool.game().is_none())
        {
            let (count, token) = (self.config.workers, workers.then_some(&tokens.workers));
            observer(Notice::AwaitingWorkers { count, address, tls, token });
        }
    }

    /// The simulator's own description of the game, once [`Session::wait_for_peers`] has succeeded.
    pub fn game(&self) -> &Info {
        &self.simulator_game().info
    }

    pub(crate) fn simulator_game(&self) -> &WorkerGame {
        self.simulator.game().expect("the workers have joined")
    }

    /// The profiles of the agents that [`Session::wait_for_peers`] seated.
    pub fn profiles(&self) -> [Profile; 2] {
        self.seats.each_ref().map(|connection| connection.profile().cloned().unwrap_or_default())
    }

    /// A pairing of those agents on this session's simulator. The `game` is the simulator's, with
    /// the discount that is to be used.
    pub fn pair(&self, game: &Info, settings: MatchSettings) -> Result<Pairing, Error> {
        let settings = MatchSettings { live: self.rules.is_none(), ..settings };
        Ok(Pairing::new(game, self.table().cloned(), self.profiles(), settings)?)
    }

    /// From now on, a foreign agent is seated only if it can continue from this earlier one.
    pub(crate) fn keep_seats_for(&mut self, earlier: Option<&[AgentIdentity; 2]>) {
        self.kept_for = Seat::BOTH.map(|seat| match self.config.agents()[seat] {
            AgentSpec::Builtin(_) => None,
            AgentSpec::Exec(_) | AgentSpec::Remote => Some(earlier?[seat].clone()),
        });
    }
}

/// The address for remote peers, and the one for children, which need no certificate.
async fn listen(server: &mut Server, config: &Config) -> Result<[SocketAddr; 2], Error> {
    let files = config.tls_cert.clone().zip(config.tls_key.clone());
    let tls = files.map(|(certificate, key)| Tls { certificate, key });
    let public = server.listen(config.listen.unwrap_or(ANY_LOOPBACK_PORT), tls.as_ref()).await?;
    tracing::info!(%public, "listening");
    let private = match public.ip() {
        _ if tls.is_some() => server.listen(ANY_LOOPBACK_PORT, None).await?,
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, public.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, public.port()).into(),
        _ => public,
    };
    Ok([public, private])
}

/// The command that starts an agent, or `None` for a remote one. A built-in agent runs as `sparring
/// play`.
fn command(agent: &AgentSpec) -> Result<Option<Vec<OsString>>, Error> {
    Ok(match agent {
        AgentSpec::Builtin(spec) => {
            let arguments =
                ["play", &spec.to_string(), "--patience", "0s", "--quiet"].map(OsString::from);
            Some([std::env::current_exe()?.into()].into_iter().chain(arguments).collect())
        }
        AgentSpec::Exec(command) => Some(child::words(command)?),
        AgentSpec::Remote => None,
    })
}
