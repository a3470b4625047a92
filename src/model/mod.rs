//! Plain data. Nothing here imports anything of ours but `json` and `text`.

pub mod release;
