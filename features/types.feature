Feature: Maps, arrays and texts
  Beside its XML, or without any, a document holds every shared type of Yjs.

  Rule: Edits write what Yjs writes

    @TYPE-1 @plain
    Scenario: A key is set, overwritten and deleted
      Given no document
      When Ana sets the key k of ["m"] to `1`
      Then that update is:
        | 1:0 | in root m as k | value 1 |
      When Ana sets the key k of ["m"] to `[null, "x"]`
      Then that update is:
        | 1:1 | after 1:0 as k | value [null, "x"] |
        | 1:0 |                | delete 1          |
      When Ana deletes the key k of ["m"]
      Then that update is:
        | 1:1 | | delete 1 |
      When Ana deletes the key k of ["m"]
      Then that makes no update
      And in the end everyone has the JSON {"m": {}}

    @TYPE-1 @plain
    Scenario: An insert goes before tombstones and an append after them
      Given no document
      When Ana appends `[1, 2, 3]` to ["a"]
      Then that update is:
        | 1:0 | in root a | values [1, 2, 3] |
      When Ana deletes 2 values at 1 in ["a"]
      And Ana inserts the values `[4]` into ["a"] at 1
      Then that update is:
        | 1:3 | after 1:0 before 1:1 | value 4 |
      When Ana appends `[5]` to ["a"]
      Then that update is:
        | 1:4 | after 1:2 | value 5 |
      And in the end everyone has the JSON {"a": [1, 4, 5]}

    @TYPE-1 @plain
    Scenario: A nested type is written with its keys sorted, each with all that it holds
      Given no document
      When Ana appends `[{"source": "hi", "outputs": [1], "id": 7}]` to ["cells"] as {"outputs":"array","source":"text"}
      Then that update is:
        | 1:0 | in root cells     | map       |
        | 1:1 | in 1:0 as id      | value 7   |
        | 1:2 | in 1:0 as outputs | array     |
        | 1:3 | in 1:2            | value 1   |
        | 1:4 | in 1:0 as source  | ytext     |
        | 1:5 | in 1:4            | string hi |
      When Ana types `!` at 2 in ["cells", 0, "source"]
      Then in the end everyone has the JSON {"cells": [{"id": 7, "outputs": [1], "source": "hi!"}]}

    @TYPE-1 @TYPE-2 @plain
    Scenario: XML stands in a map, and a map in an attribute
      Given no document
      When Ana sets the key body of ["m"] to `[]` as xml_fragment
      And Ana inserts `<p>one</p>` into ["m", "body"] at 0
      And Ana sets lang to `en` on ["m", "body", 0]
      And Ana types ` two` at 3 in ["m", "body", 0, 0]
      Then Ana has the JSON {"m": {"body": "<p lang=\"en\">one two</p>"}}
      When Ana sets the key style of ["m", "body", 0] to `{}` as map
      And Ana sets the key size of ["m", "body", 0, "style"] to `12`
      Then that update is:
        | 1:12 | in 1:11 as size | value 12 |

    @TYPE-4 @plain
    Scenario: The steps of a delta share one caret
      Given no document
      When Ana types `abcd` at 0 in ["t"]
      And Ana applies the delta `[{"retain": 1, "attributes": {"b": true}}, {"delete": 1}, {"retain": 1}, {"insert": {"img": 1}}]` to ["t"]
      Then that update is:
        | 1:4 | before 1:0           | format b true   |
        | 1:5 | after 1:0 before 1:1 | format b null   |
        | 1:6 | after 1:2 before 1:3 | embed {"img":1} |
        | 1:1 |                      | delete 1        |
      And in the end everyone has the JSON {"t": "acd"}

    @TYPE-2 @plain
    Scenario: An assignment writes only what differs, so that a concurrent edit holds
      Given no document
      And Ana sets the key r of ["m"] to `{"x": 1, "y": 1, "old": true}` as map
      And everyone syncs
      When Ana assigns `{"r": {"x": 2, "y": 1}}` to ["m"]
      And Ben sets the key y of ["m", "r"] to `3`
      Then in the end everyone has the JSON {"m": {"r": {"x": 2, "y": 3}}}

  Rule: Concurrent edits merge

    @TYPE-2 @plain
    Scenario: Different fields of a shared record both hold, and a plain record is replaced whole
      Given no document
      And Ana sets the key shared of ["m"] to `{"at": {"x": 0, "y": 0}}` as shared
      And everyone syncs
      When Ana sets the key x of ["m", "shared", "at"] to `1`
      And Ana sets the key plain of ["m"] to `{"x": 1}`
      And Ben sets the key y of ["m", "shared", "at"] to `2`
      And Ben sets the key plain of ["m"] to `{"y": 2}`
      Then in the end everyone has the JSON {"m": {"plain": {"y": 2}, "shared": {"at": {"x": 1, "y": 2}}}}

    @TYPE-2 @plain
    Scenario: A write outlives a concurrent deletion of its key, but not of its map
      Given no document
      And Ana sets the key k of ["m"] to `1`
      And Ana sets the key inner of ["m"] to `{}` as map
      And everyone syncs
      When Ana sets the key k of ["m"] to `2`
      And Ana sets the key k of ["m", "inner"] to `2`
      And Ben deletes the key k of ["m"]
      And Ben deletes the key inner of ["m"]
      Then in the end everyone has the JSON {"m": {"k": 2}}

    @TYPE-2 @plain
    Scenario: Values inserted at one index do not interleave
      Given no document
      And Ana appends `["start", "end"]` to ["a"]
      And everyone syncs
      When Ben inserts the values `[3, 4]` into ["a"] at 1
      And Ana inserts the values `[1, 2]` into ["a"] at 1
      And Cy hears from Ben
      And Cy deletes 2 values at 0 in ["a"]
      Then in the end everyone has the JSON {"a": [1, 2, 4, "end"]}

    @TYPE-4 @TYPE-7 @plain
    Scenario: What is typed inside a range that is being formatted gets its marks
      Given no document
      And Ana types `ac` at 0 in ["t"]
      And everyone syncs
      When Ana applies the delta `[{"retain": 2, "attributes": {"b": true}}]` to ["t"]
      And Ben types `b` at 1 in ["t"]
      Then in the end everyone has the full hash e4f7ce40e4df2021cc6a4c86bd356f4650f88c695e8a670ecbde63e4bdb3e976

  Rule: A mistake changes nothing

    @TYPE-3
    Scenario Outline: <what> is refused, with the edits before it
      Given the document `<svg/>`
      And Ana sets the key plain of ["m"] to `{"x": 1}`
      And Ana appends `[1]` to ["a"]
      And Ana types `x` at 0 in ["t"]
      When Ana sets fill to `red` on the root
      And in the same edit Ana sets the key k of ["new"] to `{"a": [1]}` as shared
      And in the same edit Ana deletes the key plain of ["new"]
      And in the same edit Ana <edit>
      Then that fails with <code>
      And in the end everyone has the JSON {"a": [1], "m": {"plain": {"x": 1}}, "t": "x", "xmesh": "<svg></svg>"}

      Examples:
        | what                          | edit                                         | code          |
        | Using a map as an array       | appends `[1]` to ["m"]                       | wrong_kind    |
        | Using an array as a text      | types `x` at 0 in ["a"]                      | wrong_kind    |
        | Using a text as a map         | sets the key k of ["t"] to `1`               | wrong_kind    |
        | Using the XML as a map        | sets the key k of ["xmesh"] to `1`           | wrong_kind    |
        | An edit inside a plain value  | sets the key x of ["m", "plain"] to `2`      | wrong_kind    |
        | A path through an absent key  | sets the key x of ["m", "absent"] to `2`     | no_key        |
        | An index past an array's end  | inserts the values `[1]` into ["a"] at 2     | out_of_range  |
        | A delta past a text's end     | applies the delta `[{"delete": 2}]` to ["t"] | out_of_range  |
        | An edit of the format's root  | sets the key tree of ["xtxp"] to `1`         | reserved_name |

  Rule: References are kept and passed on

    @TYPE-5 @TYPE-7 @plain
    Scenario: A subdocument is its GUID
      Given no document
      When Ana sets the key page of ["m"] to `{"guid": "g1"}` as subdoc
      And Ben hears from Ana
      And Ben saves and loads the document
      And Cy hears from Ben
      Then Cy has the full hash 0b751ff4abd7b58fd1208bf85de5209edc04b47d54fb4b2517e6dc557ac8ddfb

    # Yrs 0.28.2 wrote these bytes: a link to the key k, and a quotation of the array's first two values.
    @TYPE-5 @plain
    Scenario: Weak links of Yrs are kept beside edits
      Given no document
      When Ana receives the bytes 010509002801016d016b017701762701016d046c696e6b0704090008010161027701787701798809030177017a2701016d0571756f746507050902090300
      And Ana appends `["!"]` to ["a"]
      And Ben hears from Ana
      Then Ben has the state vector {"1": 1, "9": 6}
      And Ben has the JSON {"a": ["x", "y", "z", "!"], "m": {"k": "v", "link": null, "quote": null}}

  # @y/y 14.0.0-rc.29 wrote these bytes: <p>Hello<br/>world</p>, with its text directly in the element.
  Rule: Text may stand directly in an element

    @TYPE-6 @plain
    Scenario: Inline text is exported and edited, and is no part of canonical form
      Given no document
      When Ana receives the bytes 01040900070105786d657368030170040009000548656c6c6f8709050302627284090605776f726c6400
      And Ana types `wide-` at 0 in [2]
      Then that update is:
        | 1:0 | after 9:6 before 9:7 | string wide- |
      And Ana exports XML with `<p>Hello<br/>wide-world</p>`
      And Ana sees `<p><br/></p>`
      When Ana moves [0] into the root at 3
      Then that fails with wrong_kind

    @TYPE-6 @plain
    Scenario: Inline text in another root takes concurrent edits
      Given no document
      And Ana receives the bytes 010409000701056e6f746573030170040009000548656c6c6f8709050302627284090605776f726c6400
      And Ben hears from Ana
      When Ana types `Oh, ` at 0 in ["notes", 0, 0]
      And Ben deletes 2 units at 3 in ["notes", 0, 2]
      Then in the end everyone has the JSON {"notes": "<p>Oh, Hello<br></br>wor</p>"}

  Rule: The full hash covers content and no history

    # The form is 01 016d 01 0174 00, 01 0161 0600 01 016e 047d01 00, 03 0178 02 7601016278 03 0179 00, 04 770131 00.
    @TYPE-7 @plain
    Scenario: The full hash is that of its form, however the content came about
      Given no document
      Then Ana has the full hash 6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d
      When Ana applies the delta `[{"insert": "x"}, {"insert": "y", "attributes": {"b": true}}]` to ["t"]
      And Ana sets the key n of ["m"] to `1`
      And Ana sets the key a of ["m"] to `["1"]` as array
      Then Ana has the full hash 317b725557695e7f8a0bde46a87dc247041c858d8859ca8266690b670be272f0
      When Ana appends `[1]` to ["emptied"]
      And Ana deletes 1 value at 0 in ["emptied"]
      And Ana deletes 1 unit at 0 in ["t"]
      And Ana applies the delta `[{"insert": "x"}]` to ["t"]
      Then in the end everyone has the full hash 317b725557695e7f8a0bde46a87dc247041c858d8859ca8266690b670be272f0

    @TYPE-7 @linked
    Scenario: A move that arrives before its node counts once the node is there
      Given the document `<svg><g/></svg>`
      When Ana inserts `<a/>` into [0] at 0
      And Ben hears from Ana
      And Ben moves [0, 0] into the root at 0
      And that update is called "move"
      And Cy receives only "move"
      Then in the end everyone has the full hash 5cce403f437274a776748809f5e5ba5b3f6ea4a4ad6da6ba0181b807ae112abd

  Rule: Undo and restoring cover every root

    @TYPE-8 @plain
    Scenario: One step in three roots is undone and redone, around another's edits
      Given no document
      And Ana sets the key k of ["m"] to `{"a": [1]}` as shared
      And Ana appends `[1, 2]` to ["a"]
      When Ana deletes the key k of ["m"]
      And in the same edit Ana deletes 1 value at 0 in ["a"]
      And in the same edit Ana types `mine` at 0 in ["t"]
      And everyone syncs
      And Ben types `BEN` at 2 in ["t"]
      And everyone syncs
      And Ana undoes
      Then Ana has the JSON {"a": [1, 2], "m": {"k": {"a": [1]}}, "t": "BEN"}
      When Ana redoes
      Then in the end everyone has the JSON {"a": [2], "m": {}, "t": "miBENne"}

    @TYPE-8
    Scenario: One step changes the XML and a map
      Given the document `<svg/>`
      When Ana inserts `<rect/>` into the root at 0
      And in the same edit Ana sets the key note of ["comments"] to `"new"`
      And Ana undoes
      Then in the end everyone has the JSON {"comments": {}, "xmesh": "<svg></svg>"}

    @TYPE-8 @plain
    Scenario: Undo leaves a key that someone else has overwritten
      Given no document
      When Ana sets the key x of ["m"] to `1`
      And in the same edit Ana sets the key y of ["m"] to `1`
      And everyone syncs
      And Ben sets the key x of ["m"] to `"1"`
      And everyone syncs
      And Ana undoes
      Then in the end everyone has the JSON {"m": {"x": "1"}}

    @UNDO-5 @plain
    Scenario: A value that was changed and changed back is undone
      Given no document
      And Ben sets the key x of ["m"] to `0`
      And everyone syncs
      When Ana sets the key x of ["m"] to `1`
      And everyone syncs
      And Ben sets the key x of ["m"] to `2`
      And Ben undoes
      And everyone syncs
      And Ana undoes
      Then in the end everyone has the JSON {"m": {"x": 0}}

    @UNDO-5 @linked
    Scenario: A place that was changed and changed back is undone
      Given the document `<svg><g id="a"/><g id="b"/><rect id="r"/></svg>`
      When Ana moves #r into #a at 0
      And everyone syncs
      And Ben moves #r into #b at 0
      And Ben undoes
      And everyone syncs
      And Ana undoes
      Then in the end everyone sees `<svg><g id="a"/><g id="b"/><rect id="r"/></svg>`

    @TYPE-8 @plain
    Scenario: Restoring brings back values, nested types and marks
      Given no document
      And Ana applies the delta `[{"insert": "x"}, {"insert": "y", "attributes": {"b": true}}]` to ["t"]
      And Ana sets the key n of ["m"] to `1`
      And Ana sets the key a of ["m"] to `["1"]` as array
      And Ana takes the snapshot "then"
      And everyone syncs
      When Ben applies the delta `[{"delete": 1}, {"retain": 1, "attributes": {"b": null}}]` to ["t"]
      And Ben sets the key n of ["m"] to `"1"`
      And Ben deletes the key a of ["m"]
      And Ben appends `[1]` to ["later"]
      And everyone syncs
      And Ana restores "then"
      Then in the end everyone has the full hash 317b725557695e7f8a0bde46a87dc247041c858d8859ca8266690b670be272f0

  Rule: A selector stands wherever a path does

    @linked
    Scenario: A selector names the node and its new parent, by the document's own prefixes
      Given the document `<r xmlns:a="urn:a"><a:g/><e a:k="1">hi</e><e/></r>`
      When Ana moves the match of //e[@a:k] into the match of //a:g at 0
      And Ana types `!` at 2 in the match of //a:g/e/text()
      Then in the end everyone exports XML with `<a:g><e a:k="1">hi!</e></a:g><e/>`

    @linked
    Scenario: Names take the document's own prefixes, and a range of text is wrapped
      Given the document `<r xmlns:a="urn:a"><p>one two three</p></r>`
      When Ana runs the operations `[{"op": "wrap", "path": "//p/text()", "offset": 4, "len": 3, "name": "a:b"}]`
      And Ana sets a:k to `1` on the match of //a:b
      Then in the end everyone exports XML with `<p>one <a:b a:k="1">two</a:b> three</p>`

    Scenario Outline: A selector that <does> is refused
      Given the document `<r k="1"><e/><e/></r>`
      When Ana removes the match of <selector>
      Then that fails with <code>

      Examples:
        | does                 | selector | code           |
        | matches nothing      | //x      | unlocated_node |
        | matches two nodes    | //e      | unlocated_node |
        | matches an attribute | //@k     | wrong_kind     |
        | is malformed         | //e[     | invalid_xpath  |

    Scenario: An operation on all matches keeps their order, and passes over those that are gone
      Given the document `<r><g/><e n="1"/><x><x/></x><e n="2"/></r>`
      When Ana runs the operations `[{"op": "move", "path": "//e", "all": true, "new_parent": "/r/g", "index": 0}]`
      And Ana runs the operations `[{"op": "remove", "path": "//x", "all": true}, {"op": "remove", "path": "//x", "all": true}]`
      Then in the end everyone sees `<r><g><e n="1"/><e n="2"/></g></r>`
