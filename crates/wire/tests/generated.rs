//! The code that is generated from `proto/` is kept in `src/generated`, so that users need not build
//! the generator. After a change to `proto/`, this test rewrites it and fails once.

use std::fs;
use std::path::Path;

use prost::Message;

#[test]
fn the_generated_code_is_current() {
    let files = ["sparring/v1/agent.proto", "sparring/v1/simulator.proto"];
    let descriptors = protox::compile(files, ["proto"]).unwrap();
    let fresh = tempfile::tempdir().unwrap();
    fs::write(fresh.path().join("descriptors.bin"), descriptors.encode_to_vec()).unwrap();
    let generator = tonic_prost_build::configure().bytes(".").btree_map(".");
    generator.out_dir(fresh.path()).compile_fds(descriptors).unwrap();

    let mut outdated = Vec::new();
    for name in ["descriptors.bin", "sparring.v1.rs"] {
        let kept = Path::new("src/generated").join(name);
        let contents = fs::read(fresh.path().join(name)).unwrap();
        if fs::read(&kept).unwrap() != contents {
            fs::write(&kept, contents).unwrap();
            outdated.push(name);
        }
    }
    assert!(outdated.is_empty(), "{outdated:?} were out of date; commit the new ones");
}
