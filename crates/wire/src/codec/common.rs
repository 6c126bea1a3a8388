//! Columns, names and blobs, which agents and simulators share.

use bytemuck::{NoUninit, Pod};
use bytes::Bytes;
use sparring_game::simulator::Outcome;
use sparring_game::{Info, StateKey};

use super::Malformed;
use crate::proto;

const _: () = assert!(cfg!(target_endian = "little"), "columns are sent as they lie in memory");

const PIECE_SIZE: usize = 1 << 20;
const BLOB_LIMIT: u64 = 4 << 30;

/// A column's bytes, without a copy.
pub fn pack<T: NoUninit + Send>(column: Vec<T>) -> Bytes {
    struct Column<T>(Vec<T>);
    impl<T: NoUninit> AsRef<[u8]> for Column<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Column(column))
}

/// A column of any length.
pub fn unpack<T: Pod>(field: &str, bytes: &[u8]) -> Result<Vec<T>, Malformed> {
    let (length, width) = (bytes.len(), size_of::<T>());
    if length % width != 0 {
        return Err(Malformed(format!("`{field}` has {length} bytes, not a multiple of {width}")));
    }
    Ok(bytemuck::pod_collect_to_vec(bytes))
}

/// A column of `count` numbers.
pub fn unpack_exactly<T: Pod>(
    field: &str,
    bytes: &[u8],
    count: usize,
) -> Result<Vec<T>, Malformed> {
    let (length, expected) = (bytes.len(), count * size_of::<T>());
    if length != expected {
        return Err(Malformed(format!("`{field}` has {length} bytes, where {expected} were due")));
    }
    unpack(field, bytes)
}

pub fn unpack_outcomes(bytes: &[u8], lanes: usize) -> Result<Vec<Outcome>, Malformed> {
    let codes: Vec<u8> = unpack_exactly("outcomes", bytes, lanes)?;
    // Without an early exit, both passes are vectorized.
    if codes.iter().fold(0, |most, &code| code.max(most)) > Outcome::Truncated as u8 {
        return Err(Malformed("`outcomes` holds a byte that is no Outcome".to_owned()));
    }
    let outcome = |code| match code {
        0 => Outcome::Continued,
        1 => Outcome::Ended,
        _ => Outcome::Truncated,
    };
    Ok(codes.into_iter().map(outcome).collect())
}

pub fn count_truncated(outcomes: &[Outcome]) -> usize {
    // Counting in bytes takes sixteen lanes at a time.
    let count =
        |few: &[Outcome]| few.iter().map(|&o| u8::from(o == Outcome::Truncated)).sum::<u8>();
    outcomes.chunks(128).map(|few| usize::from(count(few))).sum()
}

impl From<Info> for proto::GameInfo {
    fn from(Info { name, discount, actions: [actions_1, actions_2], features }: Info) -> Self {
        Self { name, discount, actions_1, actions_2, features: features as u32 }
    }
}

impl From<proto::GameInfo> for Info {
    fn from(game: proto::GameInfo) -> Info {
        let proto::GameInfo { name, discount, actions_1, actions_2, features } = game;
        Info { name, discount, actions: [actions_1, actions_2], features: features as usize }
    }
}

/// Names, in messages of about a piece's size.
pub fn split_names(names: Vec<(StateKey, String)>) -> Vec<proto::StateNames> {
    let (mut messages, mut names) = (Vec::new(), names.into_iter().peekable());
    while names.peek().is_some() {
        let (mut keys, mut texts, mut size) = (Vec::new(), Vec::new(), 0);
        while let Some((key, name)) = names.next_if(|_| size < PIECE_SIZE) {
            size += 2 * size_of::<StateKey>() + name.len();
            keys.push(key);
            texts.push(name);
        }
        messages.push(proto::StateNames { keys: pack(keys), names: texts });
    }
    messages
}

/// A blob as pieces: at least one.
pub fn split_blob(blob: Vec<u8>) -> impl Iterator<Item = proto::Piece> {
    let mut rest = Some(Bytes::from(blob));
    std::iter::from_fn(move || {
        let mut left = rest.take()?;
        let data = left.split_to(left.len().min(PIECE_SIZE));
        rest = (!left.is_empty()).then_some(left);
        Some(proto::Piece { data, more: rest.is_some() })
    })
}

/// Puts a blob together again.
#[derive(Default)]
pub struct Pieces(Vec<u8>);

impl Pieces {
    /// Gives the blob with its last piece.
    pub fn add(&mut self, piece: proto::Piece) -> Result<Option<Vec<u8>>, Malformed> {
        if (self.0.len() + piece.data.len()) as u64 > BLOB_LIMIT {
            return Err(Malformed(format!("a blob is larger than {} GiB", BLOB_LIMIT >> 30)));
        }
        self.0.extend_from_slice(&piece.data);
        Ok((!piece.more).then(|| std::mem::take(&mut self.0)))
    }
}
