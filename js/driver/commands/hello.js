/** What this module does not implement, and where stock Yjs departs from the specification. */

const LEFT_OUT = [
  ['host', 'export', 'restore', 'begin_group'],
  // Yjs counts positions among children without the tree layer.
  ['POS-3'],
  // Yjs applies updates, builds forks and takes the steps of rich vectors.
  ['malformed_update', 'client_clash', 'malformed_snapshot', 'unknown_snapshot', 'content_collected', 'invalid_value', 'malformed_position'],
  // Yjs undoes no step that someone has overwritten; version 13 shows no text directly in an element.
  ['UNDO-5', 'TYPE-6'],
  // Yjs does not bound what a v2 update expands to.
  ['VTWO-2'],
  // importXML takes text that is already decoded.
  ['unknown_encoding'],
].flat()

/** The names of vectors, by the reason why they fail. */
const DIFFERENCES = {
  'Yjs does not repair origins': [
    'two-inserts-whose-origins-cross',
    'the-worked-example-of-yata-with-the-unit-that-is-repaired',
    'the-rest-of-a-run-follows-its-repaired-start-however-the-run-is-cut',
    'the-right-origin-of-a-write-to-a-key-does-not-place-it',
  ],
  'Yjs integrates a unit with origins in two sequences': [
    'a-unit-with-origins-in-two-lists-is-collected-with-what-is-inside-it',
    'a-unit-with-one-origin-in-a-key-and-one-in-a-list-is-collected',
  ],
  'Yjs 13 cannot read weak links': ['weak-links-of-yrs-are-kept-beside-edits'],
  'Yjs keeps the form of a unit that came first': ['a-unit-under-a-live-parent-is-claimed-as-collected', 'a-surrogate-pair-is-repeated-as-two-u-fffd'],
}

export const hello = () => ({
  protocol: 1,
  name: 'The JavaScript module on Yjs',
  types: true,
  leaves_out: LEFT_OUT,
  known_differences: Object.fromEntries(Object.entries(DIFFERENCES).flatMap(([reason, names]) => names.map((name) => [name, reason]))),
})
