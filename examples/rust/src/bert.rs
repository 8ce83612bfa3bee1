//! The part of bert.h that the program uses. bindgen can write all of it.

use std::ffi::{c_char, CStr};

#[repr(C)]
pub struct Context {
    pub workspace: *mut u8,
    pub workspace_bytes: usize,
    options: [u32; 4],
    pointers: [usize; 10],
    random_state: u64,
    reserved: [usize; 16],
    message: [c_char; 512],
}

#[repr(C)]
pub struct Dims {
    pub batch: i64,
    pub seq: i64,
}

#[repr(C)]
#[derive(Default)]
pub struct Sizes {
    pub workspace_bytes: usize,
    pub output_shapes: [[i64; 16]; 1],
    pub output_bytes: [usize; 1],
    pub output_ranks: [i32; 1],
}

extern "C" {
    pub fn bert_plan(context: &mut Context, dims: &Dims, sizes: &mut Sizes) -> i32;
    pub fn bert_run(
        context: &mut Context,
        dims: &Dims,
        input_ids: *const i64,
        attention_mask: *const i64,
        logits: *mut f32,
    ) -> i32;
}

impl Context {
    pub fn new() -> Self {
        // SAFETY: zero is the default for every field.
        unsafe { std::mem::zeroed() }
    }

    pub fn check(&self, status: i32) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the message always ends in a zero.
        let message = unsafe { CStr::from_ptr(self.message.as_ptr()) };
        Err(message.to_string_lossy().into_owned())
    }
}
