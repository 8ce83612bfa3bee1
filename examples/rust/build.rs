//! Compiles the model that MODEL names into a static library.

use std::{env, process::Command};

fn main() {
    let model = env::var("MODEL").expect("set MODEL to a DistilBERT classifier's ONNX file");
    let out = env::var("OUT_DIR").unwrap();
    let status = Command::new("ingot")
        .args(["compile", &model, "-o", &format!("{out}/libbert.a")])
        // These names fix the fields of `Dims`, whatever the exporter chose.
        .args(["--shape", "input_ids=batch,seq"])
        .args(["--shape", "attention_mask=batch,seq"])
        .status()
        .expect("cannot run ingot");
    assert!(status.success(), "ingot failed");

    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=bert");
    println!("cargo:rerun-if-changed={model}");
    println!("cargo:rerun-if-env-changed=MODEL");
}
