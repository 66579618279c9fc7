Feature: Moves
  The linked profile moves the node itself. The plain profile copies it and deletes the original,
  so some of these scenarios are known gaps there: expected failures, with the result that it gives instead.

  Rule: A move does what it says

    Background:
      Given the document `<svg><g id="a"/><g id="b"/><rect id="r"/></svg>`

    @EDIT-1
    Scenario: The index of a move is counted before the node leaves
      When Ana moves #a into the root at 2
      Then in the end everyone sees `<svg><g id="b"/><g id="a"/><rect id="r"/></svg>`

    @EDIT-1
    Scenario: A move to either side of the node itself changes nothing
      When Ana moves #b into the root at 1
      And Ana moves #b into the root at 2
      Then in the end everyone sees `<svg><g id="a"/><g id="b"/><rect id="r"/></svg>`

    @EDIT-1
    Scenario: Indexes count only visible children after many moves
      When Ana moves #r into the root at 0
      And Ana moves #b into the root at 0
      And Ana moves #r into the root at 3
      And Ana inserts `<x/>` into the root at 1
      And Ana inserts `<y/>` into the root at 3
      Then in the end everyone sees `<svg><g id="b"/><x/><g id="a"/><y/><rect id="r"/></svg>`

    @EDIT-1
    Scenario: Text and comments move too
      When Ana inserts `words<!--note-->` into #a at 0
      And Ana moves [0, 1] into #b at 0
      And Ana moves [0, 0] into #b at 1
      Then in the end everyone sees `<svg><g id="a"/><g id="b"><!--note-->words</g><rect id="r"/></svg>`

    @EDIT-1
    Scenario: A child and its parent change places
      When Ana moves #b into #a at 0
      And Ana moves #b into the root at 0
      And in the same edit Ana moves #a into #b at 0
      Then in the end everyone sees `<svg><g id="b"><g id="a"/></g><rect id="r"/></svg>`

    @linked @TREE-9
    Scenario: A moved node keeps its ID and its handle
      Given Ben keeps a handle "shape" to #r
      When Ana moves #r into #a at 0
      And everyone syncs
      And Ben sets x to `1` through the handle "shape"
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="1"/></g><g id="b"/></svg>`
      And in the end everyone finds the nodes {"0:5": [0, 0]}

    @plain @EDIT-7
    Scenario: A plain move makes a new node
      Given Ben keeps a handle "shape" to #r
      When Ana moves #r into #a at 0
      And everyone syncs
      And Ben sets x to `1` through the handle "shape"
      Then that fails with node_gone
      And in the end everyone finds the nodes {"0:5": null, "1:0": [0, 0]}

    @plain @EDIT-7
    Scenario: A plain move writes a copy with its attributes in canonical order
      Given Ben sets fill to `red` on #r
      And everyone syncs
      When Ana moves #r into #a at 0
      Then that update is:
        | 1:0 | in 0:1         | element rect |
        | 1:1 | in 1:0 as fill | value "red"  |
        | 1:2 | in 1:0 as id   | value "r"    |
        | 2:0 |                | delete 1     |
        | 0:5 |                | delete 2     |

    @linked @TREE-1
    Scenario: A linked move costs the same whatever it moves
      Given Ana inserts `<path d="M0 0h10v10h-10z"/><path d="M1 1h8v8h-8z"/><text>A label of some length</text>` into #a at 0
      When Ana moves #a into #b at 0
      Then that update has at most 30 bytes

  Rule: An edit during a move is kept

    Background:
      Given the document `<svg><g id="a"/><g id="b"><text id="t">hi</text></g></svg>`
      When Ana moves #b into #a at 0

    @TREE-9
    Scenario: An attribute is set during a move
      When Ben sets fill to `red` on #b
      Then in the end everyone sees `<svg><g id="a"><g id="b"><text id="t">hi</text></g></g></svg>`
      And that is a known gap of the plain profile: the attribute is lost
      But the linked profile gives `<svg><g id="a"><g fill="red" id="b"><text id="t">hi</text></g></g></svg>`

    @TREE-9
    Scenario: Text is typed during a move
      When Ben types `!` at 2 in the text of #t
      Then in the end everyone sees `<svg><g id="a"><g id="b"><text id="t">hi</text></g></g></svg>`
      And that is a known gap of the plain profile: the typing is lost
      But the linked profile gives `<svg><g id="a"><g id="b"><text id="t">hi!</text></g></g></svg>`

    @TREE-9
    Scenario: A child is inserted during a move
      When Ben inserts `<rect/>` into #b at 0
      Then in the end everyone sees `<svg><g id="a"><g id="b"><text id="t">hi</text></g></g></svg>`
      And that is a known gap of the plain profile: the child is lost
      But the linked profile gives `<svg><g id="a"><g id="b"><rect/><text id="t">hi</text></g></g></svg>`

    @TREE-9
    Scenario: A child is removed during a move
      When Ben removes #t
      Then in the end everyone sees `<svg><g id="a"><g id="b"><text id="t">hi</text></g></g></svg>`
      And that is a known gap of the plain profile: the child comes back
      But the linked profile gives `<svg><g id="a"><g id="b"/></g></svg>`

    @TREE-9
    Scenario: A child is moved out during a move
      When Ben moves #t into the root at 0
      Then in the end everyone sees `<svg><text id="t">hi</text><g id="a"><g id="b"><text id="t">hi</text></g></g></svg>`
      And that is a known gap of the plain profile: two copies
      But the linked profile gives `<svg><text id="t">hi</text><g id="a"><g id="b"/></g></svg>`

  Rule: A node moved twice is in one place

    Background:
      Given the document `<svg><g id="a"/><g id="b"/><rect id="r"/><rect id="s"/></svg>`

    @TREE-3
    Scenario: Of two concurrent moves the lower client's stands
      When Ana moves #r into #b at 0
      And Ben moves #r into #a at 0
      Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><g id="b"><rect id="r"/></g><rect id="s"/></svg>`
      And in the end everyone finds the duplicate ids {"r": [[0, 0], [1, 0]]}
      And that is a known gap of the plain profile: two copies
      But the linked profile gives `<svg><g id="a"/><g id="b"><rect id="r"/></g><rect id="s"/></svg>`

    @TREE-3
    Scenario: Two peers make the same move
      When Ana moves #r into #a at 0
      And Ben moves #r into #a at 0
      Then in the end everyone sees `<svg><g id="a"><rect id="r"/><rect id="r"/></g><g id="b"/><rect id="s"/></svg>`
      And that is a known gap of the plain profile: two copies
      But the linked profile gives `<svg><g id="a"><rect id="r"/></g><g id="b"/><rect id="s"/></svg>`

    @TREE-3
    Scenario: A higher rank beats a lower client
      When Ana moves #r into #a at 0
      And Ben moves #r into the root at 0
      And Ben moves #r into #b at 0
      Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><g id="b"><rect id="r"/></g><rect id="s"/></svg>`
      And that is a known gap of the plain profile: two copies
      But the linked profile gives `<svg><g id="a"/><g id="b"><rect id="r"/></g><rect id="s"/></svg>`

    @TREE-3
    Scenario: A move made after seeing another wins
      When Ana moves #r into #a at 0
      And everyone syncs
      And Ben moves #r into #b at 0
      Then in the end everyone sees `<svg><g id="a"/><g id="b"><rect id="r"/></g><rect id="s"/></svg>`

    @UPD-2
    Scenario: Two nodes moved to one spot go by ascending client ID
      When Ana moves #s into #a at 0
      And Ben moves #r into #a at 0
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/><rect id="r"/></g><g id="b"/></svg>`

    @UPD-2
    Scenario: Moves and inserts at one spot go by ascending client ID
      When Ana inserts `<x/>` into the root at 1
      And Ben moves #s into the root at 1
      And Cy inserts `<y/>` into the root at 1
      Then in the end everyone sees `<svg><g id="a"/><x/><rect id="s"/><y/><g id="b"/><rect id="r"/></svg>`

    Scenario: An insert beside a node that moves away stays where it was made
      When Ana moves #r into #a at 0
      And Ben inserts `<x/>` into the root at 3
      Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><g id="b"/><x/><rect id="s"/></svg>`

  Rule: Concurrent moves never make a cycle

    @TREE-4
    Scenario: Two groups are moved into each other
      Given the document `<svg><g id="a"/><g id="b"/></svg>`
      When Ana moves #a into #b at 0
      And Ben moves #b into #a at 0
      Then in the end everyone sees `<svg/>`
      And that is a known gap of the plain profile: both groups are lost
      But the linked profile gives `<svg><g id="a"><g id="b"/></g></svg>`

    @TREE-4
    Scenario: Three groups are moved in a ring
      Given the document `<svg><g id="a"/><g id="b"/><g id="c"/></svg>`
      When Ana moves #a into #b at 0
      And Ben moves #b into #c at 0
      And Cy moves #c into #a at 0
      Then in the end everyone sees `<svg/>`
      And that is a known gap of the plain profile: all three groups are lost
      But the linked profile gives `<svg><g id="a"><g id="c"><g id="b"/></g></g></svg>`

    @TREE-4
    Scenario: Four groups are moved in a ring
      Given the document `<svg><g id="a"/><g id="b"/><g id="c"/><g id="d"/></svg>`
      When Ana moves #a into #b at 0
      And Ben moves #b into #c at 0
      And Cy moves #c into #d at 0
      And Dee moves #d into #a at 0
      Then in the end everyone sees `<svg/>`
      And that is a known gap of the plain profile: all four groups are lost
      But the linked profile gives `<svg><g id="a"><g id="d"><g id="c"><g id="b"/></g></g></g></svg>`

    @TREE-4
    Scenario: Two groups are moved into each other's children
      Given the document `<svg><g id="a"><g id="a1"/></g><g id="b"><g id="b1"/></g></svg>`
      When Ana moves #a into #b1 at 0
      And Ben moves #b into #a1 at 0
      Then in the end everyone sees `<svg/>`
      And that is a known gap of the plain profile: both groups are lost
      But the linked profile gives `<svg><g id="a"><g id="a1"><g id="b"><g id="b1"/></g></g></g></svg>`

    @linked @TREE-3 @TREE-4
    Scenario: A late placement reverses a move, and a later one lets it stand again
      Given the document `<svg><g id="a"/><g id="b"/><g id="c"/></svg>`
      When Ana moves #a into #b at 0
      And Cy moves #b into #a at 0
      And Ben moves #b into #c at 0
      Then Ana sees `<svg><g id="b"><g id="a"/></g><g id="c"/></svg>`
      When Ana hears from Cy
      Then Ana sees `<svg><g id="a"><g id="b"/></g><g id="c"/></svg>`
      When Ana hears from Ben
      Then Ana sees `<svg><g id="c"><g id="b"><g id="a"/></g></g></svg>`

    @linked @TREE-4
    Scenario: A skipped move stays skipped when the cycle is opened later
      Given the document `<svg><g id="a"/><g id="b"/></svg>`
      When Ana moves #a into #b at 0
      And Ben moves #b into #a at 0
      And everyone syncs
      And Ana moves #b into the root at 0
      Then in the end everyone sees `<svg><g id="b"/><g id="a"/></svg>`

  Rule: When a move meets a removal, content stays if in doubt

    Background:
      Given the document `<svg><g id="a"><rect id="r"/><rect id="s"/></g><g id="b"/></svg>`

    Scenario Outline: A shape moved out of a group survives the group's removal by a <WHICH> client
      When <MOVER> moves #r into #b at 0
      And <REMOVER> removes #a
      Then in the end everyone sees `<svg><g id="b"><rect id="r"/></g></svg>`

      Examples:
        | WHICH  | MOVER | REMOVER |
        | higher | Ana   | Ben     |
        | lower  | Ben   | Ana     |

    @TREE-5
    Scenario: A move into a group that a higher client removed is skipped
      When Ana moves #r into #b at 0
      And Ben removes #b
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/></g></svg>`
      And that is a known gap of the plain profile: the shape is lost
      But the linked profile gives `<svg><g id="a"><rect id="r"/><rect id="s"/></g></svg>`

    Scenario: A shape moved into a group that a lower client removes goes with it
      When Ben moves #r into #b at 0
      And Ana removes #b
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/></g></svg>`

    @TREE-3
    Scenario: A lower client's move cancels a removal
      When Ana moves #r into #b at 0
      And Ben removes #r
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/></g><g id="b"><rect id="r"/></g></svg>`

    @TREE-3
    Scenario: A lower client's removal beats a move
      When Ben moves #r into #b at 0
      And Ana removes #r
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/></g><g id="b"><rect id="r"/></g></svg>`
      And that is a known gap of the plain profile: the copy escapes the removal
      But the linked profile gives `<svg><g id="a"><rect id="s"/></g><g id="b"/></svg>`

    @TREE-5
    Scenario Outline: Ungrouping loses no shape to a reorder by a <WHICH> client
      When <UNGROUPER> moves #r into the root at 1
      And in the same edit <UNGROUPER> moves #s into the root at 2
      And in the same edit <UNGROUPER> removes #a
      And <REORDERER> moves #s into #a at 0
      Then in the end everyone sees `<svg><rect id="r"/><rect id="s"/><g id="b"/></svg>`

      Examples:
        | WHICH  | UNGROUPER | REORDERER |
        | higher | Ana       | Ben       |
        | lower  | Ben       | Ana       |

    @TREE-6
    Scenario: A group is not removed when the move that was to empty it is skipped
      When Ana moves #r into #b at 0
      And in the same edit Ana moves #s into #b at 1
      And in the same edit Ana removes #a
      And Ben removes #b
      Then in the end everyone sees `<svg/>`
      And that is a known gap of the plain profile: the shapes are lost
      But the linked profile gives `<svg><g id="a"><rect id="r"/><rect id="s"/></g></svg>`

    @linked @TREE-6
    Scenario: A removal that comes before the skipped move of its transaction stands
      When Ana removes #s
      And in the same edit Ana moves #r into #b at 0
      And Ben removes #b
      Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g></svg>`

    @linked @TREE-5
    Scenario: A reorder inside a removed group shows when the group comes back
      When Ana moves #s into #a at 0
      And Ben removes #a
      And everyone syncs
      And Ben undoes
      Then in the end everyone sees `<svg><g id="a"><rect id="s"/><rect id="r"/></g><g id="b"/></svg>`

    @TREE-9
    Scenario: A shape outlives the group that it was created in
      When Ana moves #r into #b at 0
      And Ana removes #a
      And everyone syncs
      And Ben sets x to `1` on #r
      Then in the end everyone sees `<svg><g id="b"><rect id="r" x="1"/></g></svg>`

  Rule: A move may arrive before its node

    @TREE-7
    Scenario: A placement arrives before its node
      Given the document `<svg><g id="a"/></svg>`
      When Ana inserts `<rect id="r"/>` into the root at 1
      And that update is called "insert"
      And Ben hears from Ana
      And Ben moves #r into #a at 0
      And that update is called "move"
      And Cy receives only "move"
      Then in the linked profile Cy sees `<svg><g id="a"/></svg>`
      And in the linked profile Cy has nothing pending
      And in the plain profile Cy has something pending
      When Cy receives only "insert"
      Then Cy sees `<svg><g id="a"><rect id="r"/></g></svg>`
