Feature: Export
  Exported XML is always well-formed, and text in it never becomes markup.

  Scenario: Every kind of node reads back as it was
    Given the file `<?xml version="1.0" standalone="yes"?><!DOCTYPE a><!--x--><a>t<![CDATA[<d>]]><?p q?></a>`
    Then the import exports XML that reads as `<!DOCTYPE a><!--x--><a>t<![CDATA[<d>]]><?p q?></a>`
    And the import exports XML with `standalone="yes"`

  Scenario: Tabs and line breaks in values and text read back as they were
    Given the file `<a b="&#9;&#10;&#13;">&#13;&#10;</a>`
    Then the import exports XML that reads as `<a b="␉␊␍">␍␊</a>`

  @XML-10
  Scenario: An export of XML 1.1 escapes its line ends and restricted characters
    Given the file `<?xml version="1.1"?><a b="&#1;&#x85;">&#x7F;&#x80;&#x85;&#x2028;&#1;</a>`
    Then the import exports XML with `<a b="&#x1;&#x85;">&#x7F;&#x80;&#x85;&#x2028;&#x1;</a>`

  Scenario: A file in another encoding reads back as it was
    Given the file with the bytes 3c3f786d6c2076657273696f6e3d22312e302220656e636f64696e673d2249534f2d383835392d31223f3e 3c613e e9 3c2f613e
    Then the import exports XML that reads as `<a>é</a>`

  @linked
  Scenario: The author's prefixes are kept, also one that only a value uses
    Given the file `<w:a xmlns:w="urn:w" xmlns:xs="urn:xs"><w:b type="xs:string"/></w:a>`
    Then the import exports XML with `<w:a xmlns:w="urn:w" xmlns:xs="urn:xs"><w:b type="xs:string"/></w:a>`

  @linked
  Scenario: Two prefixes for one namespace are kept apart
    Given the file `<a xmlns:p="urn:x" xmlns:q="urn:x"><p:b q:k="1"/><q:b p:k="2"/></a>`
    Then the import exports XML with `<p:b q:k="1"/><q:b p:k="2"/>`

  @linked
  Scenario: The prefixes of inserted XML are kept
    Given the document `<a/>`
    When Ana inserts `<m:b xmlns:m="urn:m"/>` into the root at 0
    Then in the end everyone exports XML with `<m:b xmlns:m="urn:m"/>`

  @plain
  Scenario: A plain document is exported with the canonical prefixes
    Given the file `<w:a xmlns:w="urn:w"/>`
    Then the import exports XML with `<ns1:a xmlns:ns1="urn:w"/>`

  Scenario: A node keeps its namespace when it moves to where its prefix means another
    Given the document `<a><b xmlns:p="urn:x"><p:c id="c" p:k="1"/></b><p:d id="d" xmlns:p="urn:y"/></a>`
    When Ana moves #c into #d at 0
    Then in the end everyone exports XML that reads as `<a xmlns:ns1="urn:y" xmlns:ns2="urn:x"><b/><ns1:d id="d"><ns2:c id="c" ns2:k="1"/></ns1:d></a>`

  Scenario: The end of a CDATA section that concurrent edits form in text stays text
    Given the document `<a>]</a>`
    When Ana types `]` at 0 in [0]
    And Ben types `>` at 1 in [0]
    Then in the end everyone sees `<a>]]></a>`
    And in the end everyone exports XML that reads as `<a>]]></a>`

  Scenario: The end of a CDATA section across two text nodes stays text
    Given the document `<a/>`
    When Ana inserts `]]` into the root at 0
    And Ben inserts `>` into the root at 0
    Then in the end everyone exports XML that reads as `<a>]]></a>`

  Scenario: A CDATA section is not ended by what concurrent edits form in it
    Given the document `<a><![CDATA[]<b/>]]></a>`
    When Ana types `]` at 0 in [0, 0]
    And Ben types `>` at 1 in [0, 0]
    Then in the end everyone exports XML that reads as `<a><![CDATA[]]]]><![CDATA[><b/>]]></a>`

  Scenario: A comment is not ended by what concurrent edits form in it
    Given the document `<a><!--x><b/>--></a>`
    When Ana types `-` at 1 in [0, 0]
    And Ben types `-` at 1 in [0, 0]
    Then in the end everyone sees `<a><!--x--><b/>--></a>`
    And in the end everyone exports XML that reads as `<a><!--x- -><b/>--></a>`

  Scenario: A comment may end in a hyphen
    Given the document `<a><!--x-y--></a>`
    When Ana deletes 1 unit at 2 in [0, 0]
    Then in the end everyone exports XML that reads as `<a><!--x- --></a>`

  Scenario: A processing instruction is not ended by what concurrent edits form in it
    Given the document `<a><?p x<b/>?></a>`
    When Ana types `?` at 1 in [0, 0]
    And Ben types `>` at 1 in [0, 0]
    Then in the end everyone sees `<a><?p x?><b/>?></a>`
    And in the end everyone exports XML that reads as `<a><?p x? ><b/>?></a>`
