Feature: Signed statements
  Signed bytes, signatures and tokens come from Node's crypto module: js/test/statements.test.js computes them again.
  "signed_for" and "signed_under" give the address and the tag that were really signed, where those differ.

  Background:
    Given Olga hosts `<svg/>`
    And Olga hosts `<svg/>` at b.example/d.svg
    And Olga forks main as draft

  @SIG-1
  Scenario: A challenge answer signs exactly these bytes
    When this answer is shown to main:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | nonce     | 000102030405060708090a0b0c0d0e0f |
      | signed    | 0000000c787478702d617574682d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature | c335a8a7162417f99ed56167f3c3fc2eca470751e1c1d08f4387110913feffc2402249839bc59fa2980ab73828fecb63573b15dfa2800c280f02514a8dba5104 |
    Then the request is accepted

  @SIG-2
  Scenario: A challenge answer is rejected on another host
    When this answer is shown to b.example/d.svg@main:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | nonce     | 000102030405060708090a0b0c0d0e0f |
      | signed    | 0000000c787478702d617574682d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature | c335a8a7162417f99ed56167f3c3fc2eca470751e1c1d08f4387110913feffc2402249839bc59fa2980ab73828fecb63573b15dfa2800c280f02514a8dba5104 |
    Then the request is rejected with bad_signature, blaming key Pat

  @SIG-2
  Scenario: A challenge answer is rejected for another session
    When this answer is shown to draft:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | nonce     | 000102030405060708090a0b0c0d0e0f |
      | signed    | 0000000c787478702d617574682d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature | c335a8a7162417f99ed56167f3c3fc2eca470751e1c1d08f4387110913feffc2402249839bc59fa2980ab73828fecb63573b15dfa2800c280f02514a8dba5104 |
    Then the request is rejected with bad_signature, blaming key Pat

  @SIG-2
  Scenario: A challenge answer is rejected under the wrong domain tag
    When this answer is shown to main:
      | signer       | Pat |
      | session      | a.example/d.svg@main |
      | nonce        | 000102030405060708090a0b0c0d0e0f |
      | signed_under | xtxp-bind-v0 |
      | signed       | 0000000c787478702d62696e642d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature    | 8872f9d1fb0ce6aadbca8531c2c5508618be13b54c420fe9e7308180b71d382c4574e4ab258a9dc5cfd34e599e63fc954dd7fe1852e2d486ae6337d8c12bd102 |
    Then the request is rejected with bad_signature, blaming key Pat

  @SIG-1
  Scenario: A binding signs exactly these bytes
    When this binding is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | client    | 3735928559 |
      | signed    | 0000000c787478702d62696e642d76300000000800000000deadbeef00000014612e6578616d706c652f642e737667406d61696e |
      | signature | d06a9a4acc8de36efb40b9b0ca19e68f50f3f4e620b31df11c32311eaf32f6582f6185be281ced712bd45d88878e86f3596a4ebf434cdf3692178c11b7d10f07 |
    Then the request is accepted

  @SIG-2
  Scenario: A binding is rejected on another host
    When this binding is shown to b.example/d.svg@main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | client    | 3735928559 |
      | signed    | 0000000c787478702d62696e642d76300000000800000000deadbeef00000014612e6578616d706c652f642e737667406d61696e |
      | signature | d06a9a4acc8de36efb40b9b0ca19e68f50f3f4e620b31df11c32311eaf32f6582f6185be281ced712bd45d88878e86f3596a4ebf434cdf3692178c11b7d10f07 |
    Then the request is rejected with wrong_address, blaming key Olga
    When this binding is shown to b.example/d.svg@main:
      | signer     | Olga |
      | session    | b.example/d.svg@main |
      | client     | 3735928559 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000c787478702d62696e642d76300000000800000000deadbeef00000014612e6578616d706c652f642e737667406d61696e |
      | signature  | d06a9a4acc8de36efb40b9b0ca19e68f50f3f4e620b31df11c32311eaf32f6582f6185be281ced712bd45d88878e86f3596a4ebf434cdf3692178c11b7d10f07 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A binding is rejected for another session
    When this binding is shown to draft:
      | signer     | Olga |
      | session    | a.example/d.svg@draft |
      | client     | 3735928559 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000c787478702d62696e642d76300000000800000000deadbeef00000014612e6578616d706c652f642e737667406d61696e |
      | signature  | d06a9a4acc8de36efb40b9b0ca19e68f50f3f4e620b31df11c32311eaf32f6582f6185be281ced712bd45d88878e86f3596a4ebf434cdf3692178c11b7d10f07 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A binding is rejected under the wrong domain tag
    When this binding is shown to main:
      | signer       | Olga |
      | session      | a.example/d.svg@main |
      | client       | 3735928559 |
      | signed_under | xtxp-grant-v0 |
      | signed       | 0000000d787478702d6772616e742d76300000000800000000deadbeef00000014612e6578616d706c652f642e737667406d61696e |
      | signature    | 5280bedf56757a1b1a43fd41890deaac58967d0ad7cc316c4b6bfc6327b0775931a044d4cc576617b7b16595ade1d5f8fe96d8f8833b9133303402148cdd5507 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-1
  Scenario: A grant signs exactly these bytes
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | write |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is accepted
    And Pat has write access to main

  @SIG-2
  Scenario: A grant is rejected on another host
    When this grant is shown to b.example/d.svg@main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | write |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is rejected with wrong_address, blaming key Olga
    When this grant is shown to b.example/d.svg@main:
      | signer     | Olga |
      | session    | b.example/d.svg@main |
      | to         | Pat |
      | level      | write |
      | serial     | 1 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature  | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A grant is rejected for another session
    When this grant is shown to draft:
      | signer     | Olga |
      | session    | a.example/d.svg@draft |
      | to         | Pat |
      | level      | write |
      | serial     | 1 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature  | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A grant is rejected under the wrong domain tag
    When this grant is shown to main:
      | signer       | Olga |
      | session      | a.example/d.svg@main |
      | to           | Pat |
      | level        | write |
      | serial       | 1 |
      | signed_under | xtxp-trust-v0 |
      | signed       | 0000000d787478702d74727573742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature    | cc9d688ff03d75785b9584b10951eaf9537645db7aaa3e07f398ed33f602cd2b267dbdf03ba5679b1f67168b0f84523f4d34216771e7bdd9beaec30a1f7c1803 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-1
  Scenario: A trust signs exactly these bytes
    When this trust is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | source    | c.example/d.svg@main |
      | state     | active |
      | serial    | 1 |
      | signed    | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is accepted

  @SIG-2
  Scenario: A trust is rejected on another host
    When this trust is shown to b.example/d.svg@main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | source    | c.example/d.svg@main |
      | state     | active |
      | serial    | 1 |
      | signed    | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is rejected with wrong_address, blaming key Olga
    When this trust is shown to b.example/d.svg@main:
      | signer     | Olga |
      | session    | b.example/d.svg@main |
      | source     | c.example/d.svg@main |
      | state      | active |
      | serial     | 1 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature  | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A trust is rejected for another session
    When this trust is shown to draft:
      | signer     | Olga |
      | session    | a.example/d.svg@draft |
      | source     | c.example/d.svg@main |
      | state      | active |
      | serial     | 1 |
      | signed_for | a.example/d.svg@main |
      | signed     | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature  | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-2
  Scenario: A trust is rejected under the wrong domain tag
    When this trust is shown to main:
      | signer       | Olga |
      | session      | a.example/d.svg@main |
      | source       | c.example/d.svg@main |
      | state        | active |
      | serial       | 1 |
      | signed_under | xtxp-grant-v0 |
      | signed       | 0000000d787478702d6772616e742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature    | ae72b418478822656a56525fd00ba15fd84ab68c00a6443489a2c3b301e6f17d9b1ffa9661eede437e0b5b6dc65b2d7d7ef71e6638e66eee49ddbf747f363e0e |
    Then the request is rejected with bad_signature, blaming key Olga

  @SIG-1
  Scenario: A token signs exactly these bytes
    When this token is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | level     | read |
      | expires   | 1800000000 |
      | now       | 1799999999 |
      | signed    | 0000000d787478702d746f6b656e2d7630000000047265616400000014612e6578616d706c652f642e737667406d61696e00000008000000006b49d200 |
      | signature | 8426696f40694531d13ab697dff9438f51b5585d9983de06751c7f494f548b708032db86f3fd8b91922a8e985fda332cd0caa86aff0a8bdeec70a1c3914c1c0e |
      | token     | AQAAAABrSdIAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1yEJmlvQGlFMdE6tpff-UOPUbVYXZmD3gZ1HH9JT1SLcIAy24bz_YuRkiqOmF_aMyzQyqhq_wqL3uxwocORTBwO |
    Then the request is accepted

  @SIG-2
  Scenario: A token is rejected on another host
    When this token is shown to b.example/d.svg@main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | level     | read |
      | expires   | 1800000000 |
      | now       | 1799999999 |
      | signed    | 0000000d787478702d746f6b656e2d7630000000047265616400000014612e6578616d706c652f642e737667406d61696e00000008000000006b49d200 |
      | signature | 8426696f40694531d13ab697dff9438f51b5585d9983de06751c7f494f548b708032db86f3fd8b91922a8e985fda332cd0caa86aff0a8bdeec70a1c3914c1c0e |
      | token     | AQAAAABrSdIAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1yEJmlvQGlFMdE6tpff-UOPUbVYXZmD3gZ1HH9JT1SLcIAy24bz_YuRkiqOmF_aMyzQyqhq_wqL3uxwocORTBwO |
    Then the request is rejected with invalid_token, blaming key Olga

  @SIG-2
  Scenario: A token is rejected for another session
    When this token is shown to draft:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | level     | read |
      | expires   | 1800000000 |
      | now       | 1799999999 |
      | signed    | 0000000d787478702d746f6b656e2d7630000000047265616400000014612e6578616d706c652f642e737667406d61696e00000008000000006b49d200 |
      | signature | 8426696f40694531d13ab697dff9438f51b5585d9983de06751c7f494f548b708032db86f3fd8b91922a8e985fda332cd0caa86aff0a8bdeec70a1c3914c1c0e |
      | token     | AQAAAABrSdIAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1yEJmlvQGlFMdE6tpff-UOPUbVYXZmD3gZ1HH9JT1SLcIAy24bz_YuRkiqOmF_aMyzQyqhq_wqL3uxwocORTBwO |
    Then the request is rejected with invalid_token, blaming key Olga

  @SIG-2
  Scenario: A token is rejected under the wrong domain tag
    When this token is shown to main:
      | signer       | Olga |
      | session      | a.example/d.svg@main |
      | level        | read |
      | expires      | 1800000000 |
      | now          | 1799999999 |
      | signed_under | xtxp-auth-v0 |
      | signed       | 0000000c787478702d617574682d7630000000047265616400000014612e6578616d706c652f642e737667406d61696e00000008000000006b49d200 |
      | signature    | e992d1773a3d942c96b0d58d6db30f05f94f39164656da2c37a2333a34ef7f5272430374895a2aac926548015210f3af0a00f75f653dc25e03e9749487337d0b |
      | token        | AQAAAABrSdIAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1zpktF3Oj2ULJaw1Y1tsw8F-U85FkZW2iw3ojM6NO9_UnJDA3SJWiqskmVIAVIQ868KAPdfZT3CXgPpdJSHM30L |
    Then the request is rejected with invalid_token, blaming key Olga

  @SIG-3
  Scenario: A used nonce is rejected
    When this answer is shown to main:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | nonce     | 000102030405060708090a0b0c0d0e0f |
      | signed    | 0000000c787478702d617574682d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature | c335a8a7162417f99ed56167f3c3fc2eca470751e1c1d08f4387110913feffc2402249839bc59fa2980ab73828fecb63573b15dfa2800c280f02514a8dba5104 |
    Then the request is accepted
    When this answer is shown to main:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | nonce     | 000102030405060708090a0b0c0d0e0f |
      | signed    | 0000000c787478702d617574682d763000000009612e6578616d706c6500000014612e6578616d706c652f642e737667406d61696e00000010000102030405060708090a0b0c0d0e0f |
      | signature | c335a8a7162417f99ed56167f3c3fc2eca470751e1c1d08f4387110913feffc2402249839bc59fa2980ab73828fecb63573b15dfa2800c280f02514a8dba5104 |
    Then the request is rejected with nonce_used, blaming key Pat

  @SIG-1
  Scenario: A grant to everyone signs a star
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | * |
      | level     | read |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000012a000000047265616400000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 5f86ab4e0deea720a255df11df78532eee477bbed41f15098884dfb652f4beac343f3880d9a54144aec51545f393278a63d2fd865d74098bef9d75d3669fdc0d |
    Then the request is accepted
    And Quinn has read access to main

  @SIG-4
  Scenario: An old grant sent again after a revocation is rejected
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | write |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is accepted
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | none |
      | serial    | 2 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b394000000046e6f6e6500000014612e6578616d706c652f642e737667406d61696e000000080000000000000002 |
      | signature | 9453777f640138012b9598a6a3e3c25919f1b5de4cc92aa559163818dd57a9bc8e04ae63fa03adabcd90633d8dc53ecb39e1f5a7d18cac6dbf9dcd3df7397506 |
    Then the request is accepted
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | write |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is rejected with stale_serial
    And Pat has no access to main

  @SIG-4
  Scenario: An old trust sent again after its release is rejected
    When this trust is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | source    | c.example/d.svg@main |
      | state     | active |
      | serial    | 1 |
      | signed    | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is accepted
    When this trust is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | source    | c.example/d.svg@main |
      | state     | released |
      | serial    | 2 |
      | signed    | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000872656c656173656400000014612e6578616d706c652f642e737667406d61696e000000080000000000000002 |
      | signature | 9479f99155bed077eabc271363e6cdabef7fd76367a74f8882bfbb1c3f3579c3b41d1637271f237e0fc68dc49962fd2549194d5c619c82bb169443576b8f5900 |
    Then the request is accepted
    When this trust is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | source    | c.example/d.svg@main |
      | state     | active |
      | serial    | 1 |
      | signed    | 0000000d787478702d74727573742d763000000014632e6578616d706c652f642e737667406d61696e0000000661637469766500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | f657207e44c9b1567af66d7d7b852c551ab84c6d6044080d114335c601cf329d4bf6bf3154d1c8163d616cb0957ce3fcc816e686c6d29a0e6c09680cb33da002 |
    Then the request is rejected with stale_serial

  @SIG-4
  Scenario: A grant signed by anyone but the owner is rejected
    When this grant is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | to        | Pat |
      | level     | write |
      | serial    | 1 |
      | signed    | 0000000d787478702d6772616e742d7630000000208139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b39400000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000001 |
      | signature | 19a3c3026a78a96bc2aa6c96cc1abee9408041906d0f06bc0072212062ade3e266bfce32244faf0b58a3ffe8205c4bc030448de7fb0f8eddbd4b232f03ac9603 |
    Then the request is accepted
    When this grant is shown to main:
      | signer    | Pat |
      | session   | a.example/d.svg@main |
      | to        | Quinn |
      | level     | write |
      | serial    | 2 |
      | signed    | 0000000d787478702d6772616e742d763000000020ed4928c628d1c2c6eae90338905995612959273a5c63f93636c14614ac8737d100000005777269746500000014612e6578616d706c652f642e737667406d61696e000000080000000000000002 |
      | signature | a2757229a4a55dfffd64c85c10b31661014657da480f92c35d036db23f7e4becad834897c46e64cfc145b526c7c45b65110657a43a361827c2fcc5eb55b45c09 |
    Then the request is rejected with not_owner, blaming key Pat
    And Quinn has no access to main

  @SIG-5
  Scenario: A token is rejected from the second at which it expires
    When this token is shown to main:
      | signer    | Olga |
      | session   | a.example/d.svg@main |
      | level     | read |
      | expires   | 1800000000 |
      | now       | 1800000000 |
      | signed    | 0000000d787478702d746f6b656e2d7630000000047265616400000014612e6578616d706c652f642e737667406d61696e00000008000000006b49d200 |
      | signature | 8426696f40694531d13ab697dff9438f51b5585d9983de06751c7f494f548b708032db86f3fd8b91922a8e985fda332cd0caa86aff0a8bdeec70a1c3914c1c0e |
      | token     | AQAAAABrSdIAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1yEJmlvQGlFMdE6tpff-UOPUbVYXZmD3gZ1HH9JT1SLcIAy24bz_YuRkiqOmF_aMyzQyqhq_wqL3uxwocORTBwO |
    Then the request is rejected with token_expired, blaming key Olga
