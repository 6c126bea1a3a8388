//! A payoff matrix as numpy's `save` writes it.

use std::fs::File;
use std::io::{BufReader, Read};

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};
use sparring_game::{Matrix, Model};

use crate::Result;
use crate::message::{counted, one_line, quote};
use crate::payoffs::{check_matrix, check_reward, numbered};

/// The header of an array of numbers takes 128 bytes.
const MAX_HEADER_BYTES: u64 = 512;

pub fn read(file: File, name: &str) -> Result<impl Model + use<>> {
    let mut reader = BufReader::new(file);
    let header = NpyHeader::from_reader(reader.by_ref().take(MAX_HEADER_BYTES)).map_err(damaged)?;
    let &[height, width] = header.shape() else {
        let dimensions = counted(header.shape().len(), "dimension");
        return Err(format!("the array has {dimensions}, and a payoff matrix has 2"));
    };
    let (height, width) = (height as usize, width as usize);
    check_matrix([height, width])?;
    let strides = match header.order() {
        Order::C => [width, 1],
        Order::Fortran => [1, height],
    };
    let numbers = numbers(NpyFile::with_header(header, reader))?;
    let payoff = move |a: usize, b: usize| numbers[a * strides[0] + b * strides[1]];
    for (a, b) in (0..height).flat_map(|a| (0..width).map(move |b| (a, b))) {
        check_reward(payoff(a, b)).map_err(|cause| format!("element [{a}, {b}]: {cause}"))?;
    }
    Ok(Matrix { name: name.to_owned(), actions: [height, width].map(numbered), payoff })
}

fn numbers(array: NpyFile<impl Read>) -> Result<Vec<f64>> {
    let dtype = array.dtype();
    let kind = match &dtype {
        DType::Plain(scalar) => Some((scalar.type_char(), scalar.size_field())),
        _ => None,
    };
    match kind {
        Some((TypeChar::Bool, _)) => convert::<bool>(array, f64::from),
        Some((TypeChar::Int, 1)) => convert::<i8>(array, f64::from),
        Some((TypeChar::Int, 2)) => convert::<i16>(array, f64::from),
        Some((TypeChar::Int, 4)) => convert::<i32>(array, f64::from),
        Some((TypeChar::Int, 8)) => convert::<i64>(array, |number| number as f64),
        Some((TypeChar::Uint, 1)) => convert::<u8>(array, f64::from),
        Some((TypeChar::Uint, 2)) => convert::<u16>(array, f64::from),
        Some((TypeChar::Uint, 4)) => convert::<u32>(array, f64::from),
        Some((TypeChar::Uint, 8)) => convert::<u64>(array, |number| number as f64),
        Some((TypeChar::Float, 2)) => convert::<f16>(array, f64::from),
        Some((TypeChar::Float, 4)) => convert::<f32>(array, f64::from),
        Some((TypeChar::Float, 8)) => convert::<f64>(array, f64::from),
        _ => Err(format!(
            "its dtype {} is no real number of up to 64 bits; save `array.astype(float)`",
            quote(&dtype.descr().replace('\'', ""))
        )),
    }
}

fn convert<T: Deserialize>(array: NpyFile<impl Read>, to_f64: fn(T) -> f64) -> Result<Vec<f64>> {
    array.data().map_err(damaged)?.map(|element| element.map(to_f64).map_err(damaged)).collect()
}

fn damaged(error: impl ToString) -> String {
    format!("it is damaged, or is no .npy array of numbers: {}", one_line(error))
}
