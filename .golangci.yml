version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: ["(*purser/app/apptest.Agent).Refused"]
    misspell:
      ignore-rules: [aproval] # the tests of misspelled settings
    # Imports point down: api, flow, core, base. Tests may stand anywhere.
    depguard:
      rules:
        base:
          files: ["**/app/base/**", "!$test"]
          list-mode: lax
          allow: [purser/app/base/]
          deny: [{pkg: purser/app, desc: base has no business knowledge}]
        core:
          files: ["**/app/core/**", "!$test"]
          list-mode: lax
          allow: [purser/app/base/, purser/app/core/]
          deny: [{pkg: purser/app, desc: core never calls upward}]
        flow:
          files: ["**/app/flow/**", "!$test"]
          list-mode: lax
          allow: [purser/app/base/, purser/app/core/]
          deny: [{pkg: purser/app, desc: a flow knows only core and base}]
        provider:
          files: ["**/app/provider/**", "!$test"]
          list-mode: lax
          allow: [purser/app/base/, purser/app/flow/, purser/app/provider/]
          deny: [{pkg: purser/app, desc: a provider knows only base and its flow}]
        api:
          files: ["**/app/api/**", "!$test"]
          list-mode: lax
          allow: [purser/app/base/, purser/app/core/, purser/app/flow/, purser/app/api/]
          deny: [{pkg: purser/app, desc: only app wires providers in}]
        ledger:
          files: ["**/app/flow/**", "!$test"]
          deny: [{pkg: purser/app/core/ledger, desc: flows move money only through spend}]
        config:
          files: ["**/app/api/**", "**/app/flow/**", "**/app/core/**", "**/app/provider/**", "!$test"]
          deny: [{pkg: purser/app/base/config, desc: only app reads the config}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests read as scripts when the harness's few verbs need no prefix.
      - {path: _test\.go, text: "mapKey: suspicious whitespace"}
      - {path: _test\.go, text: "dot[- ]imports"}

formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [purser]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
