//! A network policy's safetensors file. `docs/networks.md` gives the format.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sparring_core::Seat;

use super::architecture::Part;
use super::board::CHANNELS;
use super::{Architecture, Board, Network, NetworkError, NetworkPolicy};

/// The metadata is one entry, since several would be written in an order that varies.
const HEADER_KEY: &str = "sparring";

#[derive(Serialize, Deserialize)]
struct Header {
    /// 1 without a board, and 2 with one.
    version: u32,
    game: String,
    seat: Seat,
    actions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<Board>,
}

/// Where one tensor of the file lies among the weights.
struct Tensor {
    name: String,
    shape: Vec<usize>,
    matrix: usize,
    /// The factor from the weights to the tensor. The file takes unscaled features, so it includes
    /// their scale.
    scale: f32,
    /// The rows and the columns of the matrix that it covers, as the first, a step and a count.
    rows: [usize; 3],
    cols: [usize; 3],
    /// It goes by column first, as PyTorch's `Linear` does.
    is_transposed: bool,
}

impl Tensor {
    /// The row and the column of each of its numbers.
    fn places(&self) -> impl Iterator<Item = [usize; 2]> {
        let nth = |[first, step, _]: [usize; 3], n| first + step * n;
        let (rows, cols) = (self.rows[2], self.cols[2]);
        (0..rows * cols).map(move |n| match self.is_transposed {
            true => [nth(self.rows, n % rows), nth(self.cols, n / rows)],
            false => [nth(self.rows, n / cols), nth(self.cols, n % cols)],
        })
    }
}

/// As PyTorch names the parts of a `Sequential` of `Linear` and `ReLU`.
fn dense_name(layer: usize, part: &str) -> String {
    format!("{}.{part}", 2 * layer)
}

/// The tensors that give the energies.
fn tensors(architecture: &Architecture) -> Vec<Tensor> {
    let (Architecture { widths, actions, scales, .. }, mut all) = (architecture, Vec::new());
    for (matrix, part) in architecture.parts().into_iter().enumerate() {
        let [rows, cols] = architecture.shape(part);
        let plain = |name: &str, scale, rows, cols| Tensor {
            name: format!("board.{name}"),
            shape: vec![rows, cols],
            matrix,
            scale,
            rows: [0, 1, rows],
            cols: [0, 1, cols],
            is_transposed: false,
        };
        match part {
            Part::Dense(layer) => {
                let (inputs, scale) =
                    if layer == 0 { (rows - 1, scales[0]) } else { (widths[layer - 1], 1.0) };
                let cols = if layer < widths.len() { [0, 1, cols] } else { [1, 2, *actions] };
                let dense = |part, shape, scale, rows| Tensor {
                    name: dense_name(layer, part),
                    shape,
                    matrix,
                    scale,
                    rows,
                    cols,
                    is_transposed: true,
                };
                all.push(dense("weight", vec![cols[2], inputs], scale, [0, 1, inputs]));
                all.push(dense("bias", vec![cols[2]], 1.0, [rows - 1, 1, 1]));
            }
            Part::Trunk => all.push(plain("trunk", 1.0, rows, cols)),
            Part::Cells => all.push(plain("cells", 1.0, rows, cols)),
            Part::Planes => all.push(plain("planes", scales[1], rows, cols)),
            Part::Patterns(table) => all.push(plain(&format!("patterns.{table}"), 1.0, rows, cols)),
            Part::Filters => all.push(plain("filters", 1.0, rows - 1, CHANNELS)),
        }
    }
    all
}

impl Network {
    /// A network that gives only energies, from the numbers of a file's tensors in order.
    pub fn of_energies(architecture: Architecture, numbers: Vec<Vec<f32>>) -> Network {
        let mut network = Network::zeros(architecture);
        for (tensor, numbers) in tensors(&network.architecture).into_iter().zip(numbers) {
            for ([row, col], number) in tensor.places().zip(numbers) {
                network.weights[tensor.matrix].row_mut(row)[col] = number;
            }
        }
        network
    }
}

impl NetworkPolicy {
    /// Whether a policy file with this name holds a network.
    pub fn is_file(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("safetensors"))
    }

    pub fn read(path: &Path) -> Result<NetworkPolicy, NetworkError> {
        let bytes = std::fs::read(path).map_err(|error| NetworkError(error.to_string()));
        let policy = bytes.and_then(|bytes| NetworkPolicy::from_bytes(&bytes));
        policy.map_err(|cause| NetworkError(format!("{}: {cause}", path.display())))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<NetworkPolicy, NetworkError> {
        let damaged = |cause| NetworkError(format!("it is not a whole safetensors file: {cause}"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let Header { game, seat, actions, board, .. } =
            read_header(header).map_err(NetworkError)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let network = read_network(&file, actions.len(), board).map_err(NetworkError)?;
        Ok(NetworkPolicy { game, seat, actions, network })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Network { architecture, weights } = &self.network;
        let contents = tensors(architecture).into_iter().map(|tensor| {
            let number =
                |[row, col]: [usize; 2]| tensor.scale * weights[tensor.matrix].row(row)[col];
            (Vec::from_iter(tensor.places().map(number).flat_map(f32::to_le_bytes)), tensor)
        });
        let contents = Vec::from_iter(contents);
        let views = contents.iter().map(|(bytes, Tensor { name, shape, .. })| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytes).expect("the shape fits"))
        });
        let (game, actions, board) =
            (self.game.clone(), self.actions.clone(), architecture.board().cloned());
        let header = Header {
            version: 1 + u32::from(board.is_some()),
            game,
            seat: self.seat,
            actions,
            board,
        };
        let header = serde_json::to_string(&header).expect("a header is plain data");
        safetensors::serialize(views, Some([(HEADER_KEY.to_owned(), header)].into()))
            .expect("the header is within the format's limit")
    }
}

fn read_header(text: Option<&String>) -> Result<Header, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = text.ok_or(format!("it is not a policy: its metadata has no `{HEADER_KEY}`"))?;
    let malformed = |cause| format!("its metadata is malformed: {cause}");
    match serde_json::from_str(text).map_err(malformed)? {
        Versioned { version: 1 | 2 } => serde_json::from_str(text).map_err(malformed),
        Versioned { version } => Err(format!("it has version {version}; only 1 and 2 are known")),
    }
}

fn read_network(
    file: &SafeTensors,
    actions: usize,
    board: Option<Board>,
) -> Result<Network, String> {
    let dense = file.names().into_iter().filter(|name| !name.starts_with("board.")).count();
    let size = |layer, part, axis: usize| {
        let name = dense_name(layer, part);
        let shape = find(file, &name)?.shape().to_vec();
        shape.get(axis).copied().ok_or_else(|| misfit(&name, &shape))
    };
    let widths = (0..dense.div_ceil(2).max(1)).map(|layer| size(layer, "bias", 0));
    let mut widths: Vec<_> = widths.collect::<Result<_, _>>()?;
    if let Some(outputs) = widths.pop().filter(|&outputs| outputs != actions) {
        return Err(format!("it has {outputs} outputs for {actions} actions"));
    }
    let mut features = size(0, "weight", 1)?;
    if let Some(board) = &board {
        features = features
            .saturating_add(board.rows.saturating_mul(board.cols).saturating_mul(board.planes));
        if widths.is_empty() || !board.fits(features, actions) {
            return Err("its board does not fit its layers or its actions".to_owned());
        }
    }
    if features == 0 || actions == 0 || widths.contains(&0) {
        return Err("a layer has a shape with no entries".to_owned());
    }
    let architecture = Architecture::new(features, actions, widths, board);
    let numbers = tensors(&architecture).into_iter().map(|tensor| read_tensor(file, &tensor));
    let numbers = numbers.collect::<Result<_, _>>()?;
    Ok(match architecture.widths[..] {
        [] => with_a_hidden_layer(architecture, numbers),
        _ => Network::of_energies(architecture, numbers),
    })
}

/// A linear policy `y` is `relu(y) − relu(−y)`.
fn with_a_hidden_layer(mut architecture: Architecture, mut numbers: Vec<Vec<f32>>) -> Network {
    let actions = architecture.actions;
    architecture.widths = vec![2 * actions];
    for numbers in &mut numbers {
        numbers.extend(numbers.clone().into_iter().map(|number| -number));
    }
    let sign = |n: usize| {
        f32::from(n.is_multiple_of(2 * actions + 1)) - f32::from(n % (2 * actions + 1) == actions)
    };
    numbers.push((0..2 * actions * actions).map(sign).collect());
    Network::of_energies(architecture, numbers)
}

fn find<'a>(file: &SafeTensors<'a>, name: &str) -> Result<TensorView<'a>, String> {
    file.tensor(name).map_err(|_| format!("it has no tensor `{name}`"))
}

fn misfit(name: &str, shape: &[usize]) -> String {
    format!("`{name}` has a shape that does not fit: {shape:?}")
}

fn read_tensor(
    file: &SafeTensors,
    Tensor { name, shape, .. }: &Tensor,
) -> Result<Vec<f32>, String> {
    let tensor = find(file, name)?;
    let numbers = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    if tensor.shape() != shape {
        Err(misfit(name, tensor.shape()))
    } else if tensor.dtype() != Dtype::F32 || !numbers.clone().all(f32::is_finite) {
        Err(format!("`{name}` must hold finite float32 numbers"))
    } else {
        Ok(numbers.collect())
    }
}
