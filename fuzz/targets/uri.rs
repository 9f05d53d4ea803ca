#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| aftercheck::fuzzing::uri(bytes));
