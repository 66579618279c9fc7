Feature: A key that cannot write takes nothing from one that can
  Olga owns main, Pat may write and Quinn may read. In the genesis, a is 0:1, b is 0:2 and its attribute k is 0:3.

  Background:
    Given Olga hosts `<svg><a/><b k="1"/></svg>`
    And Olga grants Pat write on main
    And Olga grants Quinn read on main
    And Olga opens main as olga1, client 1
    And Pat opens main as pat1, client 2
    And Quinn opens main as quinn1, client 3
    And session main is now at "start"

  @ADM-17
  Scenario: A writer takes over the ID that a reader claimed first
    Given Quinn opens main as quinn2, client 7, with a write token
    And quinn2 sets q to 1 on [0]
    And the request is refused with no_write_access
    And Pat opens main as pat2, client 7, with a write token
    When pat2 sets p to 1 on [0]
    Then session main holds `<svg><a p="1"/><b k="1"/></svg>`
    When quinn2 sets q to 2 on [1]
    Then the request is rejected with foreign_client, blaming key Pat

  @ADM-17
  Scenario: A writer takes over the ID that a reader only signed for
    Given Pat opens main as pat2, client 3, with a write token
    When pat2 sets p to 1 on [0]
    Then session main holds `<svg><a p="1"/><b k="1"/></svg>`

  @ADM-17
  Scenario: What a reader wrote under an ID is never admitted once the ID has passed on
    Given quinn1 sends:
      | 3:1 | in 0:1 as q | value "1" |
    And the request is refused with no_write_access
    And Pat opens main as pat2, client 3, with a write token
    And pat2 sets p to 1 on [0]
    When Olga merges quinn1 into main
    Then the request is held with client_clash
    When pat2 sets p to 2 on [0]
    Then session main holds `<svg><a p="2"/><b k="1"/></svg>`

  @ADM-17
  Scenario: Nor is what the reader wrote under it in a fork
    Given Quinn forks main as draft
    And Quinn grants Olga read on draft
    And Quinn opens draft as quinn2, client 7
    And quinn2 sets p to 1 on [0]
    And quinn2 sets q to 1 on [0]
    And Pat opens main as pat2, client 7, with a write token
    And pat2 sends:
      | 7:0 | in 0:2 as p | value "2" |
    And the request is accepted
    When Olga merges draft into main
    Then the request is held with client_clash
    And session main holds `<svg><a/><b k="1" p="2"/></svg>`

  @ADM-17 @ADM-7
  Scenario: A delete of the reader's clocks does not strike the next holder of the ID
    Given quinn1 sets q to 1 on [0]
    And the request is refused with no_write_access
    And olga1 catches up with quinn1
    And olga1 clears q on [0]
    And the request is held with held_dependency
    And Pat opens main as pat2, client 3, with a write token
    When pat2 sets p to 1 on [0]
    Then session olga1 stands held with premature_delete
    And session main holds `<svg><a p="1"/><b k="1"/></svg>`

  @ADM-17
  Scenario: A writer who only repeats a reader's edit takes nothing over
    Given quinn1 sets q to 1 on [0]
    And the request is refused with no_write_access
    And Pat opens main as pat2, client 7, with a write token
    And pat2 catches up with quinn1
    When pat2 sends its whole state
    Then the request is rejected with foreign_client, blaming key Quinn
    Given Olga discards quinn1
    When pat2 sends its whole state
    Then the request is rejected with foreign_client, blaming key Quinn

  @ADM-17
  Scenario: An ID stays with a guest whose work a writer has taken in
    Given Pat forks main as draft
    And Pat grants Quinn write on draft
    And Quinn opens draft as quinn2, client 7
    And quinn2 sets q to 1 on [0]
    And Olga opens main as olga2, client 7, with a write token
    When olga2 sets o to 1 on [0]
    Then the request is rejected with foreign_client, blaming key Quinn

  @ADM-17
  Scenario: A reader cannot block a feed by binding an ID that is in it
    Given Rita hosts `<svg><a/><b k="1"/></svg>` at b.example/d.svg
    And Rita opens b.example/d.svg@main as rita1, client 3
    And rita1 sets r to 1 on [0]
    And Olga makes the trust of main in b.example/d.svg@main active
    When main imports from b.example/d.svg@main
    Then session main holds `<svg><a r="1"/><b k="1"/></svg>`

  @ADM-18
  Scenario: Guests use up no writer's forks, and a revoked guest frees its own
    Given there may be 2 forks
    And Olga grants Rita read on main
    And Quinn forks main as one
    And Quinn forks main as two
    When Rita forks main as three
    Then the request is rejected with limit_exceeded
    When Pat forks main as four
    Then the request is accepted
    When Olga grants Quinn none on main
    And Rita forks main as three
    Then the request is accepted

  @ADM-18
  Scenario: Guests use up none of the room in which a writer's edits wait
    Given at most 200 bytes may wait for a key, and 200 in all
    And quinn1 sets q to 1 on [0]
    And the request is refused with no_write_access
    And pat1 sets p to 1 on [0], and keeps it as "first"
    When pat1 sets p to 2 on [0]
    Then the request is held with missing_dependency

  @ADM-18
  Scenario: Revoking a guest frees the room in which edits wait
    Given at most 200 bytes may wait for a key, and 200 in all
    And Olga grants Rita read on main
    And Rita opens main as rita1, client 4
    And quinn1 sets q to 1 on [0]
    And the request is refused with no_write_access
    And rita1 sets r to 1 on [0]
    And the request is rejected with refused_limit
    When Olga grants Quinn none on main
    And rita1 sends its whole state
    Then the request is refused with no_write_access

  @ADM-18
  Scenario: Revoking a guest frees its share of what is stored, and held merges go on
    Given at most 1000 bytes are stored for a guest, and 1100 for all guests
    And Olga grants Rita read on main
    And Quinn forks main as one
    And Rita forks main as mirror
    And Rita makes the trust of mirror in main active
    And olga1 sets o to 1 on [0]
    And session mirror holds `<svg><a/><b k="1"/></svg>`
    When Olga grants Quinn none on main
    Then session mirror holds `<svg><a o="1"/><b k="1"/></svg>`

  @ADM-18
  Scenario: Revoking a guest frees its active trusts
    Given guests may have 1 active trust
    And Olga grants Rita read on main
    And Quinn forks main as one
    And Quinn makes the trust of one in main active
    And Rita forks main as two
    When Olga grants Quinn none on main
    And Rita makes the trust of two in main active
    Then the request is accepted

  @ADM-19
  Scenario Outline: Lowering a key to <level> pauses the trust in its fork
    Given Pat forks main as draft
    And Pat grants anyone write on draft
    And Olga makes the trust of main in draft active
    And Rita opens draft as rita1, client 4
    When Olga grants Pat <level> on main
    And rita1 sets r to 1 on [0]
    Then the ETag of main is that of "start"
    When Olga makes the trust of main in draft active
    Then session main holds `<svg><a r="1"/><b k="1"/></svg>`

    Examples:
      | level |
      | none  |
      | read  |

  @ADM-19
  Scenario: A revocation pauses a trust that reaches the key's fork through another
    Given Olga forks main as middle
    And Pat forks main as draft
    And Pat grants Olga read on draft
    And Olga makes the trust of middle in draft active
    And Olga makes the trust of main in middle active
    And Pat opens draft as pat2, client 4
    When Olga grants Pat none on main
    And pat2 sets p to 1 on [0]
    Then session middle holds `<svg><a p="1"/><b k="1"/></svg>`
    And the ETag of main is that of "start"

  @ADM-19
  Scenario: A revocation leaves other trusts alone
    Given Pat forks main as draft
    And Pat grants Olga read on draft
    And Olga makes the trust of main in draft active
    And Pat opens draft as pat2, client 4
    When Olga grants Quinn none on main
    And pat2 sets p to 1 on [0]
    Then session main holds `<svg><a p="1"/><b k="1"/></svg>`

  @ADM-19
  Scenario: Taking access from anyone pauses the trust in the fork of a key with no grant
    Given Olga grants anyone read on main
    And Rita forks main as draft
    And Rita grants Olga read on draft
    And Olga makes the trust of main in draft active
    And Rita opens draft as rita1, client 4
    When Olga grants anyone none on main
    And rita1 sets r to 1 on [0]
    Then the ETag of main is that of "start"

  @ADM-19
  Scenario: A trust does not carry the edits of a revoked key that its source lets in later
    Given Olga grants Quinn none on main
    And Pat forks main as draft
    And Pat grants Olga read on draft
    And Olga makes the trust of main in draft active
    And Pat grants Quinn write on draft
    And Quinn opens draft as quinn2, client 4
    When quinn2 sets q to 1 on [0]
    Then session draft stands held with revoked
    And the ETag of main is that of "start"
    When Olga merges draft into main
    Then session main holds `<svg><a q="1"/><b k="1"/></svg>`
    And session draft stands accepted

  @ADM-19
  Scenario: A feed does not carry the edits of a revoked key
    Given Pat hosts `<svg><a/><b k="1"/></svg>` at b.example/d.svg
    And Pat opens b.example/d.svg@main as pat2, client 4
    And pat2 sets p to 1 on [0]
    And Olga makes the trust of main in b.example/d.svg@main active
    And Olga grants Pat none on main
    When main imports from b.example/d.svg@main
    Then the request is rejected with revoked, blaming key Pat

  @ADM-19
  Scenario: A revocation pauses the trust in the key's connection
    Given quinn1 sets q to 1 on [0]
    And the request is refused with no_write_access
    And Olga makes the trust of main in quinn1 active
    And Olga grants Quinn write on main
    When Olga grants Quinn read on main
    And quinn1 sets q to 2 on [0]
    Then the request is refused with revoked
    And session main holds `<svg><a q="1"/><b k="1"/></svg>`

  @ADM-17
  Scenario: A writer may bind an ID that a revoked key never used
    Given Olga grants Quinn none on main
    When Pat opens main as pat2, client 3
    And pat2 sets p to 1 on [0]
    Then session main holds `<svg><a p="1"/><b k="1"/></svg>`

  @ADM-17
  Scenario: One who writes in a writer's fork takes over a reader's ID
    Given Olga forks main as draft
    And Olga grants Rita write on draft
    And Rita opens draft as rita1, client 3, with a write token
    When rita1 sets r to 1 on [0]
    Then session draft holds `<svg><a r="1"/><b k="1"/></svg>`

  @ADM-17
  Scenario: An ID stays with a guest in whose fork a writer works
    Given Quinn forks main as draft
    And Quinn grants Olga write on draft
    And Quinn opens draft as quinn2, client 7
    And quinn2 sets q to 1 on [0]
    And Olga opens draft as olga2, client 8
    And olga2 sets o to 1 on [0]
    And Pat opens main as pat2, client 7, with a write token
    When pat2 sets p to 1 on [0]
    Then the request is rejected with foreign_client, blaming key Quinn

  @ADM-22 @ADM-25
  Scenario: A reader who forges a writer's edit in a fork spoils only that fork
    Given Quinn forks main as draft
    And Quinn grants Olga read on draft
    And Quinn opens draft as quinn2, client 7, and may recover
    And quinn2 sends:
      | 1:0 | in 0:1 as o | value "forged" |
    And the request is accepted
    When olga1 sets o to 1 on [0]
    Then session main holds `<svg><a o="1"/><b k="1"/></svg>`
    When Olga merges draft into main
    Then the request is held with client_clash
