Feature: Recovery
  The document is as after a restore: Pat's ID 2 is bound and has one edit, and replicas hold later ones.

  Background:
    Given Olga hosts `<svg><a/></svg>`
    And Olga grants Pat write on main
    And Olga grants Quinn read on main
    And Pat opens main as pat1, client 2, with a write token, and may recover
    And pat1 sets p to 1 on [0]
    And pat1 sets p to 2 on [0], and keeps it as "lost"
    And Olga opens main as olga1, client 1, with a write token, and may recover

  @ADM-25
  Scenario: A writer brings back another's edit only while its owner is away, and is its sender
    Given Olga forks main as before
    When olga1 sends "lost"
    Then the request is rejected with foreign_client
    When pat1 closes
    And olga1 sends "lost"
    Then the redline of main over before is:
      """
      Olga: attr_set a [0] p "1" -> "2"
      """

  @ADM-25
  Scenario: The owner of a recovered ID goes on writing under it
    Given pat1 closes
    And olga1 sends "lost"
    When pat1 sets p to 3 on [0]
    Then session main holds `<svg><a p="3"/></svg>`

  @ADM-25
  Scenario: A copy that was false is blamed on its sender
    Given pat1 closes
    And olga1 sends:
      | 2:1 | in 0:1 as q | value "forged" |
    When pat1 sends "lost"
    Then the request is rejected with client_clash, blaming session pat1, blaming key Olga

  @ADM-25
  Scenario: A copy never waits
    Given pat1 sets p to 3 on [0], and keeps it as "later"
    And pat1 closes
    When olga1 sends "later"
    Then the request is rejected with missing_dependency

  @ADM-25
  Scenario: A reader brings back nothing, and nobody extends the genesis
    Given pat1 closes
    And Quinn opens main as quinn1, client 3, with a write token, and may recover
    When quinn1 sends "lost"
    Then the request is rejected with foreign_client, blaming key Pat
    When olga1 sends:
      | 0:9 | in 0:1 | element c |
    Then the request is rejected with foreign_client

  @ADM-25
  Scenario: A reader's refused edit does not enter through a writer
    Given Quinn opens main as quinn1, client 3, with a write token, and may recover
    And quinn1 sets q to 1 on [0], and keeps it as "refused"
    And quinn1 sends "refused"
    And the request is refused with no_write_access
    When olga1 sends "refused"
    Then the request is rejected with foreign_client, blaming key Quinn
    Given Olga discards quinn1
    When olga1 sends "refused"
    Then the request is rejected with foreign_client, blaming key Quinn

  @ADM-25 @ADM-17
  Scenario: A reader who repeats a lost edit first does not keep it out
    Given Pat opens main as pat2, client 7, with a write token
    And pat2 sets r to 1 on [0], and keeps it as "unbound"
    And Quinn opens main as quinn1, client 3, with a write token, and may recover
    And quinn1 sends "unbound"
    And the request is refused with no_write_access
    When olga1 sends "unbound"
    Then session main holds `<svg><a p="1" r="1"/></svg>`

  @ADM-25
  Scenario: A client goes on under its ID with another key
    Given pat1 closes
    And Olga opens main as olga2, client 2, with a write token, and may recover
    When olga2 sets p to 4 on [0]
    Then session main holds `<svg><a p="4"/></svg>`

  @ADM-25 @TRUST-5
  Scenario: A feed does not give a copy the author of its binding
    Given Rita hosts `<svg><a/></svg>` at b.example/d.svg
    And Rita grants Quinn write on b.example/d.svg@main
    And Quinn opens b.example/d.svg@main as quinn2, client 8
    And quinn2 sets q to 1 on [0], and keeps it as "copied"
    And Rita opens b.example/d.svg@main as rita1, client 9, and may recover
    And rita1 sends "copied"
    And Olga forks main as before
    And Olga makes the trust of main in b.example/d.svg@main active
    When main imports from b.example/d.svg@main
    Then the redline of main over before is:
      """
      *: attr_set a [0] q "" -> "1"
      """

  @ADM-25
  Scenario: A reader goes on suggesting after a writer has brought back its merged edit
    Given Quinn opens main as quinn1, client 3, with a write token, and may recover
    And quinn1 sets q to 1 on [0], and keeps it as "merged"
    And olga1 sends "merged"
    When quinn1 sets q to 2 on [0]
    Then the request is refused with no_write_access
