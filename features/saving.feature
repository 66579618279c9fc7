Feature: Saving and collection
  The saved form holds a whole state. A collection drops what was deleted, overwritten or removed.

  Rule: The saved form holds all that a state does

    @SAVE-1
    Scenario: A saved form that was put together from the specification
      Given no document
      When Ben opens the saved form 89585458501a010685014a04020206040408000303020400060000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000003928b52ffd20308101000201010100000006c78784b80a68020101010000000305786d6573680178000000030001686903016106770131770133015b4701010101010001000000030000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001228b52ffd200949000001080100010a77013200b0d0685b
      Then Ben sees `<a x="3">hi</a>`
      And Ben has the snapshot 01 01 07 01 01 01 04 02
      And Ben still holds `2`

    @SAVE-1 @HIST-1
    Scenario: An overwritten value is restored after saving
      Given the document `<a x="1"/>`
      When Ana sets x to `2` on the root
      And Ana takes the snapshot "second"
      And Ana sets x to `3` on the root
      And Ana sets x to `4` on the root
      And Ana writes the saved form and opens it
      And Ana restores "second"
      Then in the end everyone sees `<a x="2"/>`

    @SAVE-1 @UPD-3
    Scenario: A late write that follows an overwritten value takes its place by client
      Given the document `<a x="1"/>`
      When Ben sets x to `2` on the root
      And Ana hears from Ben
      And Cy hears from Ben
      And Ben sets x to `3` on the root
      And Ben sets x to `4` on the root
      And Ben writes the saved form and opens it
      And Ana sets x to `low` on the root
      And Ben hears from Ana
      Then Ben sees `<a x="4"/>`
      When Ben writes the saved form and opens it
      And Cy sets x to `high` on the root
      And Ben hears from Cy
      Then in the end everyone sees `<a x="high"/>`

    @SAVE-1 @UPD-6
    Scenario: What is pending is saved
      Given the document `<a/>`
      When Ana inserts `<b/>` into the root at 0
      And that update is called "first"
      And Ana inserts `<c/>` into the root at 1
      And that update is called "second"
      And Ben receives only "second"
      And Ben writes the saved form and opens it
      And Ben receives only "first"
      Then Ben sees `<a><b/><c/></a>`

    @SAVE-2
    Scenario Outline: A saved form that <FAULT> is refused
      Given no document
      When Ben opens the saved form <BYTES>
      Then that fails with <CODE>

      Examples:
        | FAULT | CODE | BYTES |
        | is cut short | malformed_update | 89585458501a010685014a040202060404080003 |
        | has a wrong checksum | malformed_update | 89585458501a0180808080040000000078090400 |
        | is of version 2 | malformed_update | 89585458501a02f9a8714a |
        | claims a billion items | limit_exceeded | 89585458501a0180808080040000000078090471 |

  Rule: A collection drops what no longer shows

    @COLL-1
    Scenario: Deleted text, an overwritten value and a removed node go
      Given the document `<a key="old secret">typed secret<b c="inner secret">held secret</b><d/></a>`
      When Ana sets key to `new` on the root
      And Ana deletes 7 units at 5 in [0]
      And Ana removes [1]
      Then Ana still holds `secret`
      When Ana collects
      Then Ana no longer holds `secret`
      And in the end everyone sees `<a key="new">typed<d/></a>`

    @linked @COLL-1
    Scenario: The namespaces of a removed element go
      Given the document `<a><b xmlns:s="urn:secret"/></a>`
      When Ana removes [0]
      And Ana collects
      Then Ana no longer holds `secret`

    @linked @COLL-2
    Scenario: The group in which a living node was created stays as a shell
      Given the document `<svg><group id="secret"><a/><gone/></group></svg>`
      When Ana moves [0, 0] into the root at 0
      And Ana removes [1]
      And Ana collects
      Then Ana still holds `group`
      And Ana no longer holds `secret`
      And Ana no longer holds `gone`
      And in the end everyone sees `<svg><a/></svg>`

    @linked @COLL-2
    Scenario: A skipped move stays skipped
      Given the document `<svg><g id="g"/><a id="a"/><b id="b"/></svg>`
      When Ben removes #g
      And Ana moves #a into #g at 0
      And in the same edit Ana removes #b
      And everyone syncs
      Then everyone sees `<svg><a id="a"/><b id="b"/></svg>`
      When Ben collects
      Then in the end everyone sees `<svg><a id="a"/><b id="b"/></svg>`

  Rule: Kept versions stay

    @COLL-3
    Scenario: A kept version is restored, and what came and went after it is dropped
      Given the document `<a x="1"><b>text</b></a>`
      When Ana takes the snapshot "draft"
      And Ana sets x to `secret` on the root
      And Ana sets x to `3` on the root
      And Ana removes [0]
      And Ana collects all but "draft"
      Then Ana no longer holds `secret`
      When Ana restores "draft"
      Then in the end everyone sees `<a x="1"><b>text</b></a>`

    @COLL-3
    Scenario: A removed node that a kept version shows loses what was written into it later
      Given the document `<a><b x="1">text</b></a>`
      When Ana takes the snapshot "draft"
      And Ana sets x to `secret` on [0]
      And Ana types `secret` at 2 in [0, 0]
      And Ana removes [0]
      And Ana collects all but "draft"
      Then Ana no longer holds `secret`
      When Ana restores "draft"
      Then in the end everyone sees `<a><b x="1">text</b></a>`

    @COLL-4
    Scenario: A replica that waits for an update does not collect
      Given the document `<svg><g id="g"><a id="a"/></g></svg>`
      When Ana sets x to `1` on the root
      And Ana moves #a into the root at 1
      And that update is called "rescue"
      And Ben removes #g
      And Ben receives only "rescue"
      And Ben collects
      Then that fails with updates_missing

    @linked @COLL-3
    Scenario: What a kept version has in a removed node is not kept
      Given the document `<svg><a k="secret"/></svg>`
      When Ana removes [0]
      And Ana takes the snapshot "empty"
      And Ana undoes
      And Ana sets k to `new` on [0]
      And Ana collects all but "empty"
      Then Ana no longer holds `secret`
      And Ana sees `<svg><a k="new"/></svg>`
      When Ana restores "empty"
      Then in the end everyone sees `<svg/>`

    @linked @COLL-4
    Scenario: A removal that was collected elsewhere is not undone
      Given the document `<a><b/></a>`
      When Ana removes [0]
      And Ben hears from Ana
      And Ben collects
      And Ana hears from Ben
      And Ana undoes
      Then in the end everyone sees `<a/>`

    @COLL-3
    Scenario: A version that was not kept cannot be read
      Given the document `<a x="1"/>`
      When Ana takes the snapshot "draft"
      And Ana sets x to `2` on the root
      And Ana collects
      And Ana forks at "draft"
      Then that fails with content_collected

  Rule: Replicas that were away still merge

    @COLL-4
    Scenario: Typing beside collected text keeps its place
      Given the document `<a>one two three</a>`
      When Ana deletes 4 units at 4 in [0]
      And Ana collects
      And Ben types `2` at 6 in [0]
      And Ben collects
      Then in the end everyone sees `<a>one 2three</a>`

    @linked @COLL-4
    Scenario: An edit of a node that left a collected group is kept
      Given the document `<svg><g id="g"><a id="a"/></g></svg>`
      When Ana moves #a into the root at 0
      And Ana removes #g
      And Ana collects
      And Ben sets x to `1` on #a
      Then in the end everyone sees `<svg><a id="a" x="1"/></svg>`

    @linked @COLL-4
    Scenario: A living node that was moved into a collected group stays where it was
      Given the document `<svg><g id="g"/><a id="a"/></svg>`
      When Ana removes #g
      And Ana collects
      And Ben moves #a into #g at 0
      Then in the end everyone sees `<svg><a id="a"/></svg>`

    @linked @COLL-4
    Scenario: A node does not come back out of a collected group
      Given the document `<svg><g id="g"><a id="a"/></g></svg>`
      When Ana removes #g
      And Ana collects
      And Ben moves #a into the root at 0
      Then in the end everyone sees `<svg/>`
