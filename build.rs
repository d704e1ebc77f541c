//! Writes the extension's SQL scripts where `cargo pgrx` looks for them. `make` takes the same files.

use std::process::Command;

/// Each of these versions gets a script that updates it to this one.
const RELEASED: [&str; 3] = ["0.1.0", "0.2.0", "0.3.0"];

fn main() {
    println!("cargo::rerun-if-changed=sql");
    println!("cargo::rerun-if-changed=scripts/sql.sh");
    write("install", "sql/timeflake.sql");
    for released in RELEASED {
        write("update", &format!("sql/timeflake--{released}--{}.sql", env!("CARGO_PKG_VERSION")));
    }
}

fn write(script: &str, path: &str) {
    let output = Command::new("scripts/sql.sh").arg(script).output().expect("bash is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    // A new timestamp would make cargo build again.
    if std::fs::read(path).ok().as_ref() != Some(&output.stdout) {
        std::fs::write(path, output.stdout).expect("the checkout is writable");
    }
}
