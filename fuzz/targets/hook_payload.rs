#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| aftercheck::fuzzing::hook_payload(bytes));
