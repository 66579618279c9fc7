Feature: Guests
  A guest is a key that may not write to main. Each binding, session, grant and trust counts 256 bytes,
  and each edit here about 140.

  Background:
    Given Olga hosts `<svg><a/></svg>`
    And at most 1200 bytes are stored for a guest, and 1800 for all guests
    And Olga grants anyone read on main
    And Olga opens main as olga1, client 1

  @ADM-16
  Scenario: A guest cannot fill a fork without limit
    Given Quinn forks main as draft
    And Quinn opens draft as quinn1, client 3
    And quinn1 sets x to 1 on [0]
    And quinn1 sets x to 2 on [0]
    And quinn1 sets x to 3 on [0]
    And the request is accepted
    When quinn1 sets x to 4 on [0]
    Then the request is rejected with guest_limit, blaming key Quinn
    And session draft holds `<svg><a x="3"/></svg>`
    When Olga grants Quinn write on main
    And quinn1 sends its whole state
    Then session draft holds `<svg><a x="4"/></svg>`

  @ADM-16
  Scenario: A guest answers for what others write to the fork
    Given Quinn forks main as draft
    And Quinn grants Rita write on draft
    And Rita opens draft as rita1, client 4
    And rita1 sets x to 1 on [0]
    And the request is accepted
    When rita1 sets x to 2 on [0]
    Then the request is rejected with guest_limit, blaming key Quinn
    When Quinn grants Pat read on draft
    Then the request is rejected with guest_limit
    When Quinn grants Rita none on draft
    Then the request is accepted

  @ADM-16
  Scenario: The bindings and forks of guests are capped, for each and for all
    Given Quinn opens main as quinn1, client 3
    And Quinn opens main as quinn2, client 4
    And Quinn opens main as quinn3, client 5
    And Quinn forks main as draft
    And the request is accepted
    When Quinn forks main as more
    Then the request is rejected with guest_limit, blaming key Quinn
    When Quinn opens main as quinn4, client 6
    Then the request is rejected with guest_limit, blaming key Quinn
    When quinn1 sets x to 1 on [0]
    Then the request is rejected with guest_limit, blaming key Quinn
    Given Rita forks main as one
    And Rita forks main as two
    And Rita forks main as three
    And the request is accepted
    When Pat forks main as four
    Then the request is rejected with guest_limit, blaming key Pat
    When Olga forks main as four
    Then the request is accepted

  @ADM-16
  Scenario: The trust of a guest's fork is held at the cap, until the guest may write
    Given Quinn forks main as one
    And Quinn forks main as two
    And Quinn forks main as mirror
    And Quinn makes the trust of mirror in main active
    And olga1 sets x to 1 on [0]
    When olga1 sets x to 2 on [0]
    And olga1 sets x to 3 on [0]
    Then session main holds `<svg><a x="3"/></svg>`
    And session mirror holds `<svg><a x="1"/></svg>`
    When Quinn merges main into mirror
    Then the request is held with guest_limit
    When Olga grants Quinn write on main
    Then session mirror holds `<svg><a x="3"/></svg>`

  @ADM-16
  Scenario: Guests have few active trusts
    Given guests may have 1 active trust
    And Quinn forks main as one
    And Rita forks main as two
    And Quinn makes the trust of one in main active
    When Rita makes the trust of two in main active
    Then the request is rejected with guest_limit
    When Quinn makes the trust of one in main paused
    And Rita makes the trust of two in main active
    Then the request is accepted
