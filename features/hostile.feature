Feature: Hostile updates
  A writer can send what no editor would make. Any set of updates still gives one document in every order,
  or a named error in every order.

  Rule: A unit whose origins were never neighbours is placed as if it had its origin's right origin

    Background:
      Given the update:
        | 0:0 | in root xmesh | element p |
        | 0:1 | in 0:0        | text      |
        | 0:2 | in 0:1        | string ab |

    @UPD-1 @UPD-15
    Scenario: Two inserts whose origins cross
      # The origin of b lies between the origins of W, so W has no right origin, and goes after all that follows a.
      Given the update:
        | 8:0 | before 0:3 | string W |
      And the update:
        | 5:0 | after 0:2 | string X |
      Then every replica sees `<p>abXW</p>`
      And every replica has nothing pending

    @UPD-15
    Scenario: A right origin that comes before the origin
      # X gets the right origin of M, which is b. It is then a twin of Y, and the lower client's is first.
      Given the update:
        | 3:0 | after 0:2 before 0:3 | string M |
      And the update:
        | 6:0 | after 3:0 before 0:2 | string X |
      And the update:
        | 7:0 | after 3:0 before 0:3 | string Y |
      Then every replica sees `<p>aMXYb</p>`

    @UPD-15
    Scenario: The rest of a run follows its repaired start, however the run is cut
      Given the update:
        | 8:0 | before 0:3 | string WXY |
      And the update:
        | 8:0 | before 0:3 | string W |
      And the update:
        | 8:1 | after 8:0 before 0:3 | string XY |
      Then every replica sees `<p>abWXY</p>`

  Rule: The specification's examples hold

    @UPD-2 @UPD-15
    Scenario: The worked example of YATA, with the unit that is repaired
      Given the update:
        | 0:0 | in root xmesh | element p |
        | 0:1 | in 0:0        | text      |
        | 0:2 | in 0:1        | string ab |
      And the update:
        | 1:0 | after 0:2 before 0:3 | string xy |
      And the update:
        | 2:0 | after 0:2 before 0:3 | string z |
      And the update:
        | 3:0 | before 0:3 | string w |
      Then every replica sees `<p>axyzbw</p>`

    @TREE-4 @TREE-6
    Scenario: The worked example of the tree layer
      Given the update:
        | 0:0 | in root xmesh | element svg |
        | 0:1 | in 0:0        | element a   |
        | 0:2 | after 0:1     | element b   |
      And the update:
        | 2:0 | in 0:1 | element xtxp:at 0 2 1 |
      And the update:
        | 1:0 | in 0:2 | element xtxp:at 0 1 1 |
      And the update:
        | 1:1 | in root xtxp.removed | element xtxp:at 0 2 2 |
      Then every replica sees `<svg><a/></svg>`

  Rule: Origins say which sequence a unit is in

    Background:
      Given the update:
        | 0:0 | in root xmesh | element p   |
        | 0:1 | in 0:0 as k   | value "old" |
        | 0:2 | in 0:0        | element a   |
        | 0:3 | in 0:2        | element b   |

    @UPD-16
    Scenario: The right origin of a write to a key does not place it
      Given the update:
        | 4:0 | before 0:1 as k | value "new" |
      Then every replica sees `<p k="new"><a><b/></a></p>`

    @UPD-16
    Scenario: A unit with origins in two lists is collected, with what is inside it
      Given the update:
        | 4:0 | after 0:2 before 0:3 | element x |
      And the update:
        | 5:0 | in 4:0 | element y |
      Then every replica sees `<p k="old"><a><b/></a></p>`
      And every replica has the snapshot 03 00 04 04 01 05 01 02 04 01 00 01 05 01 00 01

    @UPD-16
    Scenario: A unit with one origin in a key and one in a list is collected
      Given the update:
        | 4:0 | after 0:1 before 0:2 as k | value "new" |
      Then every replica sees `<p k="old"><a><b/></a></p>`
      And every replica has the snapshot 02 00 04 04 01 01 04 01 00 01

  Rule: Of two forms of one unit, the one that says less stands

    @UPD-1 @UPD-17
    Scenario: A unit under a live parent is claimed as collected
      # The unit 6:0 builds on the claimed one, and 7:0 does not.
      Given the update:
        | 0:0 | in root xmesh | element list |
      And the update:
        | 4:0 | in 0:0 | element claimed |
      And the update:
        | 4:0 |  | collected 1 |
      And the update:
        | 6:0 | before 4:0 | element built |
      And the update:
        | 7:0 | in 0:0 | element apart |
      And the updates are never merged
      Then every replica sees `<list><apart/></list>`
      And every replica has the snapshot 04 00 01 04 01 06 01 07 01 02 04 01 00 01 06 01 00 01

    @UPD-1 @UPD-18
    Scenario: A surrogate pair is repeated as two U+FFFD
      Given the update:
        | 0:0 | in root xmesh | element p  |
        | 0:1 | in 0:0        | text       |
        | 0:2 | in 0:1        | string a🌍b |
      And the update:
        | 0:3 | after 0:2 | string �� |
      Then every replica sees `<p>a��b</p>`

    @UPD-18
    Scenario: An origin inside a surrogate pair cuts it, though nothing lands there
      # The second half has the same origin as X and a lower client, so X goes after it and after b.
      Given the update:
        | 0:0 | in root xmesh | element p |
        | 0:1 | in 0:0        | text      |
        | 0:2 | in 0:1        | string 🌍b |
      And the update:
        | 9:0 | after 0:2 | string X |
      Then every replica sees `<p>��bX</p>`

    @UPD-12
    Scenario: Two meanings of one ID clash also while both are pending
      Given the update:
        | 0:0 | in root xmesh | element p |
      And the update:
        | 4:0 | in 0:0 as k | value "one" |
      And the update:
        | 4:0 | in 0:0 as k | value "two" |
      Then every order refuses an update with client_clash

    @UPD-12
    Scenario: Two meanings of one ID clash though neither is ever ready
      Given the update:
        | 4:0 | after 3:0 | string one |
      And the update:
        | 4:0 | after 3:0 | string two |
      Then every order refuses an update with client_clash

  Rule: Odd values and names read in one way

    Background:
      Given the update:
        | 0:0 | in root xmesh | element p |

    @UPD-1
    Scenario: A number in JSON that is too large for a float reads as null
      Given the update:
        | 4:0 | in 0:0 as k | json [7,1e400,-1e400] |
      Then every replica sees `<p k="[7,null,null]"/>`

    @UPD-18
    Scenario: A lone surrogate in JSON reads as U+FFFD
      Given the update:
        | 4:0 | in 0:0 as k | json "a\udc00b"           |
        | 4:1 | in 0:0 as l | json {"\ud83c":"c\ud83c"} |
      Then every replica sees `<p k="a�b" l="{&quot;�&quot;:&quot;c�&quot;}"/>`

    @CAN-4
    Scenario: Two keys that read as one name go by their stored bytes
      # The byte of "{" is above that of "n", and below the first of "é".
      Given the update:
        | 4:0 | in 0:0 as {}n | value "2" |
        | 4:1 | in 0:0 as n   | value "1" |
        | 4:2 | in 0:0 as é   | value "4" |
        | 4:3 | in 0:0 as {}é | value "3" |
      Then every replica sees `<p n="1" n="2" é="3" é="4"/>`

  Rule: The flag is a string, in whatever content and whenever it comes

    @linked
    Scenario: A flag that is stored as JSON makes the document linked
      Given no document
      When Ana receives the update:
        | 0:0 | in root xmesh        | element p       |
        | 0:1 | in 0:0               | element a       |
        | 0:2 | after 0:1            | element b       |
        | 0:3 | in root xtxp as tree | json "linked/1" |
      And Ana moves [0] into [1] at 0
      Then that update is:
        | 1:0 | in 0:2 | element xtxp:at 0 1 1 |
      And in the end everyone sees `<p><b><a/></b></p>`

    @plain @UNDO-1
    Scenario: A plain move is undone after the flag has arrived
      Given the document `<p><a/><b/></p>`
      When Ana moves [0] into [1] at 0
      And Ana receives the update:
        | 9:0 | in root xtxp as tree | value "linked/1" |
      And Ana undoes
      Then in the end everyone sees `<p><a/><b/></p>`

  Rule: The format has limits

    Background:
      Given the update:
        | 0:0 | in root xmesh | element p |
      And the updates are never merged

    @UPD-5
    Scenario: A struct may end at clock 2^32-1
      Given the update:
        | 4:4294967293 | in 0:0 | string ab |
      Then every replica sees `<p/>`
      And every replica has something pending

    @UPD-11
    Scenario: A struct that ends past clock 2^32-1 is refused
      Given the update:
        | 4:4294967294 | in 0:0 | string ab |
      Then every order refuses an update with malformed_update
      And every replica has nothing pending

    @UPD-11
    Scenario: A number may be padded to eight bytes
      # The element a in 0:0, by the client 4, whose ID is padded.
      Given the update with the bytes 01 01 84 80 80 80 80 80 80 00 00 07 00 00 00 03 01 61 00
      Then every replica sees `<p><a/></p>`
      And every replica has the state vector {"0": 1, "4": 1}

    @UPD-11
    Scenario: A number of nine bytes is refused
      Given the update with the bytes 01 01 84 80 80 80 80 80 80 80 00 00 07 00 00 00 03 01 61 00
      Then every order refuses an update with malformed_update
      And every replica sees `<p/>`

    @UPD-11
    Scenario: A Skip with other bits in its info byte is refused
      # The element a in 0:0, and then a Skip of two clocks with the bit of a key.
      Given the update with the bytes 01 02 04 00 07 00 00 00 03 01 61 2a 02 00
      Then every order refuses an update with malformed_update
      And every replica sees `<p/>`
