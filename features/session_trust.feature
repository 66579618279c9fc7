Feature: Trusts

  Background:
    Given Olga hosts `<svg><a/></svg>`
    And Pat hosts `<svg><a/></svg>` at b.example/d.svg
    And Olga grants Pat read on main
    And Pat forks main as draft
    And Pat grants Olga read on draft
    And Olga opens main as olga1, client 1
    And Pat opens draft as pat1, client 2
    And Pat opens b.example/d.svg@main as pat2, client 3

  @TRUST-1
  Scenario: A trust merges its source as it changes, one way
    Given pat1 sets x to 1 on [0]
    When Olga makes the trust of main in draft active
    Then session main holds `<svg><a x="1"/></svg>`
    When pat1 sets x to 2 on [0]
    And olga1 sets y to 1 on [0]
    Then session main holds `<svg><a x="2" y="1"/></svg>`
    And session draft holds `<svg><a x="2"/></svg>`

  @TRUST-1
  Scenario: Trusts in both directions converge
    Given Olga makes the trust of main in draft active
    And Pat makes the trust of draft in main active
    When pat1 sets x to 1 on [0]
    And olga1 sets y to 1 on [0]
    Then session main holds `<svg><a x="1" y="1"/></svg>`
    And session draft holds `<svg><a x="1" y="1"/></svg>`

  @TRUST-1
  Scenario: A trust does not carry what its source has refused
    Given Olga makes the trust of main in draft active
    And Olga opens draft as olga2, client 4
    When olga2 sets x to 1 on [0]
    Then the request is refused with no_write_access
    And session main holds `<svg><a/></svg>`

  @TRUST-1
  Scenario: A trust can follow one reader's connection
    Given Pat opens main as pat3, client 4
    And pat3 sets x to 1 on [0]
    And the request is refused with no_write_access
    When Olga makes the trust of main in pat3 active
    And pat3 sets x to 2 on [0]
    Then the request is accepted
    And session main holds `<svg><a x="2"/></svg>`

  @TRUST-2
  Scenario: Only the target's owner may trust, and only while the source is open to them
    When Pat makes the trust of main in draft active
    Then the request is rejected with not_owner, blaming key Pat
    Given Olga makes the trust of main in draft active
    When Pat grants Olga none on draft
    And pat1 sets x to 1 on [0]
    Then session main holds `<svg><a/></svg>`
    When Pat grants Olga read on draft
    Then session main holds `<svg><a x="1"/></svg>`

  @TRUST-3
  Scenario: A paused trust merges nothing, and catches up when it is active again
    Given Olga makes the trust of main in draft active
    When Olga makes the trust of main in draft paused
    And pat1 sets x to 1 on [0]
    Then session main holds `<svg><a/></svg>`
    When Olga makes the trust of main in draft active
    Then session main holds `<svg><a x="1"/></svg>`

  @TRUST-3
  Scenario: A released trust is gone, and what it merged stays
    Given Olga makes the trust of main in draft active
    And pat1 sets x to 1 on [0]
    When Olga makes the trust of main in draft released
    And pat1 sets x to 2 on [0]
    Then session main holds `<svg><a x="1"/></svg>`
    When Olga makes the trust of main in draft paused
    Then the request is rejected with not_trusted

  @TRUST-4
  Scenario: Another host's edits come in only under an active trust
    Given pat2 sets x to 1 on [0]
    When main imports from b.example/d.svg@main
    Then the request is rejected with not_trusted
    When Olga makes the trust of main in b.example/d.svg@main active
    And main imports from b.example/d.svg@main
    Then session main holds `<svg><a x="1"/></svg>`
    When Olga makes the trust of main in b.example/d.svg@main paused
    And main imports from b.example/d.svg@main
    Then the request is rejected with not_trusted

  @TRUST-4
  Scenario: Two hosts that trust each other converge
    Given Olga makes the trust of main in b.example/d.svg@main active
    And Pat makes the trust of b.example/d.svg@main in a.example/d.svg@main active
    And Pat opens b.example/d.svg@main as pat3, client 7, with a write token
    And pat3 sets x to 1 on [0]
    And olga1 sets y to 1 on [0]
    When main imports from b.example/d.svg@main
    And b.example/d.svg@main imports from a.example/d.svg@main
    And main imports from b.example/d.svg@main
    Then session main holds `<svg><a x="1" y="1"/></svg>`
    And session b.example/d.svg@main holds `<svg><a x="1" y="1"/></svg>`

  @TRUST-5
  Scenario: A trust carries the original bindings, verified against their original address
    Given Olga makes the trust of main in b.example/d.svg@main active
    And pat2 sets x to 1 on [0]
    When main imports from b.example/d.svg@main with the bindings omitted
    Then the request is rejected with foreign_client
    When main imports from b.example/d.svg@main with the bindings readdressed
    Then the request is rejected with bad_signature, blaming key Pat
    When main imports from b.example/d.svg@main
    And Olga opens main as olga2, client 3
    Then the request is rejected with client_in_use, blaming key Pat

  @TRUST-5
  Scenario: A client ID that is bound on both hosts is not imported
    Given Olga makes the trust of main in b.example/d.svg@main active
    And Pat opens b.example/d.svg@main as pat3, client 1
    And pat3 sets x to 1 on [0]
    When main imports from b.example/d.svg@main
    Then the request is rejected with client_in_use, blaming key Olga

  @TRUST-6
  Scenario: A feed brings nothing that its source only inherited
    Given pat2 sets x to 1 on [0]
    And Pat forks b.example/d.svg@main as second
    And Pat opens b.example/d.svg@second as pat3, client 4
    And pat3 sets y to 1 on [0]
    And Olga makes the trust of main in b.example/d.svg@second active
    When main imports from b.example/d.svg@second
    Then the request is rejected with held_dependency
    When Olga makes the trust of main in b.example/d.svg@main active
    And main imports from b.example/d.svg@main
    And main imports from b.example/d.svg@second
    Then session main holds `<svg><a x="1" y="1"/></svg>`

  @SES-6
  Scenario: A trust compares the genesis, since state vectors can be equal
    Given Pat hosts `<svg><z/></svg>` at c.example/d.svg
    And Olga makes the trust of main in c.example/d.svg@main active
    When main imports from c.example/d.svg@main
    Then the request is rejected with genesis_mismatch
