//! Mode `triage` on one tool's output that has many failures.

use crate::support::{Sandbox, assert_contains_all};

fn triage_output(output: &str) -> String {
    let result = Sandbox::new().run_with_input(&["triage"], output.as_bytes());
    assert_eq!(result.code, Some(0), "{}", result.stderr);
    result.stdout
}

#[test]
fn shows_repeated_diagnostic_once_with_files_and_names() {
    let format_error = |index: usize| {
        let file = if index < 40 { "cart.c" } else { "order.c" };
        let name = ["total", "price"][index % 2];
        format!(
            "{file}:{}:9: error: '{name}' undeclared\n{:5} |  return {name};\n      |         ^~~~~\n",
            index + 1,
            index + 1
        )
    };
    let errors: String = (0..50).map(format_error).collect();
    let reply =
        triage_output(&format!("{errors}tax.c:7:1: error: expected ';' before '}}' token\nmake: *** [all] Error 1\n"));
    let expected = [
        "x50 similar ('total', 'price') in cart.c 40, order.c 10:\nL1| cart.c:1:9: error: 'total' undeclared\nL2| ",
        "L151| tax.c:7:1: error: expected ';'",
        "make: ***",
    ];
    assert_contains_all(&reply, &expected);
    assert!(reply.len() < 600 && !reply.contains("left out"), "{reply}");
}

#[test]
fn shows_linter_error_under_file_name() {
    let format_file = |index| {
        let errors =
            (1..=9).map(|line| format!("  {line}:7  error  'item{line}' is defined but never used  no-unused-vars\n"));
        format!("/app/view{index}.js\n{}\n", errors.collect::<String>())
    };
    let reply = triage_output(&format!(
        "{}✖ 27 problems (27 errors, 0 warnings)\n",
        (1..=3).map(format_file).collect::<String>()
    ));
    assert_contains_all(
        &reply,
        &["x27 similar in /app/view1.js 9, /app/view2.js 9, /app/view3.js 9:\nL1| /app/view1.js\nL2| "],
    );
}

#[test]
fn lists_each_failed_test_once_with_messages() {
    let names = ["adds_tax", "adds_discount", "rounds_total", "loads_cart", "saves_cart", "merges_carts"];
    let mut output = String::from("===== FAILURES =====\n");
    for (index, name) in names.iter().enumerate() {
        let setup: String = (0..12).map(|step| format!("        cart.add(item_{step}, count={index})\n")).collect();
        let message = if index < 3 { format!("assert {index} == 10") } else { "KeyError: 'cart_id'".into() };
        output += &format!("_____ test_{name} _____\n\n    def test_{name}():\n{setup}>       check(cart)\n");
        output += &format!("E       {message}\n\ntests/test_cart.py:{}: AssertionError\n", 20 * index + 15);
    }
    output += "===== short test summary info =====\n";
    output.extend(names.map(|name| format!("FAILED tests/test_cart.py::test_{name}\n")));
    let reply = triage_output(&format!("{output}===== 6 failed, 40 passed in 1.20s =====\n"));
    for name in names {
        assert_eq!(reply.matches(&format!("test_{name}")).count(), 1, "{name} in:\n{reply}");
    }
    assert_contains_all(
        &reply,
        &["E       assert 0 == 10", "E       assert 2 == 10", "KeyError: 'cart_id'", "6 failed, 40"],
    );
    assert!(reply.len() < 1000 && !reply.contains("left out"), "{reply}");
}

#[test]
fn shows_file_name_of_single_linter_error() {
    let warnings: String =
        (1..=9).map(|line| format!("  {line}:7  warning  Unexpected console statement  no-console\n")).collect();
    let output = format!(
        "/app/view.js\n{warnings}  40:3  error  'total' is not defined  no-undef\n\n✖ 10 problems (1 error, 9 warnings)\n"
    );
    assert_contains_all(&triage_output(&output), &["L1| /app/view.js\nL11|   40:3  error"]);
}

#[test]
fn separates_failed_assertions_by_test_file() {
    let format_failure = |index: usize| {
        let module = if index == 11 { "tables" } else { "notes" };
        format!(
            "{}\nFAIL: test_case{index} (test_{module}.Cases.test_case{index})\nChecks one case.\n{}\n\
             Traceback (most recent call last):\n  File \"/app/test_{module}.py\", line {index}, in test_case{index}\n    \
             self.assertEqual(render(), expected)\nAssertionError: '{module} {index}' != 'expected'\n\n",
            "=".repeat(70),
            "-".repeat(70)
        )
    };
    let reply = triage_output(&format!("{}FAILED (failures=12)\n", (0..12).map(format_failure).collect::<String>()));
    assert_contains_all(&reply, &["x11 similar", "FAIL: test_case11 ", "AssertionError: 'tables 11'"]);
}

#[test]
fn omits_routine_warnings_before_unlabelled_failure() {
    let format_warning =
        |index| format!("a.c: In function 'step{index}':\na.c:{index}:7: warning: unused variable 'item{index}'\n");
    let warnings: String = (1..200).map(format_warning).collect();
    let reply =
        triage_output(&format!("{warnings}./unpack sample\nunpack: Data integrity error.\nmake: *** [test] Error 2\n"));
    assert_contains_all(&reply, &["unpack: Data integrity error.", "199 warnings"]);
    assert!(!reply.contains("step"), "{reply}");
}

#[test]
fn shows_origin_of_error_in_header() {
    let format_error = |index| {
        format!(
            "main.cc:{index}:3:   required from here\n/usr/include/algo.h:{index}9:5: error: no match for 'operator-'\n"
        )
    };
    let reply = triage_output(&format!("{}make: *** [main.o] Error 1\n", (1..9).map(format_error).collect::<String>()));
    assert_contains_all(&reply, &["L1| main.cc:1:3:   required from here\nL2| /usr/include/algo.h"]);
}

#[test]
fn shows_expected_and_actual_values_of_tap_report() {
    let format_failure = |index| {
        format!(
            "not ok {index} encodes case{index}\n  ---\n    operator: equal\n    expected: 'a=%28x%29{index}'\n    actual:   'a=(x){index}'\n    \
             stack: |-\n      Error: encodes case{index}\n          at Test.run (/app/test/encode.js:{index}:12)\n  ...\n"
        )
    };
    let reply = triage_output(&format!("{}# fail  8\n", (1..9).map(format_failure).collect::<String>()));
    assert_contains_all(&reply, &["x8 similar", "expected: 'a=%28x%291'\nL5|     actual:   'a=(x)1'"]);
}

#[test]
fn groups_tap_failures_with_multiline_values() {
    for indicator in ["|-", "|", ">-", "|+"] {
        let format_failure = |name| {
            format!(
                "not ok 1 parses {name}\n  ---\n    operator: deepEqual\n    expected: {indicator}\n      {{ {name}: true }}\n    \
                 actual: {indicator}\n      {{ {name}: null }}\n    at: Test.run (/app/test/parse.js:7:12)\n  ...\n"
            )
        };
        let names = ["arrays", "dates", "flags", "keys", "lists", "maps", "nulls", "sets"];
        let reply = triage_output(&format!("{}# fail  8\n", names.map(format_failure).concat()));
        let values = format!(
            "expected: {indicator}\nL5|       {{ arrays: true }}\nL6|     actual: {indicator}\nL7|       {{ arrays: null }}"
        );
        assert_contains_all(&reply, &["x8 similar", &values]);
    }
}

#[test]
fn lists_status_only_failure_among_failure_blocks() {
    let format_go_failure = |index| {
        format!(
            "--- FAIL: TestTotal{index} (0.00s)\n    cart_test.go:{index}: wrong total\n        got 41\n        want 42\n"
        )
    };
    let format_tap_failure = |index| {
        format!(
            "not ok {index} serializes cart\n  ---\n    operator: equal\n    expected: 42\n    actual:   41\n  ...\n"
        )
    };
    let go_failures: String = (1..9).map(format_go_failure).collect();
    let tap_failures: String = (1..9).map(format_tap_failure).collect();
    let cases = [
        (&go_failures, "--- FAIL: TestRefund (0.00s)\n"),
        (&go_failures, "--- FAIL: TestRefund (0.00s)\n    refund_test.go:9: no such order\n"),
        (&tap_failures, "not ok 9 serializes refund\n"),
    ];
    for (failures, status) in cases {
        for output in [format!("{failures}{status}"), format!("{status}{failures}")] {
            let reply = triage_output(&output);
            assert_contains_all(&reply, &["x8 similar"]);
            assert_contains_all(&reply, &status.lines().collect::<Vec<_>>());
        }
    }
}

#[test]
fn counts_status_only_failures_omitted_from_reply() {
    let format_failure = |index: usize| {
        let kind = char::from(b'a' + index as u8).to_string().repeat(40);
        format!(
            "--- FAIL: Test{kind} (0.00s)\n    cart_test.go:{index}: error: no {kind}\n        got 41\n        want 42\n"
        )
    };
    let failures: String = (0..26).map(format_failure).collect();
    let statuses: String = (0..5).map(|index| format!("--- FAIL: TestRefund{index} (0.00s)\n")).collect();
    let reply = triage_output(&format!("{failures}{statuses}"));
    let omitted_count = 31 - reply.matches("--- FAIL").count();
    assert_contains_all(&reply, &[&format!("{omitted_count} other failures")]);
}

#[test]
fn shows_exception_that_names_library_path() {
    let format_failure = |name| {
        format!(
            "ERROR: test_{name} (tests.Cart.test_{name})\n{}\nTraceback (most recent call last):\n  \
             File \"/app/tests.py\", line 3, in test_{name}\n    import shop\n\
             ImportError: cannot import name 'Cart' from 'shop' (/usr/lib/python3/site-packages/shop.py)\n\n{}\n",
            "-".repeat(70),
            "=".repeat(70)
        )
    };
    let failures = ["tax", "fee", "total", "load", "save", "merge"].map(format_failure).concat();
    assert_contains_all(
        &triage_output(&format!("{failures}FAILED (errors=6)\n")),
        &["x6 similar", "ImportError: cannot"],
    );
}

#[test]
fn does_not_repeat_status_line_with_docstring_or_short_name() {
    let names = ["tax", "fee", "total", "price", "discount", "refund"];
    let unittest_statuses = names.map(|name| format!("test_{name} (cart.Cases)\nChecks the {name}. ... FAIL\n"));
    let unittest_details = names.map(|name| {
        format!(
            "{}\nFAIL: test_{name} (cart.Cases)\nChecks the {name}.\n{}\nTraceback (most recent call last):\n  \
             File \"/app/cart.py\", line 9, in check\n    self.assertEqual(a, b)\nAssertionError: 41 != 42\n\n",
            "=".repeat(70),
            "-".repeat(70)
        )
    });
    let mut mocha_statuses = String::from("  cart\n");
    let mut mocha_details = String::from("\n  0 passing (8ms)\n  6 failing\n\n");
    for (number, name) in (1..).zip(names) {
        mocha_statuses += &format!("    {number}) adds the {name}\n");
        mocha_details += &format!(
            "  {number}) cart\n       adds the {name}:\n     AssertionError: expected 41 to equal 42\n      \
             at Context.check (test/cart.js:9:5)\n\n"
        );
    }
    for output in [unittest_statuses.concat() + &unittest_details.concat(), mocha_statuses + &mocha_details] {
        let reply = triage_output(&output);
        assert_contains_all(&reply, &["x6 similar"]);
        assert!(!reply.contains("\n--\n") && !reply.contains("left out"), "{reply}");
    }
}
