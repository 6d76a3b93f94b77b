//! Random values from the operating system, for keys and ids.

/// Returns `N` cryptographically random bytes.
pub fn generate_random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// Returns `byte_count` random bytes, at most 32, in hexadecimal.
pub fn generate_random_hex(byte_count: usize) -> String {
    generate_random_bytes::<32>()[..byte_count].iter().map(|byte| format!("{byte:02x}")).collect()
}
