Feature: What Yjs applications store
  Rae and Sam are clients 1 and 2. Unless a step says otherwise, the text is the root's first child.
  Runs are written as the deltas of Yjs, and all bytes but those that must be refused are what Yjs writes.

  @RICH-1 @RICH-2
  Scenario: Formatting a range opens and closes a mark
    Given a manuscript `<p>one two</p>`
    When Rae formats from 4 to 7 with `{"bold":true}`
    Then that writes the bytes 01020100c60005000604626f6c64047472756586000804626f6c64046e756c6c00
    And Rae reads the runs `[{"insert":"one "},{"insert":"two","attributes":{"bold":true}}]`
    And Rae has the canonical form `<p>one two</p>`
    When Rae formats from 5 to 7 with `{"bold":true}`
    Then that writes no bytes
    When Rae formats from 0 to 7 with `{"bold":null}`
    Then that writes the bytes 000101010002
    And Rae reads the runs `[{"insert":"one two"}]`

  @RICH-2
  Scenario: Typed text takes the marks before it unless it has its own
    Given a manuscript `<p>one two</p>`
    When Rae formats from 4 to 7 with `{"bold":true}`
    And Rae types `!` at 7
    Then that writes the bytes 01010102c400080101012100
    When Rae types `-` at 5 with `{}`
    Then that writes the bytes 01030103c60006000704626f6c64046e756c6cc401030007012dc60104000704626f6c64047472756500
    When Rae types `(` at 4
    Then Rae reads the runs `[{"insert":"one ("},{"insert":"t","attributes":{"bold":true}},{"insert":"-"},{"insert":"wo!","attributes":{"bold":true}}]`

  @RICH-1 @RICH-2
  Scenario: An embed takes one offset
    Given a manuscript `<p>one two</p>`
    When Rae embeds `{"image":"a.png"}` at 3 with `{"width":2}`
    Then that writes the bytes 01030100c6000400050577696474680132c501000005117b22696d616765223a22612e706e67227dc601010005057769647468046e756c6c00
    When Rae deletes from 4 to 5
    Then Rae reads the runs `[{"insert":"one"},{"insert":{"image":"a.png"},"attributes":{"width":2}},{"insert":"two"}]`

  @RICH-2
  Scenario: An embed is neither null nor a string
    Given a manuscript `<p>one two</p>`
    When Rae embeds `null` at 0
    Then that ends in the error invalid_value
    When Rae embeds `"x"` at 0
    Then that ends in the error invalid_value

  @RICH-3
  Scenario: Deleting marked text deletes its marks
    Given a manuscript `<p>one two</p>`
    When Rae formats from 4 to 7 with `{"bold":true}`
    And Rae deletes from 4 to 7
    Then that writes the bytes 00020101000200010603

  @RICH-1
  Scenario: Concurrent marks of different names both hold
    Given a manuscript `<p>one two</p>`
    When Rae formats from 0 to 5 with `{"bold":true}`
    And Sam formats from 4 to 7 with `{"em":{}}`
    And Sam types `-` at 2
    And the writers sync
    Then each writer reads the runs `[{"insert":"on-e ","attributes":{"bold":true}},{"insert":"t","attributes":{"bold":true,"em":{}}},{"insert":"wo","attributes":{"em":{}}}]`

  @RICH-1
  Scenario: Of overlapping concurrent marks of one name the first end ends both
    Given a manuscript `<p>one two</p>`
    When Rae formats from 0 to 5 with `{"bold":true}`
    And Sam formats from 4 to 7 with `{"bold":true}`
    And the writers sync
    Then each writer reads the runs `[{"insert":"one t","attributes":{"bold":true}},{"insert":"wo"}]`

  @RICH-4
  Scenario: Undoing a mark leaves another writer's alone
    Given a manuscript `<p>one two</p>`
    When Rae formats from 0 to 7 with `{"bold":true}`
    And the writers sync
    And Sam formats from 4 to 7 with `{"em":true}`
    And the writers sync
    And Rae undoes
    Then Rae reads the runs `[{"insert":"one "},{"insert":"two","attributes":{"em":true}}]`
    When Rae redoes
    And the writers sync
    Then each writer reads the runs `[{"insert":"one ","attributes":{"bold":true}},{"insert":"two","attributes":{"bold":true,"em":true}}]`

  @RICH-4
  Scenario: Undoing a deletion brings back marks and embeds
    Given a manuscript `<p>one two</p>`
    When Rae embeds `[1]` at 7
    And Rae formats from 4 to 8 with `{"bold":true}`
    And Rae deletes from 3 to 8
    And Rae undoes
    Then Rae reads the runs `[{"insert":"one "},{"insert":"two","attributes":{"bold":true}},{"insert":[1],"attributes":{"bold":true}}]`

  @RICH-5
  Scenario: Export shows marks and embeds
    Given a manuscript `<p>one two</p>`
    When Rae formats from 0 to 7 with `{"em":{}}`
    And Rae formats from 1 to 2 with `{"a b":"<"}`
    And Rae embeds `[1]` at 7
    Then Rae finds `<p><em xmlns:xtxp="https://xtxp.link/ns" xtxp:mark="{}">o<a_x0020_b xtxp:mark="&quot;&lt;&quot;">n</a_x0020_b>e two</em>` in the export
    And Rae finds `<xtxp:embed xmlns:xtxp="https://xtxp.link/ns" value="[1]"/></p>` in the export

  @RICH-6
  Scenario Outline: An attribute holds <kind>
    Given a manuscript `<p/>`
    When Rae stores `<value>` as v
    Then that writes the bytes <update>
    When the writers sync
    Then Sam reads v as `<value>`

    Examples:
      | kind                | value           | update                                           |
      | zero                | 0               | 01010100280000000176017d0000                     |
      | a negative integer  | -64             | 01010100280000000176017dc00100                   |
      | the highest integer | 2147483647      | 01010100280000000176017dbfffffff0f00             |
      | a short float       | 2147483648      | 01010100280000000176017c4f00000000               |
      | a long float        | 0.1             | 01010100280000000176017b3fb999999999999a00       |
      | a boolean           | true            | 01010100280000000176017800                       |
      | null                | null            | 01010100280000000176017e00                       |
      | an array            | [1,"a"]         | 010101002800000001760175027d0177016100           |
      | an object           | {"a":{},"b":[]} | 01010100280000000176017602016176000162750000     |

  @POS-1 @POS-2
  Scenario: A position in text keeps to its side
    Given a manuscript `<p>one two</p>`
    Then Rae encodes 4 in [0], held right, as 00 00 06 00
    And Rae encodes 4 in [0], held left, as 00 00 05 41
    And Rae encodes 7 in [0], held right, as 02 00 01 00
    And Rae encodes 0 in [0], held left, as 02 00 01 41
    When Sam types `and ` at 4
    Then Sam locates 00 00 06 00 at 8 in [0]
    And Sam locates 00 00 05 41 at 4 in [0]
    And Sam locates 02 00 01 00 at 11 in [0]
    And Sam locates 00 00 06 at 8 in [0]
    When Sam deletes from 2 to 10
    Then Sam locates 00 00 06 00 at 2 in [0]
    And Sam locates 00 00 05 41 at 2 in [0]

  @POS-2
  Scenario: A position is nowhere until its neighbour arrives
    Given a manuscript `<p>one two</p>`
    When Sam types `x` at 1
    Then Rae cannot locate 00 02 00 00
    When the writers sync
    Then Rae locates 00 02 00 00 at 1 in [0]

  @POS-2
  Scenario: A position goes with its text through a move and a removal
    Given a manuscript `<d><p>one</p><q/></d>`
    Then Rae encodes 1 in [0, 0], held right, as 00 00 04 00
    When Sam runs `{"op":"move","path":[0],"new_parent":[1],"index":0}`
    Then Sam locates 00 00 04 00 at 1 in [0, 0, 0]
    When Sam runs `{"op":"remove","path":[0]}`
    Then Sam cannot locate 00 00 04 00

  @POS-3
  Scenario: A position among children stays when its neighbour moves away
    Given a manuscript `<d><a/><b/><c/></d>`
    Then Rae encodes 1 in [], held right, as 00 00 02 00
    When Rae runs `{"op":"move","path":[1],"new_parent":[],"index":3}`
    Then Rae locates 00 00 02 00 at 1 in []
    And Rae encodes 2 in [], held right, as 00 01 00 00
    When Rae runs `{"op":"move","path":[0],"new_parent":[1],"index":0}`
    Then Rae locates 00 01 00 00 at 1 in []

  @POS-1
  Scenario Outline: A position with <fault> is refused
    Given a manuscript `<p>one two</p>`
    When Rae cannot locate <bytes>
    Then that ends in the error malformed_position

    Examples:
      | fault             | bytes          |
      | an unknown anchor | 03 00 00 00    |
      | no clock          | 00 00          |
      | a byte too many   | 00 00 02 00 00 |

  @VTWO-1
  Scenario: A state in v2 is the same state in v1
    Given an empty manuscript
    When Rae is sent v2 000300030003ec040c0a01000205000300480402030804020b0701280004008403c601c52017786d657368706e61f09f8c8d6263646c696e6b6c696e6b0541010241014400030100000203060101010b007d027602057469746c657702c3a904687265667701237e760101777c3f00000001ac02010700
    Then Rae reads the runs `[{"insert":"a"},{"insert":"🌍","attributes":{"link":{"href":"#","title":"é"}}},{"insert":"b"},{"insert":{"w":0.5}},{"insert":"d"}]`
    When Rae saves in v1
    Then that writes the bytes 010bac0200070105786d6573680301700700ac0200062800ac0200016e017d020400ac0201016184ac020304f09f8c8d84ac0205016284ac0206016384ac02070164c6ac0203ac0204046c696e6b197b227469746c65223a22c3a9222c2268726566223a2223227dc6ac0205ac0206046c696e6b046e756c6cc5ac0206ac0207097b2277223a302e357d01ac02010701
    When Rae saves in v2
    Then that writes the bytes 000300030003ec040c0a01000205000300480402030804020b0701280004008403c601c52017786d657368706e61f09f8c8d6263646c696e6b6c696e6b0541010241014400030100000203060101010b007d027602057469746c657702c3a904687265667701237e760101777c3f00000001ac02010700

  @VTWO-1
  Scenario: An update in v2 can have a gap
    Given an empty manuscript
    When Rae is sent v2 000100024702030002040007070104000a00840c08786d65736870616305410103010000020306000105000100
    Then Rae has the canonical form `<p>a</p>`
    When Rae is sent v2 000002470001040001840301620100000001010300
    Then Rae has the canonical form `<p>abc</p>`

  @VTWO-2
  Scenario Outline: An update in v2 with <fault> is refused
    Given an empty manuscript
    When Rae is sent v2 <update>
    Then that ends in the error <error>

    Examples:
      | fault                      | update                                                              | error            |
      | an unknown first byte      | 01 00 00 00 00 00 0100 00 00 00 00 00                               | malformed_update |
      | a byte after its end       | 00 00 00 00 00 00 0100 00 00 00 00 00 00                            | malformed_update |
      | a column that is too short | 00 00 0107 00 00 0100 0100 00 00 00 01 01 00 00                     | malformed_update |
      | text that no string uses   | 00 00 00 00 00 00 020161 00 00 00 00 00                             | malformed_update |
      | a struct of no units       | 00 00 0107 00 00 0100 0100 00 00 0100 01 01 00 00                   | malformed_update |
      | a billion structs          | 00 00 0107 00 00 0100 0100 00 00 0641fe93ebdc03 01 8094ebdc03 00 00 | limit_exceeded   |

  @RICH-7
  Scenario: Paths in another root start at the fragment
    Given an empty manuscript in the root default
    And its text is at [1, 0]
    When each writer is sent v1 0106090007010764656661756c74030170070009000604000901036f6e658709000301700700090506040009060374776f00
    And Rae formats from 0 to 3 with `{"em":{}}`
    And Sam runs `{"op":"insert","parent":[],"index":2,"xml":"<hr/>"}`
    And the writers sync
    Then each writer has the canonical form `<p>one</p><p>two</p><hr/>`
    And Sam reads the runs `[{"insert":"two","attributes":{"em":{}}}]`
    And Sam encodes 3 in [], held right, as 01 07 64656661756c74 00
