use crate::{assert_refused, exported, load};

fn npy(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

#[test]
fn an_array_of_any_type_and_order_is_the_game_that_its_csv_is() {
    let by_rows = [3.0, -1.0, 0.0, -2.0, 4.0, 1.0].map(f64::to_le_bytes).concat();
    let by_columns = [3, -2, -1, 4, 0, 1].map(i16::to_be_bytes).concat();
    for file in [npy("<f8", "False", "(2, 3)", &by_rows), npy(">i2", "True", "(2, 3)", &by_columns)]
    {
        assert_eq!(exported(load("a.npy", file)), exported(load("a.csv", "3,-1,0\n-2,4,1")));
    }
}

#[test]
fn an_array_that_is_no_payoff_matrix_is_refused() {
    for (dtype, shape, data, cause) in [
        ("|u1", "(2,)", &[1, 2][..], "the array has 1 dimension"),
        ("|u1", "(2, 2)", &[1, 2], "damaged"),
        ("|u1", "(1, 99999)", &[], "seat 2 has 99999 actions"),
        ("<c8", "(1, 1)", &[0; 8], "its dtype `<c8`"),
        ("<f4", "(1, 1)", &f32::NAN.to_le_bytes(), "element [0, 0]"),
    ] {
        assert_refused(load("a.npy", npy(dtype, "False", shape, data)), cause);
    }
    assert_refused(load("a.npy", "1,2"), "no .npy array");
}
