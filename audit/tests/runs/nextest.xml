<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="6" skipped="0" failures="1" errors="0" uuid="2220ab94-a136-4c1a-80dd-21424045deea" timestamp="2026-12-29T06:55:34.071+00:00" time="0.094">
    <testsuite name="shop" tests="4" skipped="0" errors="0" failures="1">
        <testcase name="tests::adds" classname="shop" timestamp="2026-12-29T06:55:34.072+00:00" time="0.027"/>
        <testcase name="tests::runs" classname="shop" timestamp="2026-12-29T06:55:34.072+00:00" time="0.031"/>
        <testcase name="tests::speed" classname="shop" timestamp="2026-12-29T06:55:34.100+00:00" time="0.024"/>
        <testcase name="tests::wrong" classname="shop" timestamp="2026-12-29T06:55:34.103+00:00" time="0.028">
            <failure message="thread &apos;tests::wrong&apos; (20503) panicked at src/lib.rs:7:26" type="test failure with exit code 101">thread &apos;tests::wrong&apos; (20503) panicked at src/lib.rs:7:26:
assertion `left == right` failed
  left: 0
 right: 1
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::wrong ... FAILED

failures:

failures:
    tests::wrong

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;tests::wrong&apos; (20503) panicked at src/lib.rs:7:26:
assertion `left == right` failed
  left: 0
 right: 1
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="shop::outside" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="adds" classname="shop::outside" timestamp="2026-12-29T06:55:34.126+00:00" time="0.016"/>
        <testcase name="runs" classname="shop::outside" timestamp="2026-12-29T06:55:34.137+00:00" time="0.028"/>
    </testsuite>
</testsuites>
