//! Calls a DistilBERT classifier on two sentences of up to 12 tokens.
//!
//!     MODEL=$PWD/distilbert.onnx ./dev exec cargo run --manifest-path examples/rust/Cargo.toml

mod bert;

fn main() -> Result<(), String> {
    // "a warm, funny and moving film." and "a dull film.", padded with zeros.
    let ids: [[i64; 12]; 2] = [
        [101, 1037, 4010, 1010, 6057, 1998, 3048, 2143, 1012, 102, 0, 0],
        [101, 1037, 10634, 2143, 1012, 102, 0, 0, 0, 0, 0, 0],
    ];
    let mask = ids.map(|row| row.map(|id| i64::from(id != 0)));
    let dims = bert::Dims { batch: 2, seq: 12 };

    let mut context = bert::Context::new();
    let mut sizes = bert::Sizes::default();
    // SAFETY: the structures match the header's.
    let status = unsafe { bert::bert_plan(&mut context, &dims, &mut sizes) };
    context.check(status)?;

    let mut workspace = vec![0u8; sizes.workspace_bytes];
    let mut logits = vec![0f32; sizes.output_bytes[0] / 4];
    context.workspace = workspace.as_mut_ptr();
    context.workspace_bytes = workspace.len();
    // SAFETY: the inputs have the shapes of `dims`, and the output that of the plan.
    let status = unsafe {
        bert::bert_run(
            &mut context,
            &dims,
            ids.as_ptr().cast(),
            mask.as_ptr().cast(),
            logits.as_mut_ptr(),
        )
    };
    context.check(status)?;

    for row in logits.chunks(sizes.output_shapes[0][1] as usize) {
        println!("{row:.3?}");
    }
    Ok(())
}
