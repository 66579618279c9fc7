Feature: Forks, merges and review
  Olga owns main. A connection is named after its key: pat1 is one of Pat's.

  Background:
    Given Olga hosts `<svg><a/><b k="1"/></svg>`
    And Olga grants Pat read on main
    And Olga opens main as olga1, client 1

  @SES-1
  Scenario: Whoever forks owns the fork, and nobody else has access to it
    When Pat forks main as draft
    Then Pat has write access to draft
    And Olga has no access to draft
    When Olga opens draft as olga2, client 2
    Then the request is rejected with no_read_access, blaming session draft, blaming key Olga

  @SES-1
  Scenario: Forking onto a taken name is refused
    Given Pat forks main as draft
    When Olga forks main as draft
    Then the request is rejected with name_taken, blaming session draft, blaming key Pat

  @SES-1
  Scenario: A connection cannot take over another session by its name
    Given olga1 sets x to 1 on []
    And Pat opens main as olga1, client 2
    When olga1 sets x to 2 on []
    Then the request is rejected with name_taken, blaming session olga1, blaming key Olga

  @SES-2
  Scenario: The last at sign starts the name
    Given Olga hosts `<c/>` at b.example/me@home/icon@2x.svg@main
    When Olga forks b.example/me@home/icon@2x.svg@main as draft
    Then session b.example/me@home/icon@2x.svg@draft holds `<c/>`
    And there is no session draft

  @SES-2
  Scenario: A name holds no at sign
    When Olga forks main as a@b
    Then the request is rejected with invalid_address

  @SES-3
  Scenario: Forking needs read access and a key
    When Quinn forks main as draft
    Then the request is rejected with no_read_access, blaming key Quinn
    Given Olga grants anyone read on main
    When anyone forks main as draft
    Then the request is rejected with anonymous
    When Quinn forks main as draft
    Then the request is accepted

  @SES-3
  Scenario: Only a shared session that exists can be forked
    When Olga forks nowhere as draft
    Then the request is rejected with no_session, blaming session nowhere
    Given olga1 sets x to 1 on []
    When Olga forks olga1 as draft
    Then the request is rejected with wrong_session_kind, blaming session olga1

  @SES-4
  Scenario: Fork after a deletion
    Given olga1 inserts `<c>text</c>` into [] at 2
    And session main is now at "before"
    And Pat forks main as early
    When olga1 removes [2]
    And olga1 clears k on [1]
    And Olga forks main as late at "before"
    Then session main holds `<svg><a/><b/></svg>`
    And session early holds `<svg><a/><b k="1"/><c>text</c></svg>`
    And session late holds `<svg><a/><b k="1"/><c>text</c></svg>`
    And the ETag of late is that of "before"

  @SES-4
  Scenario: A fork's snapshot must be in its parent's history
    Given Olga forks main as draft
    And Olga opens draft as olga2, client 2
    And olga2 sets x to 1 on []
    And session draft is now at "elsewhere"
    When Olga forks main as other at "elsewhere"
    Then the request is rejected with unknown_snapshot, blaming session main
    When Olga forks main as other at the bytes 01 00 01 00
    Then the request is rejected with unknown_snapshot

  @SES-5
  Scenario: ETag on delete
    Given session main is now at "before"
    When olga1 removes [0]
    Then the ETag of main is not that of "before"

  @SES-6
  Scenario: A fork compares the genesis
    When Pat forks main as draft expecting genesis e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    Then the request is rejected with genesis_mismatch

  @SES-7
  Scenario: A session holds only what was admitted to it
    Given Pat forks main as draft
    And Pat opens draft as pat1, client 2
    When pat1 sets x to pat on [0]
    And olga1 sets y to olga on [0]
    Then session main holds `<svg><a y="olga"/><b k="1"/></svg>`
    And session draft holds `<svg><a x="pat"/><b k="1"/></svg>`
    When Pat merges main into draft
    Then session draft holds `<svg><a x="pat" y="olga"/><b k="1"/></svg>`
    And session main holds `<svg><a y="olga"/><b k="1"/></svg>`

  @SES-8
  Scenario: Merging needs write access to the target and read access to the source
    Given Pat forks main as draft
    And Pat opens draft as pat1, client 2
    And pat1 sets x to 1 on [0]
    When Pat merges draft into main
    Then the request is rejected with no_write_access, blaming session main, blaming key Pat
    When Olga merges draft into main
    Then the request is rejected with no_read_access, blaming session draft, blaming key Olga
    When Pat grants Olga read on draft
    And Olga merges draft into main
    Then session main holds `<svg><a x="1"/><b k="1"/></svg>`

  @SES-8
  Scenario: A session cannot merge itself
    When Olga merges main into main
    Then the request is rejected with invalid_request

  @SES-9
  Scenario: A merge takes the version that was reviewed, and a later one carries on
    Given Olga forks main as draft
    And Olga opens draft as olga2, client 2
    And olga2 sets x to 1 on [0]
    And olga2 sets y to 2 on [0]
    When Olga merges version 1 of draft into main
    Then session main holds `<svg><a x="1"/><b k="1"/></svg>`
    When Olga merges draft into main
    Then session main holds `<svg><a x="1" y="2"/><b k="1"/></svg>`

  @SES-10
  Scenario: Duplicate ids
    Given Olga forks main as draft
    And Olga opens draft as olga2, client 2
    And olga1 inserts `<c id="logo"/>` into [0] at 0
    And olga2 inserts `<d id="logo"/>` into [1] at 0
    When Olga merges draft into main
    Then the request reports the duplicate ids `{"logo": ["1:0", "2:0"]}`
    And session main holds `<svg><a><c id="logo"/></a><b k="1"><d id="logo"/></b></svg>`
    When Olga merges main into draft
    Then the request reports the duplicate ids `{"logo": ["1:0", "2:0"]}`
    And session draft flags the ids `{"logo": [[0, 0], [1, 0]]}`
    And session main is now at "merged"
    And the ETag of draft is that of "merged"

  @SES-10
  Scenario: Duplicate ids that two writers make at once are flagged in their session
    Given Olga opens main as olga2, client 2
    And olga1 inserts `<c id="logo"/>` into [0] at 0
    When olga2 inserts `<d id="logo"/>` into [1] at 0
    Then the request is accepted
    And session main holds `<svg><a><c id="logo"/></a><b k="1"><d id="logo"/></b></svg>`
    And session main flags the ids `{"logo": [[0, 0], [1, 0]]}`

  @SES-12
  Scenario: Edits that lack what they build on have no redline
    Given Pat opens main as pat1, client 2
    And pat1 sets x to 1 on [0], and keeps it as "first"
    And pat1 sets y to 1 on [1]
    And the request is refused with no_write_access
    Then the redline of pat1 over main fails with missing_dependency
    When pat1 sends "first"
    And the request is refused with no_write_access
    And Olga merges pat1 into main
    Then the redline of pat1 over main is empty

  @SES-11
  Scenario: A preview shows a session over its target and changes neither
    Given Pat opens main as pat1, client 2
    And pat1 removes [0]
    And the request is refused with no_write_access
    And olga1 sets k to 2 on [1]
    Then the preview of pat1 over main holds `<svg><b k="2"/></svg>`
    And session main holds `<svg><a/><b k="2"/></svg>`
    And session pat1 holds `<svg><b k="1"/></svg>`

  @SES-12
  Scenario: A redline names the author of each change, deletions included
    Given Olga forks main as draft
    And Olga grants anyone write on draft
    And Pat opens draft as pat1, client 2
    And pat1 sets k to 2 on [1]
    And pat1 sets k to 3 on [1]
    And Quinn opens draft as quinn1, client 3
    And quinn1 inserts `<c x="1"><d>hi</d></c>` into [] at 2
    And Rita opens draft as rita1, client 4
    And rita1 removes [0]
    And pat1 catches up
    And pat1 types there at 2 in [1, 0, 0]
    And quinn1 clears k on [1]
    Then the redline of draft over main is:
      """
      Pat: attr_set b [1] k "1" -> "3"
      Quinn: inserted c [2]
      Rita: removed a [0]
      Pat: text_edited #text [1 0 0] "hi" -> "hithere"
      Quinn: attr_removed b [0] k "3" -> ""
      """
    When Olga merges draft into main
    Then the redline of draft over main is empty

  @linked @SES-12
  Scenario: A redline of a refused session shows a move as a move
    Given Pat opens main as pat1, client 2
    And pat1 moves [0] into [1] at 0
    And the request is refused with no_write_access
    Then the redline of pat1 over main is:
      """
      Pat: moved a [0 0]
      """
