Feature: Genesis
  Importing a file gives one update by client 0, and the same bytes everywhere.

  @plain @GEN-1
  Scenario: The published genesis comes out byte for byte
    Given the file `<svg xmlns="http://www.w3.org/2000/svg"><rect z="1" b="2" y="3"/></svg>`
    Then its genesis is the bytes:
      """
      01050000070105786d657368031f7b687474703a2f2f7777772e77332e6f72672f323030302f7376677d737667
      0700000003207b687474703a2f2f7777772e77332e6f72672f323030302f7376677d72656374
      28000001017a01770131280000010162017701322800000101790177013300
      """

  @plain @GEN-1
  Scenario: Attributes come before children, and children in document order
    Given the file `<a z="1"><b y="2"><c/></b><d/></a>`
    Then its genesis is:
      | 0:0 | in root xmesh | element a |
      | 0:1 | in 0:0 as z   | value "1" |
      | 0:2 | in 0:0        | element b |
      | 0:3 | in 0:2 as y   | value "2" |
      | 0:4 | in 0:2        | element c |
      | 0:5 | after 0:2     | element d |
    And the import finds the nodes {"0:0": [], "0:2": [0], "0:4": [0, 0], "0:5": [1], "0:1": null}

  @plain @GEN-1
  Scenario: A run of character data is one text, and takes a clock for each UTF-16 unit
    Given the file `<a>é&amp;🌍<b/></a>`
    Then its genesis is:
      | 0:0 | in root xmesh | element a  |
      | 0:1 | in 0:0        | text       |
      | 0:2 | in 0:1        | string é&🌍 |
      | 0:6 | after 0:1     | element b  |
    And the import has the state vector {"0": 7}

  @plain @GEN-2
  Scenario: Names are stored expanded, and declarations are not attributes
    Given the file `<p:a xmlns:p="urn:x" p:b="1" xml:lang="en"/>`
    Then its genesis is:
      | 0:0 | in root xmesh                                        | element {urn:x}a |
      | 0:1 | in 0:0 as {urn:x}b                                   | value "1"        |
      | 0:2 | in 0:0 as {http://www.w3.org/XML/1998/namespace}lang | value "en"       |

  @plain @GEN-3
  Scenario: Every other kind of node is a reserved element
    Given the file `<?xml version="1.0" encoding="UTF-8" standalone="no"?><!DOCTYPE a><a><!--c--><![CDATA[d]]><?p q?></a>`
    Then its genesis is:
      | 0:0  | in root xmesh        | element {https://xtxp.link/ns}xml-decl |
      | 0:1  | in 0:0 as version    | value "1.0"                            |
      | 0:2  | in 0:0 as standalone | value "no"                             |
      | 0:3  | after 0:0            | element {https://xtxp.link/ns}doctype  |
      | 0:4  | in 0:3               | text                                   |
      | 0:5  | in 0:4               | string a                               |
      | 0:6  | after 0:3            | element a                              |
      | 0:7  | in 0:6               | element {https://xtxp.link/ns}comment  |
      | 0:8  | in 0:7               | text                                   |
      | 0:9  | in 0:8               | string c                               |
      | 0:10 | after 0:7            | element {https://xtxp.link/ns}cdata    |
      | 0:11 | in 0:10              | text                                   |
      | 0:12 | in 0:11              | string d                               |
      | 0:13 | after 0:10           | element {https://xtxp.link/ns}pi       |
      | 0:14 | in 0:13 as target    | value "p"                              |
      | 0:15 | in 0:13              | text                                   |
      | 0:16 | in 0:15              | string q                               |

  @plain @GEN-3
  Scenario: An empty comment still has its text child
    Given the file `<a><!----></a>`
    Then its genesis is:
      | 0:0 | in root xmesh | element a                             |
      | 0:1 | in 0:0        | element {https://xtxp.link/ns}comment |
      | 0:2 | in 0:1        | text                                  |

  @linked @GEN-4
  Scenario: A linked genesis has the flag after the XML
    Given the file `<a><b/></a>`
    Then its genesis is:
      | 0:0 | in root xmesh        | element a        |
      | 0:1 | in 0:0               | element b        |
      | 0:2 | in root xtxp as tree | value "linked/1" |

  @linked @GEN-4
  Scenario: A linked genesis has the author's declarations after the flag
    Given the file `<a xmlns="urn:x" xmlns:p="urn:y"><b xmlns:q="urn:z"/></a>`
    Then its genesis is:
      | 0:0 | in root xmesh          | element {urn:x}a                          |
      | 0:1 | in 0:0                 | element {urn:x}b                          |
      | 0:2 | in root xtxp as tree   | value "linked/1"                          |
      | 0:3 | in root xtxp as ns 0 0 | value ["xmlns","urn:x","xmlns:p","urn:y"] |
      | 0:4 | in root xtxp as ns 0 1 | value ["xmlns:q","urn:z"]                 |
