<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.366" tests="7" errors="0" skipped="1" failures="1">
  <testcase name="adds{int}[1]" classname="shop.CartTest" time="0.115"/>
  <testcase name="adds{int}[2]" classname="shop.CartTest" time="0.007"/>
  <testcase name="runs" classname="shop.CartTest" time="0.005"/>
  <testcase name="speed" classname="shop.CartTest" time="0.014"/>
  <testcase name="wrong" classname="shop.CartTest" time="0.015">
    <failure message="expected: &lt;1&gt; but was: &lt;0&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <0>
	at shop.CartTest.wrong(CartTest.java:9)
]]></failure>
  </testcase>
  <testcase name="skipped" classname="shop.CartTest" time="0">
    <skipped message="later"/>
  </testcase>
  <testcase name="adds" classname="shop.CartTest$Empty" time="0"/>
</testsuite>