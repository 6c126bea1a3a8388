//! The messages of `common.proto`, which agents and simulators share.

use sparring_core::{Info, Spool, ViewKey};

use super::Malformed;
use super::columns::pack;
use crate::proto;

const PIECE_SIZE: usize = 1 << 20;
const BLOB_LIMIT: u64 = 4 << 30;

impl From<Info> for proto::GameInfo {
    fn from(game: Info) -> Self {
        let Info { name, discount, actions: [actions_1, actions_2], hidden_information, .. } = game;
        let features = game.features as u32;
        let lengths = |shape: Vec<usize>| shape.into_iter().map(|length| length as u32).collect();
        let shapes = game.shapes.into_iter().map(|shape| proto::Shape { lengths: lengths(shape) });
        Self {
            name,
            discount,
            actions_1,
            actions_2,
            features,
            hidden_information,
            shapes: shapes.collect(),
        }
    }
}

impl From<proto::GameInfo> for Info {
    fn from(game: proto::GameInfo) -> Info {
        let proto::GameInfo { name, discount, actions_1, actions_2, hidden_information, .. } = game;
        let (actions, features) = ([actions_1, actions_2], game.features as usize);
        let lengths = |shape: proto::Shape| shape.lengths.into_iter().map(|n| n as usize).collect();
        let shapes = game.shapes.into_iter().map(lengths).collect();
        Info { name, discount, actions, features, shapes, hidden_information }
    }
}

/// Names, in messages of about a piece's size.
pub fn split_names(names: Vec<(ViewKey, String)>) -> Vec<proto::StateNames> {
    let (mut messages, mut names) = (Vec::new(), names.into_iter().peekable());
    while names.peek().is_some() {
        let (mut keys, mut texts, mut size) = (Vec::new(), Vec::new(), 0);
        while let Some((key, name)) = names.next_if(|_| size < PIECE_SIZE) {
            size += 2 * size_of::<ViewKey>() + name.len();
            keys.push(key);
            texts.push(name);
        }
        messages.push(proto::StateNames { keys: pack(keys), names: texts });
    }
    messages
}

/// A blob as pieces: at least one.
pub fn split_blob(blob: impl Into<Spool>) -> impl Iterator<Item = proto::Piece> {
    let blob: Spool = blob.into();
    (0..blob.len().max(1)).step_by(PIECE_SIZE).map(move |start| proto::Piece {
        data: blob.read(start, PIECE_SIZE).into(),
        more: start + PIECE_SIZE < blob.len(),
    })
}

/// Puts a blob together again.
#[derive(Default)]
pub struct Pieces(Spool);

impl Pieces {
    /// Gives the blob with its last piece.
    pub fn add(&mut self, piece: proto::Piece) -> Result<Option<Spool>, Malformed> {
        if piece.data.len() > PIECE_SIZE {
            let size = piece.data.len();
            return Err(Malformed(format!("a Piece has {size} bytes, and the limit is 1 MiB")));
        }
        if (self.0.len() + piece.data.len()) as u64 > BLOB_LIMIT {
            return Err(Malformed(format!("a blob is larger than {} GiB", BLOB_LIMIT >> 30)));
        }
        self.0.extend(&piece.data);
        Ok((!piece.more).then(|| std::mem::take(&mut self.0)))
    }
}
