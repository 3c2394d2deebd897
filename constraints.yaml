# yaml-language-server: $schema=docs/constraints.schema.json
# What coding agents may do in this repository.
version: 1
profile: balanced

scope:
  allow: ["src/**", "docs/**", "assets/**", "/README.md", "/CHANGELOG.md", "/pom.xml"]
  # These run on a developer's machine or in CI with no sandbox around them.
  deny: ["/.ci/**", "/.mvn/**", "/mvnw", "/countersign", "/benchmark", "/src/main/sh/**"]

rules:
  - ask: {write: "src/main/resources/dev/countersign/store/schema-*.sql"}
    because: Users' databases were made by these scripts. Add a new one instead of editing one.
    examples: ["src/main/resources/dev/countersign/store/schema-1.sql"]
  - deny: {command: "mvn deploy"}
    because: Releases are made by hand.
    examples: ["./mvnw -q clean deploy"]
    not_examples: ["./mvnw verify"]

acceptance:
  # Most tests start a sandbox of their own, which cannot be done inside one. CI runs them all.
  required_check: Format, lint and layers
checks:
  Format, lint and layers: ./mvnw --batch-mode verify -Dtest=ArchitectureTest
