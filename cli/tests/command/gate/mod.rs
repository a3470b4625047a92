//! The configuration file, and the exceptions that it accepts.
