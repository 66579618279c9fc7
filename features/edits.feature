Feature: Edits
  Each operation does exactly what it says. A batch is one transaction: all of it happens, or none.

  Rule: Operations change the tree

    Background:
      Given the document `<svg><g id="a"><rect id="r" x="1"/></g><text id="t">a🌍b</text></svg>`

    @EDIT-1
    Scenario: One insert may hold several nodes of every kind
      When Ana inserts `x<b>y</b><!--c--><![CDATA[d]]><?p q?>` into #a at 1
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="1"/>x<b>y</b><!--c--><![CDATA[d]]><?p q?></g><text id="t">a🌍b</text></svg>`

    @EDIT-1
    Scenario: Each operation of a batch sees the ones before it
      When Ana inserts `<g id="n"/>` into the root at 0
      And in the same edit Ana moves #r into #n at 0
      And in the same edit Ana sets x to `2` on #r
      And in the same edit Ana removes #a
      Then in the end everyone sees `<svg><g id="n"><rect id="r" x="2"/></g><text id="t">a🌍b</text></svg>`

    @EDIT-2
    Scenario: A batch that fails leaves no trace
      When Ana sets x to `2` on #r
      And in the same edit Ana moves #r into the root at 0
      And in the same edit Ana deletes 1 unit at 0 in the text of #t
      And in the same edit Ana inserts `<g/>` into #a at 1
      Then that fails with out_of_range
      When Ana sets y to `3` on #r
      Then that update is:
        | 1:0 | in 0:3 as y | value "3" |

    @EDIT-1
    Scenario: An attribute is named plainly, by a fixed prefix or in full
      When Ana clears x on #r
      And Ana sets xlink:href to `u` on #r
      And Ana sets {urn:x}k to `v` on #r
      And Ana sets xml:space to `preserve` on #t
      Then in the end everyone sees `<svg xmlns:ns1="urn:x" xmlns:xlink="http://www.w3.org/1999/xlink"><g id="a"><rect id="r" xlink:href="u" ns1:k="v"/></g><text id="t" xml:space="preserve">a🌍b</text></svg>`

    @EDIT-1
    Scenario: Markup in a value or a text stays text
      When Ana sets x to `"><b/>` on #r
      And Ana types `<b/>&amp;` at 0 in the text of #t
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="&quot;>&lt;b/>"/></g><text id="t">&lt;b/>&amp;amp;a🌍b</text></svg>`

    @EDIT-4
    Scenario: Offsets count UTF-16 units
      When Ana types `!` at 3 in the text of #t
      And Ana deletes 2 units at 1 in the text of #t
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="1"/></g><text id="t">a!b</text></svg>`

    @EDIT-4
    Scenario: An offset inside a surrogate pair moves to its end
      When Ana types `!` at 2 in the text of #t
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="1"/></g><text id="t">a🌍!b</text></svg>`

    @EDIT-4
    Scenario: A deletion that ends inside a surrogate pair takes all of it
      When Ana deletes 2 units at 0 in the text of #t
      Then in the end everyone sees `<svg><g id="a"><rect id="r" x="1"/></g><text id="t">b</text></svg>`

    @EDIT-3
    Scenario: Edits that change nothing make no update
      When Ana clears y on #r
      And in the same edit Ana types `` at 0 in the text of #t
      And in the same edit Ana deletes 0 units at 1 in the text of #t
      Then that makes no update

    @EDIT-3
    Scenario: Setting an attribute always writes, also an equal value
      When Ana sets x to `1` on #r
      Then that update is:
        | 1:0 | after 0:5 as x | value "1" |
        | 0:5 |                | delete 1  |

    @EDIT-6
    Scenario: An inserted element is written before its attributes and then its children
      When Ana inserts `<b z="1" y="2">x</b>` into the root at 1
      Then that update is:
        | 1:0 | after 0:1 before 0:6 | element b |
        | 1:1 | in 1:0 as z          | value "1" |
        | 1:2 | in 1:0 as y          | value "2" |
        | 1:3 | in 1:0               | text      |
        | 1:4 | in 1:3               | string x  |

    @EDIT-5
    Scenario: Inserted text goes after the tombstones at its offset
      When Ana deletes 2 units at 1 in the text of #t
      And Ana types `x` at 1 in the text of #t
      Then that update is:
        | 1:0 | after 0:11 before 0:12 | string x |

    @plain @EDIT-7
    Scenario: A plain remove deletes the whole subtree
      When Ana removes #a
      Then that update is:
        | 0:1 |  | delete 5 |

    @plain @EDIT-5
    Scenario: An inserted child goes before the tombstones at its index
      When Ana removes #t
      And Ana inserts `<b/>` into the root at 1
      Then that update is:
        | 1:0 | after 0:1 before 0:6 | element b |

  Rule: Inserted XML takes its namespaces from the document

    @EDIT-6
    Scenario: Inserted XML is SVG in an SVG document, and may use the fixed prefixes
      Given the document `<svg xmlns="http://www.w3.org/2000/svg"/>`
      When Ana inserts `<use xlink:href="#r"/>` into the root at 0
      Then in the end everyone sees `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"><use xlink:href="#r"/></svg>`

    @EDIT-6
    Scenario: Inserted XML is in the root's namespace, not its parent's
      Given the document `<a xmlns="urn:x"><b xmlns="urn:y"/></a>`
      When Ana inserts `<c/><d xmlns=""/>` into [0] at 0
      Then in the end everyone sees `<ns1:a xmlns:ns1="urn:x" xmlns:ns2="urn:y"><ns2:b><ns1:c/><d/></ns2:b></ns1:a>`

  Rule: Only the text of a reserved element can be edited

    Background:
      Given the document `<a><!--c--><![CDATA[d]]><?p q?></a>`

    @EDIT-8
    Scenario: A comment, a CDATA section and a processing instruction are edited through their text
      When Ana types `1` at 1 in [0, 0]
      And Ben types `2` at 0 in [1, 0]
      And Cy deletes 1 unit at 0 in [2, 0]
      Then in the end everyone sees `<a><!--c1--><![CDATA[2d]]><?p?></a>`

    @EDIT-8
    Scenario: A reserved element takes no attribute and no child, and keeps its text node
      When Ana sets target to `z` on [2]
      Then that fails with wrong_kind
      When Ana inserts `<b/>` into [0] at 0
      Then that fails with wrong_kind
      When Ana removes [0, 0]
      Then that fails with wrong_kind
      When Ana moves [0, 0] into the root at 0
      Then that fails with wrong_kind

  Rule: A bad edit is refused with its cause

    Background:
      Given the document `<svg><g id="a"><g id="b"/></g><text id="t">abc</text></svg>`

    Scenario Outline: <FAULT> is refused
      When Ana <EDIT>
      Then that fails with <CODE>

      @EDIT-9
      Examples: Operations
        | FAULT                                      | EDIT                                                                 | CODE          |
        | A path past the last child                 | removes [0, 1]                                                       | out_of_range  |
        | An insert past the end                     | inserts `<g/>` into #a at 2                                          | out_of_range  |
        | A move past the end                        | moves #t into #a at 2                                                | out_of_range  |
        | Typing past the end                        | types `x` at 4 in the text of #t                                     | out_of_range  |
        | A deletion past the end                    | deletes 2 units at 2 in the text of #t                               | out_of_range  |
        | Removing the root                          | removes the root                                                     | top_level     |
        | Moving the root                            | moves the root into #a at 0                                          | top_level     |
        | A move into itself                         | moves #a into #a at 0                                                | cycle         |
        | A move into its own child                  | moves #a into #b at 0                                                | cycle         |
        | An attribute on a text node                | sets x to `1` on the text of #t                                      | wrong_kind    |
        | Typing in an element                       | types `x` at 0 in #t                                                 | wrong_kind    |
        | A move into a text node                    | moves #a into the text of #t at 0                                    | wrong_kind    |
        | An attribute name that starts with a digit | sets 1x to `1` on #a                                                 | invalid_name  |
        | An attribute name with an unknown prefix   | sets p:x to `1` on #a                                                | invalid_name  |
        | A namespace declaration as an attribute    | sets xmlns to `urn:x` on #a                                          | invalid_name  |
        | A control character in a value             | sets x to `␁` on #a                                                  | invalid_text  |
        | A control character in text                | types `␈` at 0 in the text of #t                                     | invalid_text  |
        | Inserting ill-formed XML                   | inserts `<g>` into #a at 0                                           | malformed_xml |
        | Inserting a reserved element               | inserts `<pi xmlns="https://xtxp.link/ns"/>` into #a at 0            | reserved_name |
        | An unknown operation                       | runs the operations `[{"op": "rename", "path": [0]}]`                | invalid_op    |
        | An operation that lacks a field            | runs the operations `[{"op": "set_attr", "path": [0], "name": "x"}]` | invalid_op    |
        | An operation with a field too many         | runs the operations `[{"op": "remove", "path": [0], "index": 0}]`    | invalid_op    |

      @UPD-14
      Examples: Client IDs
        | FAULT                  | EDIT                            | CODE           |
        | Client ID 0            | becomes client 0                | invalid_client |
        | A client ID of 54 bits | becomes client 9007199254740992 | invalid_client |

    @EDIT-9
    Scenario: A handle to a node that someone removed is refused
      Given Ana keeps a handle "inner" to #b
      When Ben removes #a
      And everyone syncs
      And Ana sets x to `1` through the handle "inner"
      Then that fails with node_gone

  Rule: An edit needs a root element

    @EDIT-9
    Scenario: An empty replica cannot be edited
      Given no document
      When Ana inserts `<g/>` into the root at 0
      Then that fails with no_root
