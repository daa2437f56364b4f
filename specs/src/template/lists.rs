//! The ready lists of odd values.

use crate::{Text, Value};

pub(super) fn odd_text() -> Value {
    let plain = [
        "",
        " ",
        " \t\n ",
        "a\0b",
        "a\x01\x08\x1b[31m\x7fb",
        "a\r\nb",
        "\u{202e}abc\u{200f}",
        "\u{feff}a\u{200b}\u{ffff}",
        "e\u{301}\u{20bb7}👩‍👩‍👧",
        "'\"`\\",
        "' OR '1'='1",
        "<script>alert(1)</script>&amp;",
        "{{7*7}}${x}%s%n%",
    ];
    let surrogate = Text::from_iter(["a".into(), Text::surrogate(0xd83d), "b".into()]);
    Value::List(
        plain
            .into_iter()
            .map(Value::from)
            .chain([surrogate.into()])
            .collect(),
    )
}

pub(super) fn odd_numbers() -> Value {
    let tokens = [
        "NaN",
        "Infinity",
        "-Infinity",
        "1e999",
        "-1e999",
        "1e-999",
        "-0",
        "0.5",
        "-1",
        "2147483648",
        "-2147483649",
        "9223372036854775808",
        "-9223372036854775809",
        "18446744073709551616",
    ];
    Value::List(tokens.into_iter().map(Value::number).collect())
}

pub(super) fn traversal_names() -> Value {
    let names = [
        "../../etc/passwd",
        "../../../../../../../../etc/passwd",
        "..\\..\\etc\\passwd",
        "/etc/passwd",
        "C:\\Windows\\win.ini",
        "..%2f..%2fetc%2fpasswd",
        "%2e%2e%2f%2e%2e%2fetc%2fpasswd",
        "..%252f..%252fetc%252fpasswd",
        "....//....//etc/passwd",
    ];
    Value::List(names.into_iter().map(Value::from).collect())
}

pub(super) fn odd_dates() -> Value {
    let dates = [
        "",
        "not a date",
        "0000-00-00",
        "0001-01-01",
        "1969-12-31",
        "9999-12-31",
        "10000-01-01",
        "1900-02-29",
        "2023-02-29",
        "2024-02-29",
        "2024-02-30",
        "2024-13-01",
        "2024-01-01T24:00:00Z",
        "2016-12-31T23:59:60Z",
        "2038-01-19T03:14:08Z",
        "2024-03-10T02:30:00",
        "2024-01-01T00:00:00+24:00",
        "2024-01-01T00:00:00.123456789012Z",
        "0001-01-01T00:00:00+14:00",
        "9999-12-31T23:59:59-12:00",
    ];
    Value::List(dates.into_iter().map(Value::from).collect())
}
