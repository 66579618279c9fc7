Feature: Admission
  Olga owns main, Pat may write and Quinn may read. In the genesis, a is 0:1, b is 0:2 and its attribute k is 0:3.

  Background:
    Given Olga hosts `<svg><a/><b k="1"/></svg>`
    And Olga grants Pat write on main
    And Olga grants Quinn read on main
    And Olga opens main as olga1, client 1
    And Pat opens main as pat1, client 2
    And Quinn opens main as quinn1, client 3
    And session main is now at "start"

  @ADM-1
  Scenario: A connection's session begins with its first new edit, and a writer's merges by itself
    Given there is no session pat1
    When pat1 sets x to 1 on [0]
    Then the request is accepted
    And session main holds `<svg><a x="1"/><b k="1"/></svg>`
    And session pat1 holds `<svg><a x="1"/><b k="1"/></svg>`

  @ADM-2
  Scenario: An update with nothing new is no edit, and a reader may send one
    Given pat1 clears k on [1]
    And pat1 removes [0]
    And quinn1 catches up
    When quinn1 sends its whole state
    Then the request is accepted
    And there is no session quinn1

  @ADM-2
  Scenario: Deletes that are new count as the sender's
    When quinn1 sends:
      | 0:3 | | delete 1 |
    Then the request is refused with no_write_access, blaming key Quinn
    And the ETag of main is that of "start"
    And the redline of quinn1 over main is:
      """
      Quinn: attr_removed b [1] k "1" -> ""
      """

  @ADM-3
  Scenario: A reader's update never changes the target
    When quinn1 sets x to 1 on [0]
    Then the request is refused with no_write_access, blaming session main, blaming key Quinn
    And the ETag of main is that of "start"
    And session quinn1 holds `<svg><a x="1"/><b k="1"/></svg>`

  @ADM-3 @ADM-4
  Scenario: Refusal doesn't stall
    When quinn1 sets q to 1 on [0]
    Then the request is refused with no_write_access
    When pat1 sets p to 1 on [0]
    And quinn1 catches up
    And quinn1 clears p on [0]
    Then the request is refused with no_write_access
    When olga1 sets o to 1 on [0]
    Then session main holds `<svg><a o="1" p="1"/><b k="1"/></svg>`
    And session quinn1 stands refused with no_write_access
    When Olga grants Quinn write on main
    Then the request admits quinn1
    And session main holds `<svg><a o="1" q="1"/><b k="1"/></svg>`
    When quinn1 sets q to 2 on [0]
    Then session main holds `<svg><a o="1" q="2"/><b k="1"/></svg>`

  @ADM-4
  Scenario: Sessions are admitted in the order in which they arrived
    Given Olga grants anyone read on main
    And Rita opens main as rita1, client 4
    And Rita opens main as rita2, client 5
    And rita2 sets x to 1 on [0]
    And the request is refused with no_write_access
    And rita1 sets y to 1 on [0]
    And the request is refused with no_write_access
    When Olga grants anyone write on main
    Then the request admits rita2, then rita1

  @ADM-4
  Scenario: A writer admits a reader's session, and the reader's next edit waits again
    Given quinn1 sets x to 1 on [0]
    And the request is refused with no_write_access
    When Pat merges quinn1 into main
    Then session quinn1 stands accepted
    When quinn1 sets x to 2 on [0]
    Then the request is refused with no_write_access
    And session main holds `<svg><a x="1"/><b k="1"/></svg>`

  @ADM-5
  Scenario: Held dependencies
    Given quinn1 inserts `<c/>` into [] at 2
    And the request is refused with no_write_access
    And pat1 catches up with quinn1
    When pat1 sets x to 1 on [2]
    Then the request is held with held_dependency, blaming session quinn1, blaming key Quinn
    When pat1 clears k on [1]
    Then the request is held with held_dependency, blaming session quinn1
    And the ETag of main is that of "start"
    When Olga merges quinn1 into main
    Then the request admits quinn1, then pat1
    And session main holds `<svg><a/><b/><c x="1"/></svg>`

  @ADM-5
  Scenario: Removing a node of an unadmitted session is held with it
    Given quinn1 inserts `<c/>` into [] at 2
    And the request is refused with no_write_access
    And pat1 catches up with quinn1
    When pat1 removes [2]
    Then the request is held with held_dependency, blaming session quinn1
    And the ETag of main is that of "start"

  @ADM-5
  Scenario: Updates that arrive out of order and twice wait for each other
    Given pat1 sets x to 1 on [0], and keeps it as "first"
    And pat1 sets y to 2 on [0], and keeps it as "second"
    And pat1 sets k to 3 on [1]
    And the request is held with missing_dependency, blaming session pat1, blaming key Pat
    When pat1 sends "first"
    Then the request is held with missing_dependency
    When pat1 sends "first"
    Then the request is held with missing_dependency
    And the ETag of main is that of "start"
    When pat1 sends "second"
    Then the request is accepted
    And session main holds `<svg><a x="1" y="2"/><b k="3"/></svg>`

  @ADM-6
  Scenario: An ancestor that only deleted holds its descendants back
    Given Pat forks main as first
    And Pat opens first as pat2, client 4
    And pat2 clears k on [1]
    And Pat forks first as second
    And Pat opens second as pat3, client 5
    And pat3 sets x to 1 on [0]
    When Pat merges second into main
    Then the request is held with held_dependency, blaming session first
    And the ETag of main is that of "start"
    And the redline of second over main fails with held_dependency
    And the preview of second over main holds `<svg><a x="1"/><b/></svg>`
    When Pat merges first into main
    Then the request admits second
    And session main holds `<svg><a x="1"/><b/></svg>`

  @ADM-6
  Scenario: A fork at a snapshot depends only on what the snapshot holds
    Given Pat forks main as first
    And Pat opens first as pat2, client 4
    And pat2 clears k on [1]
    And session first is now at "deleted"
    And pat2 sets y to 1 on [0]
    And Pat forks first as clean at "start"
    And Pat forks first as tainted at "deleted"
    When Pat merges clean into main
    Then the request is accepted
    When Pat merges tainted into main
    Then the request is held with held_dependency, blaming session first

  @ADM-7
  Scenario: A delete of clocks that do not exist yet never changes the target
    When pat1 sends:
      | 0:3 | | delete 1 |
      | 1:0 | | delete 1 |
    Then the request is held with missing_dependency
    And the ETag of main is that of "start"
    When olga1 sets x to 1 on [0]
    Then the request admits no other session
    And session pat1 stands held with premature_delete
    And session main holds `<svg><a x="1"/><b k="1"/></svg>`

  @linked @ADM-7
  Scenario: Removing a node that does not exist yet never changes the target
    When pat1 sends:
      | 2:0 | in root xtxp.removed | element xtxp:at 1 0 1 |
    Then the request is held with missing_dependency
    When olga1 inserts `<c/>` into [] at 2
    Then session pat1 stands held with premature_delete
    And session main holds `<svg><a/><b k="1"/><c/></svg>`

  @ADM-7
  Scenario: A reader's collected struct over known clocks is a delete, and waits
    When quinn1 sends:
      | 0:3 | | collected 1 |
    Then the request is refused with no_write_access
    And the ETag of main is that of "start"

  @linked @ADM-7
  Scenario: In a linked document, a collected struct over a node is held
    When pat1 sends:
      | 0:1 | | collected 1 |
    Then the request is held with forbidden_delete
    And the ETag of main is that of "start"

  @ADM-7
  Scenario: A delete may overtake its author's own insert
    Given pat1 sets x to 1 on [0], and keeps it as "insert"
    When pat1 clears x on [0]
    Then the request is held with missing_dependency
    When pat1 sends "insert"
    Then the request is accepted
    And session main holds `<svg><a/><b k="1"/></svg>`

  @ADM-5
  Scenario: A placement waits for its node
    When pat1 sends:
      | 2:0 | in 0:1 | element xtxp:at 1 0 1 |
    Then the request is held with missing_dependency
    And the ETag of main is that of "start"

  @linked @ADM-8
  Scenario Outline: In a linked document a session that deletes <what> is held
    Given olga1 moves [0] into [1] at 0
    And olga1 inserts `<c>text</c>` into [] at 0
    And olga1 removes [0]
    And olga1 inserts `<d>text</d>` into [] at 0
    And session main is now at "before"
    When pat1 sends:
      | <id> | | delete 1 |
    Then the request is held with forbidden_delete, blaming session pat1
    And the ETag of main is that of "before"

    Examples:
      | what                 | id  |
      | the root element     | 0:0 |
      | an element           | 0:2 |
      | the flag             | 0:4 |
      | a move's placement   | 1:0 |
      | a text node          | 1:9 |
      | a removed element    | 1:1 |
      | a remove's placement | 1:7 |

  @linked @ADM-8
  Scenario: In a linked document a session that deletes a node of its own update is held
    When pat1 sends:
      | 2:0 | after 0:2 | element c |
      | 2:1 | after 2:0 | element d |
      | 2:1 |           | delete 1  |
    Then the request is held with forbidden_delete

  @linked @ADM-8
  Scenario: In a linked document a session that overwrites the flag is held
    When pat1 sends:
      | 2:0 | after 0:4 | value "other" |
    Then the request is held with forbidden_delete
    When olga1 sends:
      | 1:0 | in root xtxp as tree | value "other" |
    Then the request is held with forbidden_delete

  @linked @ADM-8
  Scenario: A comment at top level and the nodes of other roots may be deleted
    Given Olga hosts `<!--c--><svg/>` at b.example/d.svg
    And Olga opens b.example/d.svg@main as olga2, client 1
    When olga2 sends:
      | 1:0 | in root notes | element p |
      | 1:1 | in 1:0        | element q |
      | 1:1 |               | delete 1  |
      | 0:0 |               | delete 3  |
    Then the request is accepted
    And session b.example/d.svg@main holds `<svg/>`

  @linked @ADM-9
  Scenario: A rank above the count of placements is held
    When pat1 sends:
      | 2:0 | in 0:2 | element xtxp:at 0 1 2 |
    Then the request is held with rank_too_high, blaming session pat1
    And the ETag of main is that of "start"
    When olga1 moves [1] into [] at 0
    Then the request admits pat1

  @ADM-10
  Scenario: Revocation closes the door on arrival
    Given pat1 sets x to 1 on [0]
    And pat1 sets y to 2 on [0], and keeps it as "late"
    When Olga grants Pat none on main
    And pat1 sends "late"
    Then the request is refused with revoked, blaming session main, blaming key Pat
    And session main holds `<svg><a x="1"/><b k="1"/></svg>`
    And session pat1 holds `<svg><a x="1" y="2"/><b k="1"/></svg>`
    When Pat opens main as pat2, client 4
    Then the request is rejected with revoked

  @ADM-10
  Scenario: A held session is not admitted after its key is revoked
    Given quinn1 inserts `<c/>` into [] at 2
    And the request is refused with no_write_access
    And pat1 catches up with quinn1
    And pat1 sets x to 1 on [2]
    And the request is held with held_dependency
    When Olga grants Pat read on main
    And Olga merges quinn1 into main
    Then session pat1 stands refused with revoked
    And session main holds `<svg><a/><b k="1"/><c/></svg>`

  @ADM-11
  Scenario: A key's own grant comes before everyone's, and the owner always writes
    Given Rita has no access to main
    When Olga grants anyone write on main
    And Olga grants Pat none on main
    And Olga grants Olga none on main
    Then Rita has write access to main
    And anyone has write access to main
    And Quinn has read access to main
    And Pat has no access to main
    And Olga has write access to main

  @ADM-11
  Scenario: A refused session is open to its owner and to writers only
    Given Olga grants Rita read on main
    And quinn1 sets x to 1 on [0]
    And the request is refused with no_write_access
    Then Quinn has write access to quinn1
    And Pat has read access to quinn1
    And Rita has no access to quinn1
    When Olga grants Quinn none on main
    Then Quinn has no access to quinn1

  @ADM-12
  Scenario: Client ID reuse
    Given pat1 sets x to 1 on [0]
    And Pat forks main as draft
    When Pat opens main as pat2, client 2
    Then the request is rejected with client_in_use, blaming session main, blaming key Pat
    When Pat opens draft as pat2, client 2
    Then the request is rejected with client_in_use

  @ADM-12
  Scenario: An ID that is bound in another session or to another key is taken, even unused
    Given Pat forks main as draft
    When Pat opens draft as pat2, client 2
    Then the request is rejected with client_in_use, blaming session main
    When Pat opens main as pat2, client 3
    Then the request is rejected with client_in_use, blaming key Quinn
    When Pat opens main as pat2, client 2
    Then the request is accepted

  @ADM-12
  Scenario: Client IDs run from 1 to 2^53-1
    When Pat opens main as pat2, client 0
    Then the request is rejected with invalid_client
    When Pat opens main as pat2, client 9007199254740991
    And pat2 sets x to 1 on [0]
    Then the request is accepted

  @ADM-13
  Scenario Outline: An update under <whose> client ID never changes the target
    When pat1 sends:
      | <client>:<clock> | in 0:1 | element c |
    Then the request is rejected with foreign_client, blaming session pat1, blaming key <key>
    And the ETag of main is that of "start"

    Examples:
      | whose          | client | clock | key    |
      | someone else's | 3      | 0     | Quinn  |
      | an unbound     | 9      | 0     | anyone |
      | the genesis's  | 0      | 5     | anyone |

  @ADM-13
  Scenario: A peer that reconnects uploads what it made under its earlier ID
    Given pat1 sets x to 1 on [0], and keeps it as "offline"
    And Pat opens main as pat2, client 4
    When pat2 sends "offline"
    Then session main holds `<svg><a x="1"/><b k="1"/></svg>`

  @ADM-13
  Scenario: A damaged update and a second edit at one clock are rejected
    When pat1 sends the bytes 01 01 02
    Then the request is rejected with malformed_update, blaming session pat1
    Given pat1 sets x to 1 on [0]
    When pat1 sends:
      | 2:0 | in 0:1 | element c |
    Then the request is rejected with client_clash, blaming key Pat

  @ADM-14
  Scenario: A token's bearer claims an ID with its first write, and only its key may resume it
    Given Pat opens main as pat2, client 7, with a write token
    And pat2 sets x to 1 on [0]
    When Pat opens main as pat3, client 7, with a write token
    And pat3 sets x to 2 on [0]
    Then the request is accepted
    When Olga opens main as olga2, client 7, with a write token
    And olga2 sets x to 3 on [0]
    Then the request is rejected with foreign_client, blaming key Pat

  @ADM-14
  Scenario: A read token cannot write, even if its key can
    Given Olga opens main as olga2, client 7, with a read token
    When olga2 sends its whole state
    Then the request is accepted
    When olga2 sets x to 1 on [0]
    Then the request is rejected with no_write_access
    And there is no session olga2

  @ADM-15
  Scenario: An anonymous connection stores nothing that waits
    Given Olga grants anyone read on main
    And anyone opens main as guest1, client 7, with a write token
    When guest1 sets x to 1 on [0]
    Then the request is rejected with no_write_access
    When Olga grants anyone write on main
    And guest1 sets y to 2 on [0]
    Then the request is rejected with missing_dependency
    And there is no session guest1
    When guest1 sends its whole state
    Then session main holds `<svg><a x="1" y="2"/><b k="1"/></svg>`

  @ADM-15
  Scenario: What waits is capped for each key and for the document
    Given at most 200 bytes may wait for a key, and 350 in all
    And Olga grants anyone read on main
    And Olga grants Pat read on main
    And Rita opens main as rita1, client 4
    And quinn1 sets x to 1 on [0]
    And the request is refused with no_write_access
    When quinn1 sets x to 2 on [0]
    Then the request is rejected with refused_limit, blaming key Quinn
    When rita1 sets y to 1 on [0]
    Then the request is refused with no_write_access
    When pat1 sets z to 1 on [0]
    Then the request is rejected with refused_limit, blaming key Pat

  @ADM-15
  Scenario: At the cap there is room for the update that completes a session
    Given at most 200 bytes may wait for a key, and 200 in all
    And pat1 sets x to 1 on [0], and keeps it as "first"
    And pat1 sets y to 2 on [0]
    And the request is held with missing_dependency
    When pat1 sends "first"
    Then session main holds `<svg><a x="1" y="2"/><b k="1"/></svg>`

  @ADM-15
  Scenario: Discarding a session frees its share of the cap
    Given at most 200 bytes may wait for a key, and 200 in all
    And quinn1 sets x to 1 on [0]
    And the request is refused with no_write_access
    When Pat discards quinn1
    Then the request is rejected with not_owner
    When Olga discards quinn1
    Then session quinn1 holds `<svg><a/><b k="1"/></svg>`
    When quinn1 sends its whole state
    Then the request is refused with no_write_access

  @ADM-4 @ADM-5 @ADM-10
  Scenario: The worked trace of the specification
    Given Olga hosts `<svg><a/></svg>` at b.example/d.svg
    And Olga grants Pat write on b.example/d.svg@main
    And Olga grants Quinn read on b.example/d.svg@main
    And Pat opens b.example/d.svg@main as pat2, client 2
    And Quinn opens b.example/d.svg@main as quinn2, client 3
    When quinn2 inserts `<c/>` into [] at 1
    Then the request is refused with no_write_access, blaming session main, blaming key Quinn
    When pat2 catches up with quinn2
    And pat2 sets x to 1 on [1]
    Then the request is held with held_dependency, blaming session quinn2, blaming key Quinn
    When pat2 sets y to 1 on [0]
    Then the request is held with held_dependency, blaming session quinn2, blaming key Quinn
    When Olga merges quinn2 into b.example/d.svg@main
    Then the request admits quinn2, then pat2
    When Olga grants Pat none on b.example/d.svg@main
    And pat2 sets z to 1 on [0]
    Then the request is refused with revoked, blaming session main, blaming key Pat
    And session b.example/d.svg@main holds `<svg><a y="1"/><c x="1"/></svg>`
