//! Any text as `.clusterfit.yaml`: flags on lines that exist, or an error that names the file and steers no terminal.

#![no_main]

use clusterfit::commands::config::Config;
use clusterfit::text::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz.yaml", text.to_owned());
    match Config::parse(&source) {
        Ok(config) => assert!(config.flags.iter().all(|flag| (1..=source.line(text.len())).contains(&flag.line))),
        Err(error) => {
            let message = format!("{error:#}");
            assert!(message.contains("fuzz.yaml") && !message.contains(char::is_control), "{message:?}");
        }
    }
});
