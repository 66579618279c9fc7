version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # What each folder may import from this module. docs/architecture.md has the same order.
      rules:
        errcode:
          files: ["${base-path}/errcode/**", "!$test"]
          list-mode: lax
          deny: &upwards [{pkg: github.com/xtxp/xtxp/, desc: "imports point down: see docs/architecture.md"}]
        crdt:
          files: ["${base-path}/internal/crdt/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
        xml:
          files: ["${base-path}/internal/xml/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/internal/xml
        tree:
          files: ["${base-path}/tree/**", "${base-path}/canonical/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
        doc:
          files: ["${base-path}/doc/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/canonical
        file:
          files: ["${base-path}/internal/file/**", "${base-path}/ops/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/doc
            - github.com/xtxp/xtxp/internal/file
        session:
          files: ["${base-path}/session/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/canonical
            - github.com/xtxp/xtxp/doc
        store:
          files: ["${base-path}/store/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt/framing
            - github.com/xtxp/xtxp/store
        net:
          files: ["${base-path}/internal/net/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/session
            - github.com/xtxp/xtxp/internal/net
        roots:
          files: ["${base-path}/internal/roots/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/doc
        host:
          files: ["${base-path}/host/**", "${base-path}/peer/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/doc
            - github.com/xtxp/xtxp/session
            - github.com/xtxp/xtxp/store
            - github.com/xtxp/xtxp/internal/net
            - github.com/xtxp/xtxp/internal/roots
        harness:
          files: ["${base-path}/harness/**", "${base-path}/features/**", "${base-path}/internal/scenario/**", "!$test"]
          list-mode: lax
          deny: *upwards
          allow:
            - github.com/xtxp/xtxp/errcode
            - github.com/xtxp/xtxp/internal/crdt
            - github.com/xtxp/xtxp/internal/xml
            - github.com/xtxp/xtxp/tree
            - github.com/xtxp/xtxp/canonical
            - github.com/xtxp/xtxp/doc
            - github.com/xtxp/xtxp/ops
            - github.com/xtxp/xtxp/session
            - github.com/xtxp/xtxp/harness
            - github.com/xtxp/xtxp/internal/scenario
        command:
          files: ["${base-path}/cmd/**", "!$test"]
          deny: [{pkg: github.com/xtxp/xtxp/internal/test, desc: only tests and benchmarks may use it}]
        examples:
          files: ["${base-path}/examples/**"]
          deny: [{pkg: github.com/xtxp/xtxp/internal, desc: a copy could not import it}]
        unlisted: # a new folder imports nothing until it has a rule
          files:
            - "!$test"
            - "!${base-path}/{bench,canonical,cmd,doc,errcode,examples,features,harness,host,ops,peer,session,store,tree}/**"
            - "!${base-path}/internal/{crdt,file,net,roots,scenario,test,xml}/**"
          list-mode: lax
          deny: *upwards
formatters:
  enable: [gofmt]
