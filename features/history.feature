Feature: Snapshots and history
  A snapshot names one version of a document. It can be read again later, or restored as a new edit.

  Rule: A snapshot has one encoding

    @SNAP-1
    Scenario: The snapshot of the specification's example
      Given the update:
        | 2:0 | in root xmesh | element a    |
        | 2:1 | in 2:0        | text         |
        | 2:2 | in 2:1        | string abcde |
      And the update:
        | 5:0 | after 2:6 | string xyz |
      And the update:
        | 5:0 |  | delete 3 |
        | 2:4 |  | delete 1 |
      Then every replica shows `<a>abde</a>`
      And every replica has the snapshot 02 02 07 05 03 02 02 01 04 01 05 01 00 03
      And every replica has the snapshot hash 572a3f12579a9f16

    @SNAP-1
    Scenario: The snapshot of an empty replica
      Given no document
      Then Ana has the snapshot 00 00
      And Ana has the snapshot hash 96a296d224f285c6

    @plain @SNAP-1
    Scenario: Deleted ranges are sorted, and merged where they touch
      Given the document `<a>abcdef</a>`
      When Ana deletes 1 unit at 5 in [0]
      And Ben deletes 1 unit at 1 in [0]
      And Cy deletes 1 unit at 2 in [0]
      Then in the end everyone has the snapshot 01 00 08 01 00 02 03 02 07 01
      And in the end everyone has the snapshot hash 262f7096b68256f0

    @plain @SNAP-1
    Scenario: Client IDs in a snapshot are LEB128 numbers in ascending order
      Given the document `<a/>`
      And Ana is client 4294967296
      And Ben is client 300
      When Ana sets x to `1` on the root
      And Ben sets y to `2` on the root
      Then in the end everyone has the snapshot 03 00 01 ac02 01 8080808010 01 00

    @SNAP-4
    Scenario Outline: A snapshot that <FAULT> is refused
      Given no document
      When the snapshot "bad" is decoded from <BYTES>
      Then that fails with malformed_snapshot

      Examples:
        | FAULT                   | BYTES          |
        | is cut short            | 02 02 07 05    |
        | has bytes after its end | 01 02 07 00 00 |

  Rule: A snapshot brings back its version

    Background:
      Given the document `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`
      And Ana takes the snapshot "start"

    @SNAP-2
    Scenario: Removing a shape changes the snapshot hash
      When Ana removes #r
      Then Ana has another snapshot hash than "start"

    @SNAP-2
    Scenario: Deleting text changes the snapshot hash but not the state vector
      When Ana deletes 1 unit at 0 in the text of #t
      Then Ana has another snapshot hash than "start"
      And in the plain profile Ana has the state vector {"0": 12}
      And in the linked profile Ana has the state vector {"0": 13}

    @SNAP-3
    Scenario: A fork holds what was deleted or overwritten after it
      When Ben sets x to `1` on #r
      And Ben deletes 2 units at 1 in the text of #t
      And Ben removes #a
      And everyone syncs
      And Ben forks at "start"
      Then the fork shows `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @SNAP-3
    Scenario: A fork shows the moves before it and not those after
      When Ana moves #r into #a at 0
      And Ana takes the snapshot "moved"
      And Ana moves #r into #t at 0
      And Ana forks at "moved"
      Then the fork shows `<svg><g id="a"><rect id="r" x="0"/></g><text id="t">abc</text></svg>`

    @SNAP-3
    Scenario: A fork may end in the middle of a run of typing
      When Ana types `1` at 3 in the text of #t
      And Ana takes the snapshot "typing"
      And Ana types `2` at 4 in the text of #t
      And Ben hears from Ana
      And Ben forks at "typing"
      Then the fork shows `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc1</text></svg>`

    @SNAP-3
    Scenario: A fork holds a value that a concurrent write has beaten since
      When Ana sets x to `ana` on #r
      And Ana takes the snapshot "mine"
      And Ben sets x to `ben` on #r
      And everyone syncs
      And Ben forks at "mine"
      Then the fork shows `<svg><g id="a"/><rect id="r" x="ana"/><text id="t">abc</text></svg>`

    @SNAP-4
    Scenario: A snapshot with edits that have not arrived is refused
      When Ana sets x to `1` on #r
      And Ana takes the snapshot "ahead"
      And Ben forks at "ahead"
      Then that fails with unknown_snapshot
      When Ben restores "ahead"
      Then that fails with unknown_snapshot

    @HIST-1
    Scenario: Restoring a snapshot takes back everyone's edits as a new edit
      When Ben sets x to `1` on #r
      And Ben moves #r into #a at 0
      And Cy deletes 1 unit at 1 in the text of #t
      And Cy inserts `<circle/>` into the root at 0
      And everyone syncs
      And Ana removes #t
      And Ana restores "start"
      Then Ana has another snapshot hash than "start"
      And in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @HIST-1
    Scenario: An edit concurrent with a restore is kept
      When Ana sets x to `1` on #r
      And everyone syncs
      And Ana restores "start"
      And Ben types `d` at 3 in the text of #t
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abcd</text></svg>`

    @HIST-1
    Scenario: Restoring the present version makes no update
      When Ana restores "start"
      Then that makes no update

    @linked @HIST-1
    Scenario: A restore brings back the same nodes
      When Ana removes #r
      And Ana moves #t into #a at 0
      And Ana restores "start"
      Then in the end everyone finds the nodes {"0:3": [1], "0:6": [2]}

  Rule: Collected content cannot be shown again

    @SNAP-4
    Scenario: A fork that needs content which a peer collected is refused
      Given no document
      And Ana receives the update:
        | 9:0 | in root xmesh | element a   |
        | 9:1 | in 9:0        | deleted 1   |
        | 9:2 |               | collected 2 |
        | 9:1 |               | delete 3    |
      And the snapshot "before" is decoded from 01 09 04 00
      When Ana forks at "before"
      Then that fails with content_collected
      When Ana takes the snapshot "after"
      And Ana forks at "after"
      Then the fork shows `<a/>`
