//! Everything that can go wrong. The SQL layer adds the wording and the SQLSTATE.

/// Why an id could not be made or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The text is empty or all white space.
    Empty,
    /// The text is longer than `text::MAX_INPUT_BYTES`.
    TooLong,
    /// The text has this many characters, which its form does not allow.
    WrongLength(usize),
    /// The character at this position, counted from 1, does not belong there.
    WrongCharacter(usize),
    /// The prefix that was asked for breaks the TypeID specification.
    BadPrefix,
    /// The text has another prefix than the one that was asked for.
    OtherPrefix,
    /// The key that conceals ids is not 16 bytes long.
    BadKey,
    /// The value needs more than this many bits.
    TooLarge(u32),
    /// The number is negative, fractional, NaN or infinite.
    NotNatural,
    /// The binary value is not 16 bytes long.
    WrongByteCount,
    /// The given time does not fit the time field.
    TimeOutOfRange,
    /// The system clock does not fit the time field.
    ClockOutOfRange,
    /// The operating system supplied no random seed.
    NoSeed,
}
