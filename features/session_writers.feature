Feature: No writer spoils another's later edits
  Olga owns main, Pat may write and Quinn may read. In the genesis, a is 0:1, b is 0:2 and its attribute k is 0:3.

  Background:
    Given Olga hosts `<svg><a/><b k="1"/></svg>`
    And Olga grants Pat write on main
    And Olga grants Quinn read on main
    And Olga opens main as olga1, client 1
    And Pat opens main as pat1, client 2
    And Quinn opens main as quinn1, client 3
    And session main is now at "start"

  @ADM-20
  Scenario Outline: An update is rejected if <fault>
    When pat1 sends:
      | 2:0 | <place> | element c |
    Then the request is rejected with inconsistent_update, blaming session pat1, blaming key Pat
    And there is no session pat1

    Examples:
      | fault                                 | place                |
      | its origins were never neighbours     | before 0:2           |
      | its right origin is before its origin | after 0:2 before 0:1 |
      | its origins are in two sequences      | after 0:1 before 0:3 |

  @ADM-20
  Scenario: An update is rejected if it claims a unit of a live parent as collected
    When pat1 sends:
      | 0:3 | | collected 1 |
    Then the request is rejected with inconsistent_update
    And the ETag of main is that of "start"

  @plain @ADM-20
  Scenario: Collected content is accepted along with the delete of its parent
    When pat1 sends:
      | 0:3 | | collected 1 |
      | 0:2 | | delete 1    |
    Then session main holds `<svg><a/></svg>`

  @ADM-20
  Scenario: An inconsistent update that had to wait is held, and never relayed
    Given quinn1 sends:
      | 3:0 | before 0:2 | element c |
    And the request is refused with no_write_access
    When Olga merges quinn1 into main
    Then the request is held with inconsistent_update
    And the ETag of main is that of "start"

  @ADM-20
  Scenario: A surrogate pair that comes again as U+FFFD is passed over
    Given pat1 sends:
      | 2:0 | in 0:1 | text      |
      | 2:1 | in 2:0 | string 😀 |
    When pat1 sends:
      | 2:1 | in 2:0 | string ��! |
    Then session main holds `<svg><a>😀!</a><b k="1"/></svg>`

  @ADM-7
  Scenario: A writer's own request does not let a premature delete lie in wait
    Given pat1 sends:
      | 1:0 | | delete 1 |
    And the request is held with missing_dependency
    And Pat merges pat1 into main
    And the request is held with missing_dependency
    When olga1 sets o to 1 on [0]
    Then session main holds `<svg><a o="1"/><b k="1"/></svg>`
    And session pat1 stands held with premature_delete
    When Pat merges pat1 into main
    Then session main holds `<svg><a/><b k="1"/></svg>`

  @ADM-7
  Scenario: Nor does a request in a fork that main trusts
    Given Quinn forks main as draft
    And Quinn grants Olga write on draft
    And Olga makes the trust of main in draft active
    And Olga opens draft as olga2, client 4
    And Quinn opens draft as quinn2, client 5
    And quinn2 sends:
      | 4:0 | | delete 1 |
    And the request is held with missing_dependency
    And Quinn merges quinn2 into draft
    And the request is held with missing_dependency
    When olga2 sets o to 1 on [0]
    Then session main holds `<svg><a o="1"/><b k="1"/></svg>`

  @ADM-7
  Scenario: A write that lies in wait to overwrite another's next is held
    Given pat1 sends:
      | 2:0 | after 1:0 | value "mine" |
    And the request is held with missing_dependency
    When olga1 sets o to 1 on [0]
    Then session main holds `<svg><a o="1"/><b k="1"/></svg>`
    And session pat1 stands held with premature_delete

  @ADM-7
  Scenario: An edit that overtakes what it builds on, and harms none of it, follows it in
    Given pat1 sends:
      | 2:0 | in 1:0 | element d |
    And the request is held with missing_dependency
    When olga1 inserts `<c/>` into [] at 2
    Then session main holds `<svg><a/><b k="1"/><c><d/></c></svg>`

  @ADM-21
  Scenario Outline: A node that was created <where> cannot be placed in the document
    When pat1 sends:
      | 2:0 | <place>   | element p             |
      | 2:1 | in 2:0    | element c             |
      | 2:2 | after 0:2 | element xtxp:at 2 1 1 |
    Then the request is held with forbidden_edit
    And the ETag of main is that of "start"

    Examples:
      | where             | place                |
      | in another root   | in root notes        |
      | in an attribute   | in 0:1 as v          |
      | among the removes | in root xtxp.removed |

  @ADM-21
  Scenario: A placement outside the document is held
    When pat1 sends:
      | 2:0 | in root notes | element p             |
      | 2:1 | in 2:0        | element xtxp:at 0 1 1 |
    Then the request is held with forbidden_edit

  @linked @ADM-8
  Scenario: An element that is hidden in a comment does not keep others from deleting it
    Given Olga hosts `<!--c--><svg/>` at b.example/d.svg
    And Olga opens b.example/d.svg@main as olga2, client 1
    And olga2 sends:
      | 1:0 | after 0:1 | element p |
      | 1:1 | in 1:0    | element q |
    When olga2 sends:
      | 1:0 | | delete 2 |
      | 0:0 | | delete 3 |
    Then session b.example/d.svg@main holds `<svg/>`

  @plain @ADM-21
  Scenario Outline: A plain document's profile cannot be set to <value>
    When pat1 sends:
      | 2:0 | in root xtxp as tree | value "<value>" |
    Then the request is held with forbidden_edit
    When olga1 removes [0]
    Then session main holds `<svg><b k="1"/></svg>`

    Examples:
      | value    |
      | linked/1 |
      | other    |

  @plain @ADM-9
  Scenario: A rank is checked in a plain document too
    When pat1 sends:
      | 2:0 | after 0:2 | element xtxp:at 0 1 100 |
    Then the request is held with rank_too_high

  @ADM-22
  Scenario: What others have built on in a fork cannot be sent to main as collected
    Given Pat forks main as draft
    And Pat grants Olga write on draft
    And Pat opens draft as pat2, client 4
    And pat2 inserts `<c/>` into [] at 2
    And Olga opens draft as olga2, client 5
    And olga2 inserts `<d/>` into [] at 3
    When pat1 sends:
      | 4:0 | | collected 1 |
    Then the request is rejected with inconsistent_update
    When pat1 sends:
      | 4:0 | after 0:2 | element other |
    Then the request is rejected with client_clash
    When Olga merges draft into main
    Then session main holds `<svg><a/><b k="1"/><c/><d/></svg>`

  @ADM-22
  Scenario: What main has as collected cannot be sent to a fork with content
    Given Olga forks main as draft
    And Olga grants Pat write on draft
    And Pat opens draft as pat2, client 4
    And pat1 sends:
      | 4:0 | | collected 1 |
    When pat2 inserts `<c/>` into [] at 2
    Then the request is rejected with inconsistent_update

  @ADM-22
  Scenario: One edit may go to two sessions
    Given Olga forks main as draft
    And Olga grants Pat write on draft
    And Pat opens draft as pat2, client 4
    And pat1 inserts `<c/>` into [] at 2, and keeps it as "c"
    When pat1 sends "c"
    And pat2 sends "c"
    Then session draft holds `<svg><a/><b k="1"/><c/></svg>`

  @ADM-22
  Scenario: A key that gives a clock two meanings spoils only a fork that is its alone
    Given Pat forks main as draft
    And Pat opens draft as pat2, client 4
    And pat2 sets p to 1 on [0]
    And pat1 sends:
      | 4:0 | in 0:1 as p | value "2" |
    When Pat merges draft into main
    Then the request is held with client_clash
    Given Olga forks main as old at "start"
    And Olga grants Pat write on old
    When Pat merges draft into old
    Then the request is held with client_clash
    And session main holds `<svg><a p="2"/><b k="1"/></svg>`

  @ADM-23
  Scenario: After a discard the author's later edits are admitted, and the discarded one never is
    Given quinn1 sets x to 1 on [0]
    And the request is refused with no_write_access
    And Olga discards quinn1
    And Olga grants Quinn write on main
    When quinn1 sets y to 2 on [0]
    Then the request is accepted
    When quinn1 sends its whole state
    Then session main holds `<svg><a y="2"/><b k="1"/></svg>`

  @ADM-23
  Scenario: A discarded insert does not come back on another connection
    Given quinn1 inserts `<c>text</c>` into [] at 2, and keeps it as "c"
    And quinn1 sends "c"
    And the request is refused with no_write_access
    And quinn1 inserts `<d/>` into [] at 3, and keeps it as "d"
    And Olga discards quinn1
    And Olga grants Quinn write on main
    And Quinn opens main as quinn2, client 4
    When quinn2 sends "c"
    And quinn2 sends "d"
    Then session main holds `<svg><a/><b k="1"/><d/></svg>`

  @ADM-23
  Scenario: A replica whose discarded edit deleted something is turned away, and a new one is not
    Given quinn1 sets k to 2 on [1]
    And the request is refused with no_write_access
    And Olga discards quinn1
    And Olga grants Quinn write on main
    When quinn1 sets y to 2 on [0]
    Then the request is rejected with discarded
    When quinn1 sends its whole state
    Then the request is rejected with discarded
    Given Quinn opens main as quinn2, client 4
    When quinn2 sets k to 3 on [1]
    Then session main holds `<svg><a/><b k="3"/></svg>`

  @ADM-23
  Scenario: A discarded delete does not come back on its connection
    Given quinn1 clears k on [1]
    And the request is refused with no_write_access
    And Olga discards quinn1
    And Olga grants Quinn write on main
    When quinn1 sends its whole state
    Then the request is rejected with discarded

  @ADM-23
  Scenario: An author may send again what it has discarded itself
    Given quinn1 sets k to 2 on [1]
    And the request is refused with no_write_access
    And Quinn discards quinn1
    And Olga grants Quinn write on main
    When quinn1 sends its whole state
    Then session main holds `<svg><a/><b k="2"/></svg>`

  @ADM-24
  Scenario: Anonymous writers cannot write under each other's IDs
    Given Olga grants anyone write on main
    And anyone opens main as guest1, client 7, with a write token
    And anyone opens main as guest2, client 8, with a write token
    And guest1 sets x to 1 on [0]
    When guest2 sends:
      | 7:1 | in 0:1 as y | value "1" |
    Then the request is rejected with foreign_client
    When guest1 sets x to 2 on [0]
    Then session main holds `<svg><a x="2"/><b k="1"/></svg>`
    Given anyone opens main as guest3, client 7, with a write token
    When guest3 sets x to 3 on [0]
    Then the request is accepted

  @linked @ADM-21
  Scenario: A linked document gets no second root element
    When pat1 sends:
      | 2:0 | before 0:0 | element x |
    Then the request is held with forbidden_edit
    And the ETag of main is that of "start"

  @ADM-22
  Scenario: A fork that another key has forked cannot be spoilt by its owner
    Given Pat forks main as idea
    And Pat grants Olga read on idea
    And Pat opens idea as pat2, client 4
    And pat2 sets p to 1 on [0]
    And Olga forks idea as mine
    When pat1 sends:
      | 4:0 | in 0:1 as p | value "2" |
    Then the request is rejected with client_clash
