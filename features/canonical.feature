Feature: Canonical form
  Two documents with the same tree have the same canonical bytes, however they were spelled.

  @CAN-1
  Scenario: The document hash is the SHA-256 of the canonical form
    Given the file `<a  b = 'é' ></a>`
    Then the import shows `<a b="é"/>`
    And the import has the hash e9829de4b6aae12fcf5e9c55ee817100d8ec3e9582b5313d5d6b004596637014

  Scenario Outline: <BEHAVIOUR>
    Given the file `<FILE>`
    Then the import shows `<CANONICAL>`

    @CAN-2
    Examples: Elements and text
      | BEHAVIOUR                                                 | FILE                                    | CANONICAL                               |
      | An element with no child closes itself                    | <a><b></b></a>                          | <a><b/></a>                             |
      | Whitespace is kept inside the root and dropped outside it | ␊ <a> <b/>␊␉</a>␊␊                      | <a> <b/>␊␉</a>                          |
      | Mixed content keeps its order                             | <p>one <b>two <i>three</i></b> four</p> | <p>one <b>two <i>three</i></b> four</p> |

    @CAN-3
    Examples: Escapes
      | BEHAVIOUR                                              | FILE                             | CANONICAL                  |
      | Text escapes only the ampersand and the less-than sign | <a>&amp;&lt;&gt;&quot;&apos;</a> | <a>&amp;&lt;>"'</a>        |
      | Character references become characters                 | <a>&#233;&#x1F30D;&#13;</a>      | <a>é🌍␍</a>                 |
      | An attribute value escapes the double quote too        | <a b='&amp;&lt;>"&apos;'/>       | <a b="&amp;&lt;>&quot;'"/> |

    @CAN-4
    Examples: Attributes
      | BEHAVIOUR                                           | FILE                                                       | CANONICAL                                                          |
      | Attributes sort as UTF-8 bytes                      | <a é="1" z="2" ab="3" a="4" Z="5" _="6"/>                  | <a Z="5" _="6" a="4" ab="3" z="2" é="1"/>                          |
      | Attributes sort by namespace before local name      | <a xmlns:p="urn:z" xmlns:q="urn:y" p:a="1" q:b="2" z="3"/> | <a xmlns:ns1="urn:y" xmlns:ns2="urn:z" z="3" ns1:b="2" ns2:a="1"/> |
      | A namespace sorts before one that it is a prefix of | <a xmlns:p="urn:xy" xmlns:q="urn:x" p:a="1" q:z="2"/>      | <a xmlns:ns1="urn:x" xmlns:ns2="urn:xy" ns1:z="2" ns2:a="1"/>      |
      | An empty attribute is kept                          | <a b=""/>                                                  | <a b=""/>                                                          |

    @CAN-5
    Examples: Other kinds of node
      | BEHAVIOUR                                             | FILE                                                        | CANONICAL                                     |
      | The XML declaration is left out                       | <?xml version="1.0" encoding="UTF-8" standalone="yes"?><a/> | <a/>                                          |
      | Nothing stands between top-level nodes                | <!--x-->␊<?p q?>␊<a/>␊<!--y-->                              | <!--x--><?p q?><a/><!--y-->                   |
      | A comment is not escaped                              | <a><!-- <b> & --><!----></a>                                | <a><!-- <b> & --><!----></a>                  |
      | A processing instruction loses only its leading space | <a><?p   q <r> ?><?s?><?t  ?></a>                           | <a><?p q <r> ?><?s?><?t?></a>                 |
      | A CDATA section is not escaped                        | <a>x<![CDATA[<b>&amp;]]>y</a>                               | <a>x<![CDATA[<b>&amp;]]>y</a>                 |
      | Adjacent and empty CDATA sections stay apart          | <a><![CDATA[x]]><![CDATA[]]><![CDATA[y]]></a>               | <a><![CDATA[x]]><![CDATA[]]><![CDATA[y]]></a> |
      | A DOCTYPE is trimmed and otherwise kept               | <!DOCTYPE   a  [ <!-- c --> <?p?> ] ><a/>                   | <!DOCTYPE a  [ <!-- c --> <?p?> ]><a/>        |

    @CAN-6
    Examples: Namespaces
      | BEHAVIOUR                                             | FILE                                                       | CANONICAL                                          |
      | SVG elements have no prefix                           | <s:svg xmlns:s="http://www.w3.org/2000/svg"><s:g/></s:svg> | <svg xmlns="http://www.w3.org/2000/svg"><g/></svg> |
      | The default namespace is declared wherever it changes | <svg xmlns="http://www.w3.org/2000/svg"><a xmlns=""><g xmlns="http://www.w3.org/2000/svg"/><b/></a><g/></svg> | <svg xmlns="http://www.w3.org/2000/svg"><a xmlns=""><g xmlns="http://www.w3.org/2000/svg"/><b/></a><g/></svg> |
      | A prefixed element leaves the default namespace alone | <svg xmlns="http://www.w3.org/2000/svg"><a xmlns="urn:x"><g xmlns="http://www.w3.org/2000/svg"/></a></svg> | <svg xmlns="http://www.w3.org/2000/svg" xmlns:ns1="urn:x"><ns1:a><g/></ns1:a></svg> |

    @CAN-7
    Examples: Prefixes
      | BEHAVIOUR                                                | FILE                                                                | CANONICAL                           |
      | An unused declaration is dropped                         | <a xmlns:p="urn:x"/>                                                | <a/>                                |
      | Other namespaces are numbered by first use               | <a><b xmlns="urn:z" xmlns:p="urn:y" p:c="1"/><d xmlns="urn:x"/></a> | <a xmlns:ns1="urn:z" xmlns:ns2="urn:y" xmlns:ns3="urn:x"><ns1:b ns2:c="1"/><ns3:d/></a> |
      | Fixed prefixes replace the author's                      | <a xmlns:l="http://www.w3.org/1999/xlink" xmlns:i="http://www.inkscape.org/namespaces/inkscape" xmlns:s="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd" l:href="1" i:label="2"><s:b/></a> | <a xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" xmlns:sodipodi="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd" xmlns:xlink="http://www.w3.org/1999/xlink" inkscape:label="2" xlink:href="1"><sodipodi:b/></a> |
      | An attribute in the SVG namespace has the prefix svg     | <svg xmlns="http://www.w3.org/2000/svg" xmlns:s="http://www.w3.org/2000/svg" s:x="1"/> | <svg xmlns="http://www.w3.org/2000/svg" xmlns:svg="http://www.w3.org/2000/svg" svg:x="1"/> |
      | The xml prefix is never declared                         | <a xml:lang="en"/>                                                  | <a xml:lang="en"/>                  |
      | A fixed prefix bound to another namespace means that one | <a xmlns:xlink="urn:x" xlink:href="1"/>                             | <a xmlns:ns1="urn:x" ns1:href="1"/> |
      | A namespace name is escaped like an attribute value      | <a xmlns="urn:x&amp;y"/>                                            | <ns1:a xmlns:ns1="urn:x&amp;y"/>    |

  @CAN-7
  Scenario: Declarations sort by prefix as text
    Given the file `<r><e xmlns="a:"/><e xmlns="b:"/><e xmlns="c:"/><e xmlns="d:"/><e xmlns="e:"/><e xmlns="f:"/><e xmlns="g:"/><e xmlns="h:"/><e xmlns="i:"/><e xmlns="j:"/></r>`
    Then the import shows `<r xmlns:ns1="a:" xmlns:ns10="j:" xmlns:ns2="b:" xmlns:ns3="c:" xmlns:ns4="d:" xmlns:ns5="e:" xmlns:ns6="f:" xmlns:ns7="g:" xmlns:ns8="h:" xmlns:ns9="i:"><ns1:e/><ns2:e/><ns3:e/><ns4:e/><ns5:e/><ns6:e/><ns7:e/><ns8:e/><ns9:e/><ns10:e/></r>`

  @CAN-2
  Scenario: An emptied text node is still a child
    Given the document `<a>x</a>`
    When Ana deletes 1 unit at 0 in [0]
    Then in the end everyone sees `<a></a>`

  @CAN-5
  Scenario: The end of a CDATA section inside one is split
    Given the document `<a><![CDATA[xy]]></a>`
    When Ana types `]]>` at 1 in [0, 0]
    Then in the end everyone sees `<a><![CDATA[x]]]]><![CDATA[>y]]></a>`

  @CAN-7
  Scenario: A namespace is no longer declared once its last user is removed
    Given the document `<a><b xmlns="urn:x"/><c xmlns="urn:y"/></a>`
    When Ana removes [0]
    Then in the end everyone sees `<a xmlns:ns1="urn:y"><ns1:c/></a>`

  @GEN-5
  Scenario: Formatting and embeds add nothing to text
    Given the document `<a>xy</a>`
    When Ana receives the update:
      | 9:0 | after 0:2 before 0:3 | format bold true        |
      | 9:1 | after 9:0 before 0:3 | embed {"image":"i.png"} |
      | 9:2 | after 0:3            | format bold null        |
    Then in the end everyone sees `<a>xy</a>`

  @GEN-6
  Scenario: Attribute values that are not strings read as JSON
    Given the document `<a/>`
    When Ana receives the update:
      | 9:0 | in 0:0 as b | value 7          |
      | 9:1 | in 0:0 as c | value 0.1        |
      | 9:2 | in 0:0 as d | value true       |
      | 9:3 | in 0:0 as e | value 1e21       |
      | 9:4 | in 0:0 as f | value ["x",null] |
    Then in the end everyone sees `<a b="7" c="0.1" d="true" e="1e+21" f="[&quot;x&quot;,null]"/>`

  @GEN-6
  Scenario: An undefined value or a nested type is no attribute
    Given the document `<a/>`
    When Ana receives the update:
      | 9:0 | in 0:0 as b | undefined |
      | 9:1 | in 0:0 as c | map       |
    Then in the end everyone sees `<a/>`

  @GEN-5
  Scenario: Only elements and texts are children
    Given the document `<a/>`
    When Ana receives the update:
      | 9:0 | in 0:0    | value "x" |
      | 9:1 | after 9:0 | map       |
    Then Ana sees `<a/>`
    When Ana inserts `<b/>` into the root at 1
    Then that fails with out_of_range
