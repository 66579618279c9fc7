Feature: Named versions, collection and deleted content
  Olga owns main. Pat may write, and Quinn may read.

  Background:
    Given Olga hosts `<svg><g><a/>first</g><b k="hunter2"/></svg>`
    And Olga grants Pat write on main
    And Olga grants Quinn read on main
    And Olga opens main as olga1, client 1
    And Pat opens main as pat1, client 2

  @SES-14
  Scenario: A version is read and restored
    Given Pat makes the version v1 of main
    And olga1 removes [0]
    And olga1 sets k to 2 on [0]
    Then what Pat reads of the version v1 of main holds `<svg><g><a/>first</g><b k="hunter2"/></svg>`
    When Quinn restores the version v1 of main
    Then the request is rejected with no_write_access
    When Pat restores the version v1 of main
    Then session main holds `<svg><g><a/>first</g><b k="hunter2"/></svg>`

  @SES-14
  Scenario: Making a version needs write access and a free name
    When Quinn makes the version v1 of main
    Then the request is rejected with no_write_access
    When Pat makes the version a/b of main
    Then the request is rejected with invalid_address
    When Pat makes the version v1 of main
    And Olga makes the version v1 of main
    Then the request is rejected with name_taken, blaming session main, blaming key Pat

  @SES-14
  Scenario: A version is dropped by its author or by the owner
    Given Olga makes the version hers of main
    And Pat makes the version his of main
    When Pat drops the version hers of main
    Then the request is rejected with not_owner
    When Olga drops the version his of main
    And Pat drops the version his of main
    Then the request is rejected with no_version, blaming session main, blaming key Pat
    And what Pat reads of the version his of main fails with no_version

  @SES-15
  Scenario: A collection drops overwritten values and removed nodes
    Given olga1 sets k to 2 on [1]
    And olga1 removes [0]
    When Pat collects main
    Then the request is rejected with not_owner
    And what Pat reads of main has hunter2
    And what Pat reads of main has first
    When Olga collects main
    Then session main holds `<svg><b k="2"/></svg>`
    And what Pat reads of main lacks hunter2
    And what Pat reads of main lacks first

  @SES-14 @SES-15
  Scenario: A collection spares a version until that is dropped
    Given Olga makes the version v1 of main
    And olga1 sets k to between on [1]
    And olga1 sets k to 3 on [1]
    And olga1 removes [0]
    When Olga collects main
    Then what Pat reads of the version v1 of main holds `<svg><g><a/>first</g><b k="hunter2"/></svg>`
    And what Pat reads of main lacks between
    When Olga drops the version v1 of main
    And Olga collects main
    Then what Pat reads of main lacks hunter2
    And what Pat reads of main lacks first

  @SES-13 @SES-15
  Scenario: A collection spares a fork until that is discarded
    Given Quinn forks main as draft
    And Quinn opens draft as quinn1, client 3
    And quinn1 moves [0, 0] into [] at 0
    And olga1 sets k to 2 on [1]
    And olga1 removes [0]
    When Olga collects main
    Then session draft holds `<svg><a/><g>first</g><b k="hunter2"/></svg>`
    When Olga discards the fork draft
    And Olga collects main
    Then what Pat reads of main lacks hunter2

  @SES-15
  Scenario: What is collected cannot be forked or merged as it was
    Given Olga forks main as behind
    And olga1 sets k to 2 on [1]
    And session main is now at "two"
    And olga1 sets k to 3 on [1]
    And Olga collects main
    When Olga forks main as late at "two"
    Then the request is rejected with content_collected
    When Olga merges version 1 of main into behind
    Then the request is rejected with content_collected
    When Olga merges main into behind
    Then session behind holds `<svg><g><a/>first</g><b k="3"/></svg>`

  @linked @SES-15
  Scenario: A collection spares a removed node that a fork has brought back
    Given olga1 removes [0]
    And Olga forks main as draft
    And Olga opens draft as olga2, client 3
    And olga2 sends:
      | 3:0 | before 0:1 | element xtxp:at 0 1 2 |
    When Olga collects main
    And Olga merges draft into main
    Then session main holds `<svg><g><a/>first</g><b k="hunter2"/></svg>`

  @SES-16
  Scenario: A reader gets deleted content collected
    Given olga1 sets k to 2 on [1]
    Then what Pat reads of main has hunter2
    And what Quinn reads of main lacks hunter2
    And what Quinn reads of main holds `<svg><g><a/>first</g><b k="2"/></svg>`
    When Quinn forks main as draft
    Then what Quinn reads of draft lacks hunter2

  @linked @SES-16
  Scenario: A reader gets a removed node until it is collected
    Given olga1 removes [0]
    Then what Quinn reads of main has first
    When Olga collects main
    Then what Quinn reads of main lacks first

  @SES-16
  Scenario: A reader cannot go back to deleted content
    Given Quinn forks main as behind
    And olga1 sets k to swordfish on [1]
    And session main is now at "before"
    And Olga makes the version v1 of main
    And olga1 sets x to 1 on []
    Then what Quinn reads of the version v1 of main holds `<svg><g><a/>first</g><b k="swordfish"/></svg>`
    And what Quinn reads of the version v1 of main lacks hunter2
    When olga1 clears k on [1]
    Then what Quinn reads of the version v1 of main fails with content_collected
    When Quinn forks main as late at "before"
    Then the request is rejected with content_collected
    When Quinn merges version 1 of main into behind
    Then the request is rejected with content_collected
    When Quinn merges main into behind
    Then what Quinn reads of behind lacks swordfish

  @SES-16
  Scenario: A reader's own session does not keep deleted content for it
    Given Quinn opens main as quinn1, client 3
    And quinn1 sets q to 1 on []
    And the request is refused with no_write_access
    When olga1 clears k on [1]
    Then what Quinn reads of quinn1 holds `<svg q="1"><g><a/>first</g><b/></svg>`
    And what Quinn reads of quinn1 lacks hunter2

  @SES-16
  Scenario Outline: A reader who guesses <guess> for deleted text learns nothing
    Given Quinn forks main as behind
    And olga1 types pin at 0 in [0, 1]
    And olga1 runs the operations `[{"op": "delete_text", "path": [0, 1], "offset": 0, "len": 3}]`
    And olga1 closes
    And Quinn opens main as quinn1, client 3
    And Quinn opens behind as quinn2, client 4, and may recover
    When quinn1 sends:
      | 1:0 | before 0:4 | text <guess> |
    Then the request is accepted
    When quinn2 sends:
      | 1:0 | before 0:4 | text <guess> |
    Then the request is accepted
    And session behind holds `<svg><g><a/>first</g><b k="hunter2"/></svg>`

    Examples:
      | guess |
      | pin   |
      | pan   |

  @ADM-26
  Scenario: A replica that missed a collection goes on
    Given olga1 removes [0]
    And Olga collects main
    When pat1 sets x to 1 on [0]
    And pat1 inserts `<c/>` into [0] at 1
    And pat1 sets y to 1 on []
    And pat1 catches up
    And pat1 sends its whole state
    Then session main holds `<svg y="1"><b k="hunter2"/></svg>`

  @linked @ADM-26
  Scenario: A move into a collected node has no effect, and later ranks go on from it
    Given olga1 moves [0] into [] at 2
    And olga1 removes [1]
    And Olga collects main
    When pat1 moves [1] into [0] at 0
    And pat1 catches up
    And pat1 inserts `<c/>` into [] at 1
    And pat1 moves [0] into [1] at 0
    Then session main holds `<svg><c><b k="hunter2"/></c></svg>`

  @linked @ADM-8 @ADM-26
  Scenario Outline: A host that has <what> takes another's collection
    Given Olga hosts `<svg><g><a/>first</g><b k="hunter2"/></svg>` at b.example/d.svg
    And Olga makes the trust of b.example/d.svg@main in a.example/d.svg@main active
    And olga1 moves [0, 0] into [] at 0
    And olga1 removes [<early>]
    And b.example/d.svg@main imports from a.example/d.svg@main
    And olga1 removes [1]
    And olga1 inserts `<c/>` into [] at 0
    And olga1 moves [1] into [0] at 0
    When Olga collects main
    And b.example/d.svg@main imports from a.example/d.svg@main
    Then session b.example/d.svg@main holds `<svg><c><a/></c></svg>`

    Examples:
      | what                        | early |
      | seen a group be removed     | 1     |
      | not seen a group be removed | 2     |

  @linked @ADM-26
  Scenario: A collection wins over another host's move out of the removed node
    Given Olga hosts `<svg><g><a/>first</g><b k="hunter2"/></svg>` at b.example/d.svg
    And Olga makes the trust of b.example/d.svg@main in a.example/d.svg@main active
    And Olga opens b.example/d.svg@main as olga2, client 3
    And olga1 removes [0]
    And b.example/d.svg@main imports from a.example/d.svg@main
    And olga2 moves [0, 0] into [] at 0
    When Olga collects main
    And b.example/d.svg@main imports from a.example/d.svg@main
    Then session b.example/d.svg@main holds `<svg><b k="hunter2"/></svg>`

  @linked @ADM-8
  Scenario: A removed node is not deleted with one that was moved out of it
    Given olga1 moves [0, 0] into [] at 0
    And olga1 removes [1]
    When pat1 sends:
      | 0:1 | | delete 2 |
    Then the request is held with forbidden_delete

  @linked @ADM-8
  Scenario: A collection's delete inside a shell is taken, though the node has been moved out here
    Given olga1 moves [0, 1] into [] at 0
    And olga1 moves [1, 0] into [] at 0
    And olga1 removes [2]
    When pat1 sends:
      | 0:3 | | delete 6 |
    Then the request is accepted
    And session main holds `<svg><a/><b k="hunter2"/></svg>`

  @SES-13
  Scenario: A fork is discarded, and what was merged from it stays
    Given Pat forks main as draft
    And Pat grants Olga read on draft
    And Olga makes the trust of main in draft active
    And Pat opens draft as pat2, client 3
    And pat2 sets x to 1 on []
    When Quinn discards the fork draft
    Then the request is rejected with not_owner
    When Pat discards the fork draft
    Then there is no session draft
    And there is no session pat2
    And session main holds `<svg x="1"><g><a/>first</g><b k="hunter2"/></svg>`
    When Olga makes the trust of main in draft paused
    Then the request is rejected with not_trusted
    When Pat forks main as draft
    Then the request is rejected with name_taken

  @SES-13
  Scenario: Forks are discarded from the last to the first, and main never
    Given Pat forks main as first
    And Pat grants Quinn read on first
    And Quinn forks first as second
    When Pat discards the fork first
    Then the request is rejected with invalid_request, blaming session second
    When Pat discards the fork second
    And Pat discards the fork first
    And Olga discards the fork main
    Then the request is rejected with invalid_request
