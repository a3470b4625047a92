//! Reading images, and starting them.

mod manifest_alone;
mod pods;
