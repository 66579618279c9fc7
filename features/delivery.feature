Feature: Delivery
  Updates may come early, late or damaged. What cannot be used yet waits; what is wrong is refused whole.

  Background:
    # The nodes are a 0:0 and its text 0:1, whose characters are 0:2 and 0:3.
    Given the document `<a>xy</a>`

  Rule: What comes early waits

    @UPD-5 @SNAP-2
    Scenario: An edit waits for the one that it builds on
      When Ana inserts `<b id="b"/>` into the root at 1
      And that update is called "parent"
      And Ben hears from Ana
      And Ben inserts `<c/>` into #b at 0
      And that update is called "child"
      And Cy takes the snapshot "before"
      And Cy receives only "child"
      Then Cy has something pending
      And Cy has the same snapshot hash as "before"
      When Cy receives only "parent"
      Then Cy sees `<a>xy<b id="b"><c/></b></a>`
      And Cy has nothing pending

    @plain @UPD-5
    Scenario: An edit after a gap in its client's clock waits though it needs nothing from it
      When Ana sets b to `1` on the root
      And Ana sets c to `2` on the root
      And that update is called "second"
      And Ben receives only "second"
      Then Ben sees `<a>xy</a>`
      And Ben has the state vector {"0": 4}

    @UPD-5
    Scenario: A deletion waits for what it deletes
      When Ana types `z` at 2 in [0]
      And that update is called "typing"
      And Ana deletes 2 units at 1 in [0]
      And that update is called "deletion"
      And Ben receives only "deletion"
      Then Ben sees `<a>x</a>`
      And Ben has something pending
      When Ben receives only "typing"
      Then Ben sees `<a>x</a>`
      And Ben has nothing pending

    @UPD-6
    Scenario: What waits survives saving, and is passed on in a diff
      When Ana types `12` at 2 in [0]
      And that update is called "first"
      And Ana types `3` at 4 in [0]
      And in the same edit Ana deletes 1 unit at 2 in [0]
      And that update is called "second"
      And Ben receives only "second"
      And Ben saves and loads the document
      And Cy hears from Ben
      And Cy receives only "first"
      Then Cy sees `<a>xy23</a>`

    @UPD-5
    Scenario: A skipped range is filled by a later update
      When Ana receives the update:
        | 9:0 | after 0:3 | string 1 |
        | 9:1 |           | skip 1   |
        | 9:2 | after 9:1 | string 3 |
      Then Ana sees `<a>xy1</a>`
      When Ana receives the update:
        | 9:1 | after 9:0 | string 2 |
      Then in the end everyone sees `<a>xy123</a>`

    @UPD-7
    Scenario: Of an update that is half known the rest is applied
      When Ana receives the update:
        | 9:0 | after 0:3 | string 12 |
      And Ana receives the update:
        | 9:0 | after 0:3 | string 1234 |
      Then in the end everyone sees `<a>xy1234</a>`

    @UPD-13
    Scenario: Too much that waits is refused, and taken once its gap is filled
      Given everyone keeps at most 200 bytes pending
      When Ana types `1` at 2 in [0]
      And that update is called "first"
      And Ana types `A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. A long line. The end.` at 3 in [0]
      And that update is called "second"
      And Ben receives only "second"
      Then that fails with pending_limit
      When Ben receives only "first"
      And Ben receives only "second"
      Then Ben has nothing pending

  Rule: What the document does not show is still carried

    @plain @UPD-8
    Scenario: Another root is relayed and counted
      When Ana receives the update:
        | 9:0 | in root notes            | string hello |
        | 9:5 | in root settings as zoom | value 2      |
      And Ben hears from Ana
      Then Ben has the state vector {"0": 4, "9": 6}
      And Ben sees `<a>xy</a>`

    @UPD-9
    Scenario: An edit inside content that a peer collected is taken and not shown
      When Ana receives the update:
        | 9:0 | after 0:1 | deleted 1   |
        | 9:1 |           | collected 1 |
        | 9:0 |           | delete 2    |
      And Ben receives the update:
        | 8:0 | in 9:1 | element b |
      Then in the end everyone sees `<a>xy</a>`
      And in the end everyone has nothing pending

    @UPD-10
    Scenario: The halves of a surrogate pair that a peer splits read as replacement characters
      When Ana receives the update:
        | 9:0 | after 0:3 | string 🌍 |
      And Ben receives the update:
        | 8:0 | after 9:0 before 9:1 | string - |
      Then in the end everyone sees `<a>xy�-�</a>`

  Rule: A bad update changes nothing

    @UPD-11
    Scenario Outline: An update <FAULT> is refused
      When Ana receives the bytes <BYTES>
      Then that fails with malformed_update

      # 01 01 09 00 84 0003 01 7a 00 is a whole update, in which client 9 types "z" after 0:3.
      Examples:
        | FAULT                                  | BYTES                                      |
        | of no bytes                            |                                            |
        | without its delete set                 | 01 01 09 00 84 0003 01 7a                  |
        | whose second struct is cut short       | 01 02 09 00 84 0003 01 7a 84 09            |
        | with bytes after its end               | 01 01 09 00 84 0003 01 7a 00 00            |
        | that claims four billion structs       | 01 ffffffff0f 09 00 84 0003 01 7a 00       |
        | that claims a string of four gigabytes | 01 01 09 00 84 0003 ffffffff0f 7a 00       |
        | with an unknown kind of content        | 01 01 09 00 8b 0003 01 7a 00               |
        | with a string that is not UTF-8        | 01 01 09 00 84 0003 01 ff 00               |
        | with a struct of length zero           | 01 01 09 00 84 0003 00 00                  |
        | with an embed that is not JSON         | 01 01 09 00 85 0003 01 7a 00               |
        | whose item follows its own later clock | 01 01 09 00 84 0905 01 7a 00               |
        | with a clock of 33 bits                | 01 01 09 8080808010 84 0003 01 7a 00       |
        | with a client ID of 54 bits            | 01 01 8080808080808010 00 84 0003 01 7a 00 |

    @UPD-12
    Scenario: A peer is told when someone else uses its client ID
      When Ana inserts `<rect/>` into the root at 1
      And Ana receives the update:
        | 1:0 | after 0:1 | element circle |
      Then that fails with client_clash

    @UPD-12
    Scenario: A clash refuses the new items that came with it
      When Ana receives the update:
        | 9:0 | after 0:3 | string 12 |
      And Ana receives the update:
        | 10:0 | in 0:0 as b | value "new" |
        | 9:0  | after 0:3   | string 1X3  |
      Then that fails with client_clash
      And in the end everyone sees `<a>xy12</a>`
