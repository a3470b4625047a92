//! Reading images, and starting them.
