//! The failure formats of common tools, each at the start, in the middle and at the end of unrelated output.

use super::{generate_noise, render_report, triage_text};
use crate::failures::Verdict;

/// Blocks separated by `%%`. Every non-blank line of each must be shown.
const FAILURES: &str = r#"src/cart.c:12:9: error: ‘total’ undeclared (first use in this function)
   12 |  return total;
      |         ^~~~~
%%
/usr/bin/ld: main.o: in function `main':
main.c:(.text+0x1a): undefined reference to `sum_cart'
collect2: error: ld returned 1 exit status
%%
error[E0308]: mismatched types
 --> src/cart.rs:4:5
  |
4 |     "42"
  |     ^^^^ expected `u32`, found `&str`
%%
thread 'main' panicked at src/cart.rs:9:5:
the cart has no items
%%
Traceback (most recent call last):
  File "/srv/cart.py", line 9, in <module>
    total(cart)
  File "/srv/cart.py", line 4, in total
    return cart["price"]
KeyError: 'price'
%%
FAIL: test_total (tests.CartTest.test_total)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "/srv/tests.py", line 7, in test_total
    self.assertEqual(total(), 42)
AssertionError: 41 != 42
%%
--- FAIL: TestTotal (0.00s)
    cart_test.go:14: total = 41, want 42
%%
# example.com/shop
./cart.go:7:2: undefined: subtotal
%%
panic: runtime error: index out of range [3] with length 3

goroutine 1 [running]:
main.total(...)
	/srv/cart.go:11 +0x1d
%%
src/cart.ts:3:7 - error TS2322: Type 'string' is not assignable to type 'number'.

3 const total: number = "42";
        ~~~~~
%%
  ● cart › sums the prices

    expect(received).toBe(expected)

    Expected: 42
    Received: 41

      at Object.toBe (src/cart.test.js:8:19)
%%
/srv/cart.js:3
  return cart.items.length;
                    ^

TypeError: Cannot read properties of undefined (reading 'length')
    at total (/srv/cart.js:3:21)
%%
/srv/src/cart.js
  4:7  error  'total' is assigned a value but never used  no-unused-vars
%%
Exception in thread "main" java.lang.IllegalStateException: no cart
	at shop.Cart.total(Cart.java:12)
Caused by: java.io.IOException: disk full
	at shop.Store.load(Store.java:40)
%%
Cart.java:5: error: incompatible types: String cannot be converted to int
        int total = "42";
                    ^
%%
* What went wrong:
Execution failed for task ':app:compileKotlin'.
> Could not resolve all files for configuration ':app:classpath'.
   > Could not find com.example:cart:9.9.
%%
e: file:///srv/Cart.kt:7:13 Unresolved reference 'subtotal'.
%%
Cart.cs(8,20): error CS0103: The name 'subtotal' does not exist in the current context
%%
  Failed Shop.CartTests.SumsPrices [12 ms]
  Error Message:
   Assert.Equal() Failure: Values differ
Expected: 42
Actual:   41
%%
  1) Cart sums the prices
     Failure/Error: expect(total).to eq(42)

       expected: 42
            got: 41
     # ./spec/cart_spec.rb:5:in `block (2 levels)'
%%
1) CartTest::testTotal
Failed asserting that 41 is identical to 42.

/srv/tests/CartTest.php:11
%%
cart_test.cc:9: Failure
Expected equality of these values:
  Total()
    Which is: 41
  42
[  FAILED  ] Cart.SumsPrices (0 ms)
%%
CMake Error at CMakeLists.txt:7 (find_package):
  Could not find a package configuration file provided by "Cart"
%%
│ Error: Unsupported argument
│
│   on main.tf line 4, in resource "shop_cart" "main":
│    4:   totl = 42
%%
fatal: [web]: FAILED! => {"changed": false, "msg": "No package matching 'cart' is available"}
%%
! Undefined control sequence.
l.12 \totl
%%
cart.py:4:1: F821 undefined name 'subtotal'
%%
./deploy.sh: line 8: kubectl: command not found
%%
ERROR: Could not find a version that satisfies the requirement cart==9.9 (from versions: 1.0)
ERROR: No matching distribution found for cart==9.9
%%
Segmentation fault (core dumped)
"#;

/// The last lines of runs that passed, separated by `%%`.
const PASSES: &str = "test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s
%%
================== 12 passed, 1 xfailed, 2 warnings in 0.31s ==================
%%
Ran 12 tests in 0.004s

OK
%%
[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 0
[INFO] BUILD SUCCESS
%%
Tests:       12 passed, 12 total
Time:        0.4 s
%%
  12 passing (8ms)
%%
12 examples, 0 failures
%%
PASS
ok  \texample.com/shop\t0.004s
%%
Build succeeded.
    0 Warning(s)
    0 Error(s)
%%
Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12
%%
ℹ tests 12
ℹ pass 12
ℹ fail 0
%%
PLAY RECAP ****
web : ok=5 changed=1 unreachable=0 failed=0 skipped=0
%%
Found 0 errors. No failures.
%%
100% tests passed, 0 tests failed out of 12
";

#[test]
fn selects_whole_failure_block_at_any_position() {
    let mut problems = Vec::new();
    for block in FAILURES.split("%%\n") {
        for (before, after) in [(0, 2000), (1000, 1000), (2000, 0)] {
            let text = format!("{}{block}{}", generate_noise(before), generate_noise(after));
            let report = triage_text(&text);
            let shown = render_report(&text, &report);
            let is_whole = block.lines().all(|line| line.is_empty() || shown.lines().any(|shown| shown == line));
            if report.verdict != Verdict::Failed || !is_whole || shown.len() > block.len() + 700 {
                let start = &shown[..shown.floor_char_boundary(400)];
                problems.push(format!(
                    "{:?} after {before} lines, {} bytes:\n{start}for:\n{block}",
                    report.verdict,
                    shown.len()
                ));
                break;
            }
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn finds_no_failure_in_passing_run() {
    let mut problems = Vec::new();
    for summary in PASSES.split("%%\n") {
        let text = generate_noise(2000) + summary;
        let report = triage_text(&text);
        let shown = render_report(&text, &report);
        if report.verdict == Verdict::Failed || !shown.lines().any(|line| summary.contains(line)) || shown.len() > 200 {
            problems.push(format!("{:?}:\n{shown}for:\n{summary}", report.verdict));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
