//! Runs in a container. For each path in `/paths`, prints what the kernel allows: a digit as in a mode.

use std::ffi::{CString, c_char, c_int};

unsafe extern "C" {
    fn access(path: *const c_char, mode: c_int) -> c_int;
}

fn main() {
    for path in std::fs::read_to_string("/paths").unwrap().lines() {
        let path = CString::new(path).unwrap();
        // SAFETY: the string ends in a zero and outlives the call.
        let is_allowed = |mode: &c_int| unsafe { access(path.as_ptr(), *mode) } == 0;
        println!("{}", [4, 2, 1].into_iter().filter(is_allowed).sum::<c_int>());
    }
}
