//! The workers that share a game's lanes, and that together act as one simulator.

use std::collections::{HashMap, HashSet};
use std::future::{pending, poll_fn};
use std::mem::take;
use std::task::Poll;

use sparring_core::{
    Fault, FaultKind, Info, Peer, Seat, SimulatorReply, SimulatorRequest, ViewKey,
};
use sparring_wire::{CloseReason, WorkerConnection, WorkerGame};

use super::child::Child;

pub struct WorkerPool {
    workers: Vec<Worker>,
    /// As the first worker to come described it.
    game: Option<WorkerGame>,
    /// The views whose names are awaited.
    unnamed: Vec<ViewKey>,
    /// Why a worker that the server started can't play its game.
    pub refusal: Option<String>,
}

#[derive(Default)]
struct Worker {
    connection: Option<WorkerConnection>,
    /// The process that is to take this place, if the server started one.
    child: Option<Child>,
    /// By seat, the views of its latest batch.
    views: [Vec<ViewKey>; 2],
    /// Those that it has been asked to name.
    naming: Vec<ViewKey>,
    answer: Option<SimulatorReply>,
}

impl WorkerPool {
    /// A place for each child, or for a remote worker where there is none.
    pub fn new(children: Vec<Option<Child>>) -> WorkerPool {
        let workers = children.into_iter().map(|child| Worker { child, ..Worker::default() });
        WorkerPool { workers: workers.collect(), game: None, unnamed: Vec::new(), refusal: None }
    }

    /// `None` while a place is empty.
    pub fn game(&self) -> Option<&WorkerGame> {
        self.game.as_ref().filter(|_| self.vacancy().is_none())
    }

    pub fn vacancy(&self) -> Option<usize> {
        self.workers.iter().position(|worker| worker.connection.is_none())
    }

    /// Whether someone else must start the workers.
    pub fn is_remote(&self) -> bool {
        self.workers.iter().all(|worker| worker.child.is_none())
    }

    /// Gives a worker a place, if one is free and its game is that of the others.
    pub fn admit(&mut self, connection: WorkerConnection) {
        let free = |&place: &usize| self.workers.get(place).is_some_and(|w| w.connection.is_none());
        let Some(place) = connection.number.checked_sub(1).filter(free).or(self.vacancy()) else {
            let count = self.workers.len();
            let why = format!("the run has its {count} already; see --workers");
            tracing::warn!("refused a worker: {why}");
            return connection.close(CloseReason::Taken(why));
        };
        let agreed =
            |game: WorkerGame| agree(&self.game.get_or_insert(game.clone()).info, &game.info);
        match connection.game.clone().and_then(agreed) {
            Ok(()) => {
                tracing::info!("{} has joined", Peer::Worker(place));
                self.workers[place].connection = Some(connection);
            }
            // It is killed before it is told, so that the cause is said only once.
            Err(why) if self.workers[place].child.is_some() => {
                self.workers.iter_mut().flat_map(|worker| &mut worker.child).for_each(Child::kill);
                self.refusal = Some(why);
            }
            Err(why) => {
                tracing::warn!("refused a worker: {why}");
                connection.close(CloseReason::Aborted(why));
            }
        }
    }

    /// Every worker gets its part at once, so they work side by side.
    pub fn send(&mut self, request: SimulatorRequest) {
        let (count, mut unasked) = (self.workers.len(), HashSet::new());
        if let SimulatorRequest::Names(_, keys) = &request {
            self.unnamed.clone_from(keys);
            unasked.extend(keys.iter().copied());
        }
        for (place, worker) in self.workers.iter_mut().enumerate() {
            let (Some(connection), Some(game)) = (&mut worker.connection, &self.game) else {
                continue;
            };
            match &request {
                SimulatorRequest::Start(setup) => {
                    let [first, end] = [place, place + 1].map(|place| place * setup.lanes / count);
                    connection.assign(&game.info, first..end, setup.features);
                    connection.send(&request);
                }
                SimulatorRequest::Names(seat, _) => {
                    worker.naming = take(&mut worker.views[*seat]);
                    worker.naming.retain(|key| unasked.remove(key));
                    match worker.naming.is_empty() {
                        true => worker.answer = Some(SimulatorReply::Names(Vec::new())),
                        false => {
                            connection.send(&SimulatorRequest::Names(*seat, worker.naming.clone()))
                        }
                    }
                }
                _ => connection.send(&request),
            }
        }
    }

    /// The workers' answers as one, or the first fault of any. Cancelling it loses nothing.
    pub async fn reply(&mut self) -> Result<SimulatorReply, Fault> {
        while self.workers.iter().any(|worker| worker.answer.is_none()) {
            let (place, heard) = first(self.workers.iter_mut().map(Worker::listen)).await;
            self.workers[place].answer = Some(heard.map_err(|kind| kind.by(Peer::Worker(place)))?);
        }
        let mut names = HashMap::new();
        let answers = self.workers.iter_mut().filter_map(|worker| {
            let mut answer = worker.answer.take()?;
            match &mut answer {
                SimulatorReply::Batch(batch) => {
                    let keys = |s: Seat| [&batch.cut[s].keys[..], &batch.now[s].keys].concat();
                    worker.views = Seat::BOTH.map(keys);
                }
                SimulatorReply::Names(own) => names.extend(worker.naming.drain(..).zip(take(own))),
                _ => {}
            }
            Some(answer)
        });
        let mut whole = answers.reduce(join).expect("a pool has a worker");
        if let SimulatorReply::Names(all) = &mut whole {
            all.extend(self.unnamed.iter().filter_map(|key| names.remove(key)));
        }
        Ok(whole)
    }

    /// Says which worker a fault of the simulator lies with, and how its process ended.
    pub async fn explain(&mut self, fault: Fault) -> Fault {
        let is_pending =
            |worker: &Worker| worker.connection.as_ref().is_some_and(WorkerConnection::is_pending);
        let place = match (fault.peer, &fault.kind) {
            (Peer::Worker(place), _) => Some(place),
            (_, FaultKind::TooSlow(_)) => self.workers.iter().position(is_pending),
            _ => None,
        };
        let Some(place) = place else { return fault };
        match &mut self.workers[place].child {
            Some(child) => child.explain(fault.kind).await.by(Peer::Worker(place)),
            None => fault.kind.by(Peer::Worker(place)),
        }
    }

    pub fn vacate(&mut self, place: usize, reason: CloseReason) {
        if let Some(connection) = self.workers[place].connection.take() {
            connection.close(reason);
        }
    }

    pub fn discard_pending(&mut self) {
        for worker in &mut self.workers {
            worker.answer = None;
            worker.connection.iter_mut().for_each(WorkerConnection::discard_pending);
        }
    }

    /// Tells the workers whether the run was interrupted, or why it failed, and returns the children
    /// to wait for. A child that has not connected, or is still busy, would not hear that.
    pub fn leave(&mut self, ending: Result<bool, CloseReason>) -> Vec<Child> {
        let leave = |mut worker: Worker| {
            let is_deaf =
                worker.connection.as_ref().is_none_or(|c| ending.is_ok() && c.is_pending());
            worker.child.iter_mut().filter(|_| is_deaf).for_each(Child::kill);
            match (worker.connection, ending.clone()) {
                (Some(connection), Ok(interrupted)) => connection.dismiss(interrupted),
                (Some(connection), Err(reason)) => connection.close(reason),
                (None, _) => {}
            }
            worker.child
        };
        self.workers.drain(..).filter_map(leave).collect()
    }
}

impl Worker {
    async fn listen(&mut self) -> Result<SimulatorReply, FaultKind> {
        match (&mut self.connection, &mut self.child) {
            (Some(connection), _) => connection.reply().await,
            (None, Some(child)) => Err(child.early_exit().await),
            (None, None) => pending().await,
        }
    }
}

fn agree(ours: &Info, theirs: &Info) -> Result<(), String> {
    let difference = match theirs {
        _ if theirs == ours => return Ok(()),
        Info { name, .. } if *name != ours.name => format!("{name:?}, not {:?}", ours.name),
        Info { actions, .. } if *actions != ours.actions => "other actions".to_owned(),
        Info { features, shapes, .. } if (features, shapes) != (&ours.features, &ours.shapes) => {
            "other features".to_owned()
        }
        Info { discount, .. } if *discount == ours.discount => "other views".to_owned(),
        Info { discount, .. } => format!("the discount {discount}, not {}", ours.discount),
    };
    Err(format!("a worker has another game than the first: {difference}"))
}

/// The answer for two runs of lanes, of which the `first` comes straight before the `second`.
fn join(first: SimulatorReply, second: SimulatorReply) -> SimulatorReply {
    use SimulatorReply::*;
    match (first, second) {
        (Batch(mut batch), Batch(more)) => {
            batch.rewards.extend(&more.rewards);
            batch.outcomes.extend(&more.outcomes);
            batch.drawings.extend_from_slice(&more.drawings);
            let views = batch.now.iter_mut().chain(&mut batch.cut);
            for (view, more) in views.zip(more.now.iter().chain(&more.cut)) {
                view.extend(more, 0..more.len());
            }
            Batch(batch)
        }
        (Saved(saved), Saved(more)) if saved.is_empty() || more.is_empty() => Saved(Vec::new()),
        (Saved(mut saved), Saved(more)) => {
            saved.extend(more);
            Saved(saved)
        }
        (Restored, second) => second,
        (first, _) => first,
    }
}

/// The first of the futures to finish, with its position.
async fn first<F: Future>(futures: impl Iterator<Item = F>) -> (usize, F::Output) {
    let mut futures: Vec<_> = futures.map(Box::pin).collect();
    poll_fn(|context| {
        let polls = futures.iter_mut().map(|future| future.as_mut().poll(context)).enumerate();
        let mut polls = polls.map(|(position, poll)| poll.map(|output| (position, output)));
        polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
    })
    .await
}
