<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="a full cart" time="0.007376" disabled="0" errors="0" tests="3" failures="0" skipped="0" hostname="localhost">
		<testcase name="adds 1 once" time="0.001148" classname="test"/>
		<testcase name="adds 2 once" time="0.000172" classname="test"/>
		<testcase name="is counted" time="0.000282" classname="test"/>
	</testsuite>
	<testsuite name="an empty cart" time="0.010632" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="localhost">
		<testcase name="is counted" time="0.010282" classname="test" failure="0 == 1">
			<failure type="testCodeFailure" message="0 == 1">
Error [ERR_TEST_FAILURE]: 0 == 1
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 0 == 1
      at TestContext.&lt;anonymous> (file:///shop/test/total.test.js:9:35)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 0,
    expected: 1,
    operator: '=='
  }
}
			</failure>
		</testcase>
	</testsuite>
	<testcase name="runs" time="0.000302" classname="test"/>
	<testcase name="is skipped" time="0.000157" classname="test">
		<skipped type="skipped" message="later"/>
	</testcase>
	<testcase name="speed" time="0.000274" classname="test"/>
	<!-- tests 7 -->
	<!-- suites 2 -->
	<!-- pass 5 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 337.92013 -->
</testsuites>
