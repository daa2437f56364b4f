<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="fencepost" tests="{{ suites | map(attribute='tests') | sum }}" failures="{{ suites | map(attribute='failures') | sum }}" errors="{{ suites | map(attribute='errors') | sum }}">
{% for suite in suites %}
  <testsuite name="{{ suite.name }}" tests="{{ suite.tests }}" failures="{{ suite.failures }}" errors="{{ suite.errors }}" skipped="{{ suite.skipped }}" time="{{ suite.seconds }}" timestamp="{{ suite.started[:19] }}">
    <properties>
      <property name="run" value="{{ suite.run }}"/>
      <property name="command" value="{{ suite.command }}"/>
    </properties>
  {% for case in suite.cases %}
    <testcase name="{{ case.name }}" classname="{{ suite.name }}" time="{{ case.seconds }}">
    {% if case.result == "fail" %}
      <failure message="{{ case.note }}" type="{{ case.bugs[0].severity if case.bugs else 'fail' }}">
      {% for bug in case.bugs %}
{{ bug.title }}
        {% for step in bug.steps %}
{{ loop.index }}. {{ step }}
        {% endfor %}
Expected: {{ bug.expected }}
Actual: {{ bug.actual }}
Evidence: {{ bug.evidence | join(", ") }}
      {% endfor %}
      </failure>
    {% elif case.result == "not tested" %}
      <skipped message="{{ case.note }}"/>
    {% endif %}
{% if case.claims %}
      <system-out>
{% for claim in case.claims %}
{{ claim.result }} {{ claim.id }}: {{ claim.statement }} ({{ "control: " if claim.result == "proved" }}{{ claim.note }})
{% endfor %}
      </system-out>
{% endif %}
    </testcase>
  {% endfor %}
  {% if suite.errors %}
    <testcase name="the run is complete" classname="{{ suite.name }}" time="0">
      <error message="it did not finish, or a shard of it is missing"/>
    </testcase>
  {% endif %}
  {% if suite.measurements %}
    <system-out>
    {% for measurement in suite.measurements %}
{{ measurement.what }}: {{ measurement.note }}
    {% endfor %}
    </system-out>
  {% endif %}
  {% if suite.left_behind %}
    <system-err>
    {% for thing in suite.left_behind %}
Left behind: {{ thing }}
    {% endfor %}
    </system-err>
  {% endif %}
  </testsuite>
{% endfor %}
</testsuites>
