Feature: Convergence
  Peers that have the same updates show the same document, in whatever order and however often the updates came.

  Background:
    Given the document `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UPD-1
  Scenario: Concurrent edits to different places are all kept
    When Ana inserts `<circle/>` into #a at 0
    And Ben sets y to `1` on #r
    And Cy types `d` at 3 in the text of #t
    And Dee sets width to `9` on the root
    Then in the end everyone sees `<svg width="9"><g id="a"><circle/></g><rect id="r" x="0" y="1"/><text id="t">abcd</text></svg>`
    And in the end everyone has nothing pending

  @UPD-1
  Scenario: An update that comes twice counts once
    When Ana types `d` at 3 in the text of #t
    And that update is called "typing"
    And Ben receives only "typing"
    And Ben takes the snapshot "once"
    And Ben receives only "typing"
    Then Ben has the same snapshot hash as "once"
    And Ben sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abcd</text></svg>`

  @UPD-1
  Scenario: An old update that comes again does not bring back what was removed since
    When Ana inserts `<circle id="c"/>` into #a at 0
    And that update is called "insert"
    And Ana removes #c
    And everyone syncs
    And Ben receives only "insert"
    Then Ben sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

  @UPD-1
  Scenario: A partial sync passes on the work of third parties
    When Ana sets x to `1` on #r
    And Ben hears from Ana
    And Ben inserts `<circle/>` into #a at 0
    And Cy hears from Ben
    Then Cy sees `<svg><g id="a"><circle/></g><rect id="r" x="1"/><text id="t">abc</text></svg>`
    And Ana sees `<svg><g id="a"/><rect id="r" x="1"/><text id="t">abc</text></svg>`

  Rule: Inserts at one spot go by ascending client ID

    @UPD-2
    Scenario: Three elements inserted at one spot
      When Cy inserts `<c/>` into the root at 1
      And Ana inserts `<a/>` into the root at 1
      And Ben inserts `<b/>` into the root at 1
      Then in the end everyone sees `<svg><g id="a"/><a/><b/><c/><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-2
    Scenario: Two elements inserted into an empty parent
      When Ben inserts `<b/>` into #a at 0
      And Ana inserts `<a/>` into #a at 0
      Then in the end everyone sees `<svg><g id="a"><a/><b/></g><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-2
    Scenario: Client IDs compare as 53-bit numbers
      Given Ana is client 4294967297
      And Ben is client 2
      And Cy is client 10
      And Dee is client 9007199254740991
      When Ana inserts `<a/>` into #a at 0
      And Ben inserts `<b/>` into #a at 0
      And Cy inserts `<c/>` into #a at 0
      And Dee inserts `<d/>` into #a at 0
      Then in the end everyone sees `<svg><g id="a"><b/><c/><a/><d/></g><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-2
    Scenario: Words typed at one spot do not interleave
      When Ana types `1` at 1 in the text of #t
      And Ana types `2` at 2 in the text of #t
      And Ben types `8` at 1 in the text of #t
      And Ben types `9` at 2 in the text of #t
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">a1289bc</text></svg>`

    @UPD-2
    Scenario: An insert made after seeing another keeps its side of it
      When Ana inserts `<a/>` into #a at 0
      And Ben hears from Ana
      And Ben inserts `<b/>` into #a at 0
      And Cy inserts `<c/>` into #a at 0
      Then in the end everyone sees `<svg><g id="a"><b/><a/><c/></g><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-2
    Scenario: Text nodes inserted side by side stay separate nodes
      When Ana inserts `one` into #a at 0
      And Ben inserts `two` into #a at 0
      And everyone syncs
      And Ana inserts `<br/>` into #a at 1
      Then in the end everyone sees `<svg><g id="a">one<br/>two</g><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-2
    Scenario: Every kind of node is inserted at one spot
      When Ana inserts `<!--a-->` into #a at 0
      And Ben inserts `<![CDATA[b]]>` into #a at 0
      And Cy inserts `<?c?>` into #a at 0
      And Dee inserts `d` into #a at 0
      Then in the end everyone sees `<svg><g id="a"><!--a--><![CDATA[b]]><?c?>d</g><rect id="r" x="0"/><text id="t">abc</text></svg>`

  Rule: An attribute has one value

    @UPD-3
    Scenario: The higher client wins a concurrent write
      When Ben sets x to `ben` on #r
      And Ana sets x to `first` on #r
      And Ana sets x to `second` on #r
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="ben"/><text id="t">abc</text></svg>`

    @UPD-3
    Scenario: A later write wins whatever its client
      When Ben sets x to `ben` on #r
      And everyone syncs
      And Ana sets x to `ana` on #r
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="ana"/><text id="t">abc</text></svg>`

    @UPD-3
    Scenario: A write outlives a concurrent removal of the attribute
      When Ana sets x to `1` on #r
      And Ben clears x on #r
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="1"/><text id="t">abc</text></svg>`

    @UPD-3
    Scenario: Two spellings of a name are one attribute
      When Ana sets xlink:href to `ana` on #a
      And Ben sets {http://www.w3.org/1999/xlink}href to `ben` on #a
      Then in the end everyone sees `<svg xmlns:xlink="http://www.w3.org/1999/xlink"><g id="a" xlink:href="ben"/><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @CAN-7
    Scenario: Namespaces that arrive concurrently are numbered in document order
      When Ana sets {urn:ana}k to `1` on #r
      And Ben sets {urn:ben}k to `2` on #a
      Then in the end everyone sees `<svg xmlns:ns1="urn:ben" xmlns:ns2="urn:ana"><g id="a" ns1:k="2"/><rect id="r" x="0" ns2:k="1"/><text id="t">abc</text></svg>`

  Rule: Removal hides what was done inside

    @UPD-1
    Scenario: Two peers remove the same element
      When Ana removes #r
      And Ben removes #r
      Then in the end everyone sees `<svg><g id="a"/><text id="t">abc</text></svg>`

    @UPD-4
    Scenario: An edit to a removed element does not bring it back
      When Ana removes #r
      And Ben sets x to `1` on #r
      Then in the end everyone sees `<svg><g id="a"/><text id="t">abc</text></svg>`

    @UPD-4
    Scenario: A child inserted into a removed group goes with it
      When Ben removes #a
      And Ana inserts `<circle/>` into #a at 0
      Then in the end everyone sees `<svg><rect id="r" x="0"/><text id="t">abc</text></svg>`

    @UPD-1
    Scenario: An element inserted next to a removed one keeps its place
      When Ana removes #r
      And Ben inserts `<circle/>` into the root at 2
      Then in the end everyone sees `<svg><g id="a"/><circle/><text id="t">abc</text></svg>`

    @UPD-1
    Scenario: Overlapping deletions of text delete their union
      When Ana deletes 2 units at 0 in the text of #t
      And Ben deletes 2 units at 1 in the text of #t
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t"></text></svg>`

    @UPD-1
    Scenario: Text typed inside a deleted range stays
      When Ana deletes 3 units at 0 in the text of #t
      And Ben types `X` at 1 in the text of #t
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">X</text></svg>`

  Rule: Mixed content merges

    @UPD-1
    Scenario: One peer marks up a word while another types before it
      When Ana deletes 1 unit at 2 in the text of #t
      And in the same edit Ana inserts `<tspan>c</tspan>!` into #t at 1
      And Ben types `_` at 1 in the text of #t
      Then in the end everyone sees `<svg><g id="a"/><rect id="r" x="0"/><text id="t">a_b<tspan>c</tspan>!</text></svg>`

  Rule: Duplicate ids converge, and can be listed

    Scenario: Two peers create the same id
      When Ana inserts `<circle id="n"/>` into the root at 3
      And Ben inserts `<line id="n"/>` into #a at 0
      Then Ana finds the duplicate ids {}
      And in the end everyone finds the duplicate ids {"n": [[0, 0], [3]]}

    Scenario: A removed element is no duplicate
      When Ana sets id to `r` on #a
      Then Ana finds the duplicate ids {"r": [[0], [1]]}
      When Ben removes #r
      Then in the end everyone finds the duplicate ids {}
