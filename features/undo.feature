Feature: Undo and redo
  A peer takes back its own steps as new edits, and leaves other people's work alone.

  Background:
    Given the document `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-1
  Scenario Outline: <STEP> is undone and redone
    When Ana <EDIT>
    And Ana undoes
    And everyone syncs
    Then everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
    When Ana redoes
    Then in the end everyone sees `<RESULT>`

    Examples:
      | STEP                  | EDIT                                  | RESULT                                                                  |
      | Changing an attribute | sets x to `1` on #r                   | <svg><g id="a"/><rect id="r" x="1"/><text id="t">abc</text></svg>       |
      | Adding an attribute   | sets y to `1` on #r                   | <svg><g id="a"/><rect id="r" x="0" y="1"/><text id="t">abc</text></svg> |
      | Removing an attribute | clears x on #r                        | <svg><g id="a"/><rect id="r"/><text id="t">abc</text></svg>             |
      | Typing                | types `XY` at 1 in the text of #t     | <svg><g id="a"/><rect id="r" x="0"/><text id="t">aXYbc</text></svg>     |
      | Deleting text         | deletes 1 unit at 1 in the text of #t | <svg><g id="a"/><rect id="r" x="0"/><text id="t">ac</text></svg>        |
      | An insert             | inserts `<b k="1">x</b>` into #a at 0 | <svg><g id="a"><b k="1">x</b></g><rect id="r" x="0"/><text id="t">abc</text></svg> |
      | A removal             | removes #r                            | <svg><g id="a"/><text id="t">abc</text></svg>                           |
      | A move                | moves #t into #a at 0                 | <svg><g id="a"><text id="t">abc</text></g><rect id="r" x="0"/></svg>    |
      | A reorder             | moves #r into the root at 0           | <svg><rect id="r" x="0"/><g id="a"/><text id="t">abc</text></svg>       |

  @UNDO-1
  Scenario: With nothing of one's own to undo nothing happens
    When Ben sets x to `1` on #r
    And everyone syncs
    And Ana undoes
    Then that makes no update

  @UNDO-1
  Scenario: A new edit ends redo
    When Ana sets x to `1` on #r
    And Ana undoes
    And Ana sets y to `2` on #r
    And Ana redoes
    Then that makes no update
    And in the end everyone sees `<svg><g id="a"/><rect id="r" x="0" y="2"/><text id="t">abc</text></svg>`

  @UNDO-1
  Scenario: Steps are undone from the latest back
    When Ana sets x to `1` on #r
    And Ana sets x to `2` on #r
    And Ana moves #r into #a at 0
    And Ana undoes
    And Ana undoes
    Then Ana sees `<svg><g id="a"/><rect id="r" x="1"/><text id="t">abc</text></svg>`
    When Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-1
  Scenario: An attribute is changed and its element removed in one step
    When Ana sets x to `1` on #r
    And in the same edit Ana removes #r
    And Ana undoes
    Then Ana sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
    When Ana redoes
    Then Ana sees `<svg><g id="a"/><text id="t">abc</text></svg>`
    When Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-1
  Scenario: Typing is undone after its element was removed and brought back
    When Ana types `X` at 1 in the text of #t
    And Ana removes #t
    And Ana undoes
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-4
  Scenario: A drag is one step
    When Ana sets x to `1` on #r
    And in the same undo step Ana sets x to `2` on #r
    And in the same undo step Ana moves #r into #a at 0
    And Ana undoes
    Then Ana sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
    When Ana redoes
    Then in the end everyone sees `<svg><g id="a"><rect id="r" x="2"/></g><text id="t">abc</text></svg>`

  @UNDO-1
  Scenario: Grouping shapes is undone in one step
    When Ana inserts `<g id="n"/>` into the root at 1
    And in the same edit Ana moves #r into #n at 0
    And in the same edit Ana moves #t into #n at 1
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: Undo leaves what someone else typed inside one's own words
    When Ana types `XY` at 3 in the text of #t
    And everyone syncs
    And Ben types `-` at 4 in the text of #t
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc-</text></svg>`

  @UNDO-2
  Scenario: Undo leaves an attribute that someone else has overwritten
    When Ana sets x to `ana` on #r
    And in the same edit Ana sets y to `ana` on #r
    And everyone syncs
    And Ben sets x to `ben` on #r
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="ben"/><text id="t">abc</text></svg>`

  @linked @UNDO-2
  Scenario: Undo leaves a node that someone else has placed since
    When Ana moves #r into #a at 0
    And everyone syncs
    And Ben moves #r into the root at 0
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><rect id="r" x="0"/><g id="a"/><text id="t">abc</text></svg>`

  @linked @UNDO-2
  Scenario: Undo leaves a node whose old parent is now inside it
    Given Ben moves #r into #a at 0
    And everyone syncs
    When Ana moves #r into the root at 0
    And everyone syncs
    And Ben moves #a into #r at 0
    And everyone syncs
    And Ana undoes
    Then that makes no update

  @UNDO-2
  Scenario: A step of which nothing still stands is passed over
    When Ana types `X` at 0 in the text of #t
    And Ana sets x to `ana` on #r
    And everyone syncs
    And Ben sets x to `ben` on #r
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="ben"/><text id="t">abc</text></svg>`

  @UNDO-3
  Scenario: Undoing a removal brings back the edits made meanwhile
    When Ana removes #r
    And Ben sets fill to `red` on #r
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
    And that is a known gap of the plain profile: a copy comes back, without the edit
    But the linked profile gives `<svg><g id="a"/><rect fill="red" id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-3
  Scenario: Two peers undo their removals of one element
    When Ana removes #r
    And Ben removes #r
    And Ana undoes
    And Ben undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
    And that is a known gap of the plain profile: two copies
    But the linked profile gives `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-3
  Scenario: The same node comes back only in the linked profile
    When Ana removes #r
    Then Ana finds the nodes {"0:3": null}
    When Ana undoes
    Then in the linked profile Ana finds the nodes {"0:3": [1]}
    And in the plain profile Ana finds the nodes {"0:3": null}

  @linked @UNDO-1
  Scenario: Undoing an insert writes a placement that removes it
    When Ana inserts `<b/>` into #a at 0
    And Ana undoes
    Then that update is:
      | 1:1 | in root xtxp.removed | element xtxp:at 1 0 1 |

  @UNDO-2
  Scenario: Undoing an insert spares a child that someone else moved out
    When Ana inserts `<g><circle id="c"/></g>` into #a at 0
    And everyone syncs
    And Ben moves #c into the root at 0
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><circle id="c"/><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: Undoing a drag goes back to what someone else wrote in the middle of it
    When Ana begins an undo step
    And Ana sets x to `1` on #r
    And everyone syncs
    And Ben sets x to `ben` on #r
    And everyone syncs
    And Ana sets x to `2` on #r
    And Ana ends an undo step
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="ben"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: An attribute that someone else has set and removed since stays removed
    When Ana clears x on #r
    And everyone syncs
    And Ben sets x to `ben` on #r
    And Ben clears x on #r
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: Undoing a move keeps what someone else did to the node afterwards
    When Ana moves #r into #a at 0
    And everyone syncs
    And Ben sets fill to `red` on #r
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect fill="red" id="r" x="0"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: Undoing a move does not bring back a node that someone else removed
    When Ana moves #r into #a at 0
    And everyone syncs
    And Ben removes #r
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><text id="t">abc</text></svg>`

  @UNDO-2
  Scenario: A new group stays once someone else has put a shape into it
    When Ana inserts `<g id="n"/>` into #a at 0
    And everyone syncs
    And Ben moves #r into #n at 0
    And everyone syncs
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"><g id="n"><rect id="r" x="0"/></g></g><text id="t">abc</text></svg>`

  @UNDO-1 @UNDO-4
  Scenario: A shape that was moved into a new group and removed with it comes back alone
    When Ana inserts `<g id="n"/>` into #a at 0
    And in the same undo step Ana moves #r into #n at 0
    And in the same undo step Ana removes #n
    And Ana undoes
    Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
