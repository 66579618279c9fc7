Feature: Placements
  A placement is an empty element that says where a node goes. Any Yjs peer can write one, well or badly.

  Background:
    # The nodes are svg 0:0, a 0:1, b 0:3, r 0:5 and the comment 0:7, whose text is 0:8. The flag is 0:10.
    Given the document `<svg><g id="a"/><g id="b"/><rect id="r"/><!--c--></svg>`

  @linked @TREE-1
  Scenario: A move writes one placement where the node is to appear
    When Ana moves #r into the root at 1
    Then that update is:
      | 1:0 | after 0:1 before 0:3 | element xtxp:at 0 5 1 |

  @linked @TREE-1
  Scenario: A remove appends a placement to the removed nodes, and deletes nothing
    When Ana removes #r
    Then that update is:
      | 1:0 | in root xtxp.removed | element xtxp:at 0 5 1 |
    When Ana removes #a
    Then that update is:
      | 1:1 | after 1:0 | element xtxp:at 0 1 2 |

  @linked @TREE-2
  Scenario: The placements of one transaction share a rank above every one seen
    Given Ana receives the update:
      | 9:0 | in 0:5 | element xtxp:at 77 0 41 |
    When Ana moves #r into #a at 0
    And in the same edit Ana removes #b
    Then that update is:
      | 1:0 | in 0:1               | element xtxp:at 0 5 42 |
      | 1:1 | in root xtxp.removed | element xtxp:at 0 3 42 |

  @TREE-3
  Scenario: Placements resolve with or without the flag
    When Ana receives the update:
      | 9:0 | in 0:1               | element xtxp:at 0 5 1 |
      | 9:1 | in root xtxp.removed | element xtxp:at 0 3 1 |
    Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><!--c--></svg>`

  @TREE-3
  Scenario: Of one client's placements with equal rank the later stands
    When Ana receives the update:
      | 9:0 | in 0:3 | element xtxp:at 0 5 1 |
      | 9:1 | in 0:1 | element xtxp:at 0 5 1 |
    Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><g id="b"/><!--c--></svg>`

  @TREE-3
  Scenario: Ranks compare as 53-bit numbers
    When Ana receives the update:
      | 9:0 | in 0:1 | element xtxp:at 0 5 9007199254740991 |
      | 9:1 | in 0:3 | element xtxp:at 0 5 94294967295      |
    Then in the end everyone sees `<svg><g id="a"><rect id="r"/></g><g id="b"/><!--c--></svg>`

  @linked @TREE-2
  Scenario: No move can follow the highest rank
    When Ana receives the update:
      | 9:0 | in 0:1 | element xtxp:at 0 5 9007199254740991 |
    And Ana moves #r into #b at 0
    Then that fails with limit_exceeded

  @TREE-4 @TREE-6
  Scenario: A placement inside its own node is skipped, and so is a remove that follows it
    When Ana receives the update:
      | 9:0 | in 0:1               | element xtxp:at 0 1 1 |
      | 9:1 | in root xtxp.removed | element xtxp:at 0 3 1 |
      | 9:2 | after 9:1            | element xtxp:at 0 5 2 |
    Then in the end everyone sees `<svg><g id="a"/><g id="b"/><!--c--></svg>`

  @TREE-7
  Scenario: A placement whose node is absent does not hold back a remove
    When Ana receives the update:
      | 9:0 | in 0:1               | element xtxp:at 77 0 1 |
      | 9:1 | in root xtxp.removed | element xtxp:at 0 3 1  |
    Then in the end everyone sees `<svg><g id="a"/><rect id="r"/><!--c--></svg>`

  @TREE-7
  Scenario Outline: A placement cannot place <NODE>
    When Ana receives the update:
      | 9:0 | in root xtxp.removed | element xtxp:at <ID> 1 |
      | 9:1 | in 0:3               | element xtxp:at <ID> 2 |
    Then in the end everyone sees `<svg><g id="a"/><g id="b"/><rect id="r"/><!--c--></svg>`

    Examples:
      | NODE                  | ID  |
      | the root              | 0 0 |
      | an attribute          | 0 6 |
      | the text of a comment | 0 8 |
      | another placement     | 9 0 |

  @TREE-8
  Scenario Outline: A placement <FAULT> is hidden and does nothing
    When Ana receives the update:
      | 9:0 | in 0:1 | element <TAG> |
    Then in the end everyone sees `<svg><g id="a"/><g id="b"/><rect id="r"/><!--c--></svg>`

    Examples:
      | FAULT                   | TAG                          |
      | of rank 0               | xtxp:at 0 5 0                |
      | with a rank of 54 bits  | xtxp:at 0 5 9007199254740992 |
      | with a clock of 33 bits | xtxp:at 0 4294967301 1       |
      | with a leading zero     | xtxp:at 0 05 1               |
      | with a sign             | xtxp:at 0 5 +1               |
      | with a number too few   | xtxp:at 0 5                  |
      | with a number too many  | xtxp:at 0 5 1 1              |
      | with a longer name      | xtxp:atlas 0 5 1             |

  @linked @TREE-8
  Scenario Outline: A placement <WHERE> counts for nothing, not even its rank
    When Ana receives the update:
      | 9:0 | in 0:1  | element xtxp:at       |
      | 9:1 | <PLACE> | element xtxp:at 0 5 7 |
    Then Ana sees `<svg><g id="a"/><g id="b"/><rect id="r"/><!--c--></svg>`
    When Ana moves #r into #b at 0
    Then that update is:
      | 1:0 | in 0:3 | element xtxp:at 0 5 1 |

    Examples:
      | WHERE                | PLACE       |
      | at top level         | after 0:0   |
      | in a comment         | after 0:8   |
      | in another placement | in 9:0      |
      | that is an attribute | in 0:1 as k |

  @linked @TREE-2 @TREE-10
  Scenario: A deleted placement places nothing, but its rank has been seen
    When Ana receives the update:
      | 9:0 | in 0:1 | element xtxp:at 0 5 7 |
    Then Ana sees `<svg><g id="a"><rect id="r"/></g><g id="b"/><!--c--></svg>`
    When Ana receives the update:
      | 9:0 |  | delete 1 |
    Then Ana sees `<svg><g id="a"/><g id="b"/><rect id="r"/><!--c--></svg>`
    When Ana moves #r into #b at 0
    Then that update is:
      | 1:0 | in 0:3 | element xtxp:at 0 5 8 |

  @linked @TREE-10
  Scenario: A moved node that a plain peer deletes is gone
    When Ana moves #r into #a at 0
    And Ben receives the update:
      | 0:5 |  | delete 2 |
    Then in the end everyone sees `<svg><g id="a"/><g id="b"/><!--c--></svg>`

  @linked @TREE-10
  Scenario: A node goes back when a plain peer deletes the group that it was moved into
    When Ana moves #r into #a at 0
    And Ben receives the update:
      | 0:1 |  | delete 2 |
    Then in the end everyone sees `<svg><g id="b"/><rect id="r"/><!--c--></svg>`

  @linked @TREE-11
  Scenario: A document of an unknown profile is relayed, but not read or edited
    When Ana receives the update:
      | 9:0  | after 0:10 as tree | value "linked/2" |
      | 0:10 |                    | delete 1         |
    And Ana sets x to `1` on [0]
    Then that fails with unknown_profile
    When Ben hears from Ana
    Then Ben has the state vector {"0": 11, "9": 1}
    And Ben fails to read with unknown_profile
