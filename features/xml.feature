Feature: Reading XML
  A file is read as XML 1.0 with namespaces, or refused with the reason.

  Scenario Outline: <BEHAVIOUR>
    Given the file `<FILE>`
    Then the import shows `<CANONICAL>`

    @XML-2
    Examples: Line ends
      | BEHAVIOUR                                                        | FILE                                 | CANONICAL                         |
      | Line ends become line feeds everywhere                           | <a>x␍␊y␍z<!--␍␊--><![CDATA[␍␊]]></a> | <a>x␊y␊z<!--␊--><![CDATA[␊]]></a> |
      | A line break in an attribute is a space unless it is a reference | <a b="x␊y␉z&#10;␍␊"/>                | <a b="x y z␊ "/>                  |

    @XML-3
    Examples: Entities
      | BEHAVIOUR                                                 | FILE                                                             | CANONICAL                                                             |
      | An internal entity is expanded in text and attributes     | <!DOCTYPE a [<!ENTITY e "x">]><a b="&e;">&e;&e;</a>              | <!DOCTYPE a [<!ENTITY e "x">]><a b="x">xx</a>                         |
      | An entity may hold markup and other entities              | <!DOCTYPE a [<!ENTITY e "<b>&f;</b>"><!ENTITY f "x">]><a>&e;</a> | <!DOCTYPE a [<!ENTITY e "<b>&f;</b>"><!ENTITY f "x">]><a><b>x</b></a> |
      | An entity is expanded in a namespace declaration          | <!DOCTYPE a [<!ENTITY e "urn:x">]><a xmlns="&e;"/>               | <!DOCTYPE a [<!ENTITY e "urn:x">]><ns1:a xmlns:ns1="urn:x"/>          |
      | An entity is not expanded in a comment or a CDATA section | <!DOCTYPE a [<!ENTITY e "x">]><a><!--&e;--><![CDATA[&e;]]></a>   | <!DOCTYPE a [<!ENTITY e "x">]><a><!--&e;--><![CDATA[&e;]]></a>        |
      | An external DTD is named but not read                     | <!DOCTYPE a SYSTEM "a.dtd"><a/>                                  | <!DOCTYPE a SYSTEM "a.dtd"><a/>                                       |
      | A parameter entity may declare an entity                  | <!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'x'>">%p;]><a>&e;</a>      | <!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'x'>">%p;]><a>x</a>             |

    @XML-6
    Examples: Attribute declarations
      | BEHAVIOUR                                            | FILE                                                                   | CANONICAL                                                           |
      | Spaces collapse in an attribute declared as tokens   | <!DOCTYPE a [<!ATTLIST a b NMTOKENS #IMPLIED>]><a b=" x  y " c=" z "/> | <!DOCTYPE a [<!ATTLIST a b NMTOKENS #IMPLIED>]><a b="x y" c=" z "/> |
      | A default is applied only if it declares a namespace | <!DOCTYPE a [<!ATTLIST a xmlns CDATA "urn:x" b CDATA "1">]><a/>        | <!DOCTYPE a [<!ATTLIST a xmlns CDATA "urn:x" b CDATA "1">]><ns1:a xmlns:ns1="urn:x"/> |

  Scenario Outline: A file in <ENCODING> reads as the same characters
    Given the file with the bytes <BYTES>
    Then the import shows `<a>é</a>`

    Examples:
      | ENCODING                     | BYTES                                   |
      | UTF-8 with a byte order mark | efbbbf 3c613e c3a9 3c2f613e             |
      | little-endian UTF-16         | fffe 3c0061003e00 e900 3c002f0061003e00 |
      | big-endian UTF-16            | feff 003c0061003e 00e9 003c002f0061003e |
      | ISO-8859-1                   | 3c3f786d6c2076657273696f6e3d22312e302220656e636f64696e673d2249534f2d383835392d31223f3e 3c613e e9 3c2f613e |

  @XML-10
  Scenario: XML 1.1 has more line ends
    # <?xml version="1.1"?><a>, then U+0085, U+2028, and CR with U+0085
    Given the file with the bytes 3c3f786d6c2076657273696f6e3d22312e31223f3e3c613e c285 e280a8 0dc285 3c2f613e
    Then the import shows `<a>␊␊␊</a>`

  @XML-10
  Scenario: XML 1.1 refuses a restricted character that stands for itself
    # <?xml version="1.1"?><a>, then U+0080
    Given the file with the bytes 3c3f786d6c2076657273696f6e3d22312e31223f3e3c613e c280 3c2f613e
    Then importing it fails with malformed_xml

  @XML-10
  Scenario: XML 1.0 refuses a reference to a control character
    Given the file `<?xml version="1.0"?><a>&#1;</a>`
    Then importing it fails with malformed_xml

  @XML-1
  Scenario: Bytes that are not UTF-8 are refused
    Given the file with the bytes 3c613e e9 3c2f613e
    Then importing it fails with malformed_xml

  @XML-1
  Scenario: A fault is reported with its line
    Given the file:
      """
      <a>
        <b>
        </c>
      </a>
      """
    Then importing it fails with malformed_xml on line 3

  Scenario Outline: <FAULT> is refused
    Given the file `<FILE>`
    Then importing it fails with <CODE>

    @XML-1
    Examples: Ill-formed files
      | FAULT                                    | FILE                                                 | CODE          |
      | An empty file                            |                                                      | malformed_xml |
      | An unclosed element                      | <a><b></b>                                           | malformed_xml |
      | A second root                            | <a/><b/>                                             | malformed_xml |
      | Text beside the root                     | <a/>x                                                | malformed_xml |
      | A repeated attribute                     | <a b="1" b="2"/>                                     | malformed_xml |
      | An attribute repeated under two prefixes | <a xmlns:p="urn:x" xmlns:q="urn:x" p:b="1" q:b="2"/> | malformed_xml |
      | An attribute with no space before it     | <a b="1"c="2"/>                                      | malformed_xml |
      | An undeclared prefix                     | <p:a/>                                               | malformed_xml |
      | A reference to a surrogate               | <a>&#xD800;</a>                                      | malformed_xml |
      | A control character                      | <a>␁</a>                                             | malformed_xml |
      | A double hyphen in a comment             | <a><!-- -- --></a>                                   | malformed_xml |
      | A late XML declaration                   | <a/><?xml version="1.0"?>                            | malformed_xml |
      | An entity that contains itself           | <!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>           | malformed_xml |

    @XML-4
    Examples: Entities that cannot be resolved
      | FAULT               | FILE                                                    | CODE              |
      | An undefined entity | <a>&nbsp;</a>                                           | unresolved_entity |
      | An external entity  | <!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a> | unresolved_entity |

    @XML-5
    Examples: Bad declarations
      | FAULT                     | FILE                                 | CODE          |
      | An entity with no value   | <!DOCTYPE a [<!ENTITY e>]><a/>       | malformed_xml |
      | An unclosed content model | <!DOCTYPE a [<!ELEMENT a (b,c>]><a/> | malformed_xml |

  @XML-9
  Scenario: An unknown encoding is refused
    Given the file `<?xml version="1.0" encoding="no-such-encoding"?><a/>`
    Then importing it fails with unknown_encoding

  @XML-7
  Scenario: An element with a reserved name is refused
    Given the file `<a><comment xmlns="https://xtxp.link/ns"/></a>`
    Then importing it fails with reserved_name

  @XML-8
  Scenario: Entities that expand to a terabyte are refused
    Given the file:
      """
      <!DOCTYPE r [
      <!ENTITY a "0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789">
      <!ENTITY b "&a;&a;&a;&a;&a;&a;&a;&a;&a;&a;">
      <!ENTITY c "&b;&b;&b;&b;&b;&b;&b;&b;&b;&b;">
      <!ENTITY d "&c;&c;&c;&c;&c;&c;&c;&c;&c;&c;">
      <!ENTITY e "&d;&d;&d;&d;&d;&d;&d;&d;&d;&d;">
      <!ENTITY f "&e;&e;&e;&e;&e;&e;&e;&e;&e;&e;">
      <!ENTITY g "&f;&f;&f;&f;&f;&f;&f;&f;&f;&f;">
      <!ENTITY h "&g;&g;&g;&g;&g;&g;&g;&g;&g;&g;">
      <!ENTITY i "&h;&h;&h;&h;&h;&h;&h;&h;&h;&h;">
      <!ENTITY j "&i;&i;&i;&i;&i;&i;&i;&i;&i;&i;">
      <!ENTITY k "&j;&j;&j;&j;&j;&j;&j;&j;&j;&j;">
      ]><r>&k;</r>
      """
    Then importing it fails with limit_exceeded
