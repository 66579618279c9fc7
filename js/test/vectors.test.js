import assert from 'node:assert/strict'
import { existsSync, readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { operationOf, run } from './runner.js'

/** What this module does not implement. Anything else that the runner does not know fails. */
const LEFT_OUT = {
  operations: ['session', 'outcomes'],
  steps: ['undo', 'redo', 'group', 'restore'],
  fields: ['export_contains', 'export_reads_as', 'pending_limit', 'xml_hex', 'root'],
  // Yjs takes the steps of rich vectors, applies updates and builds forks, and importXML takes text that is already decoded.
  errors: ['malformed_update', 'client_clash', 'malformed_snapshot', 'unknown_snapshot', 'content_collected', 'unknown_encoding'],
}

/** @param {Record<string, any>} vector */
function leftOut(vector) {
  const operation = operationOf(vector)
  if (LEFT_OUT.operations.includes(operation)) return `the operation ${operation}`
  if (vector.covers?.includes('POS-3')) return 'positions among moved children, which Yjs counts without the tree layer'
  let reason = ''
  JSON.stringify(vector, (key, value) => {
    if (LEFT_OUT.fields.includes(key)) reason ||= `the field ${key}`
    if (key === 'do' && operation !== 'rich' && LEFT_OUT.steps.includes(value)) reason ||= `the step ${value}`
    if (key === 'error' && (operation === 'rich' || LEFT_OUT.errors.includes(value))) reason ||= `the error ${value}`
    return value
  })
  return reason
}

/** @param {string} folder */
function replay(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.json'))
  assert(files.length > 0, `${folder} has no vectors`)
  for (const file of files.toSorted()) {
    const vector = JSON.parse(readFileSync(join(folder, file), 'utf8'))
    test(file, async (t) => {
      const reason = leftOut(vector)
      if (reason) return t.skip(`left out: ${reason}`)
      await run(vector).catch((error) => {
        const refused = (error.actual ?? error).code === 'unsupported_xml'
        if (!refused || vector.operation !== 'import' || !/<!DOCTYPE[^>]*\[/.test(vector.xml)) throw error
        t.skip('left out: declarations in the internal subset')
      })
    })
  }
}

const [own, shared] = ['../../vectors', '../../../shared/vectors'].map((path) => fileURLToPath(new URL(path, import.meta.url)))

describe('vectors', () => replay(own))
describe('published vectors', { skip: !existsSync(shared) && process.env.CI !== 'true' && `${shared} is absent` }, () => replay(shared))

describe('the runner fails', () => {
  const good = { operation: 'script', seed: '<a/>', peers: { ana: 1 }, steps: [], expect: { canonical: '<a/>' } }
  const { expect: _, ...silent } = good
  /** @type {[string, object, RegExp][]} */
  const cases = [
    ['an unknown operation', { ...good, operation: 'dance' }, /unknown operation/],
    ['an unknown field', { ...good, tempo: 1 }, /unknown field/],
    ['an unknown step', { ...good, steps: [{ do: 'dance' }] }, /unknown step/],
    ['an unknown expectation', { ...good, expect: { tempo: 1 } }, /unknown expectation/],
    ['a vector that expects nothing', silent, /expects nothing/],
    ['a wrong result', { ...good, expect: { canonical: '<b/>' } }, /deep-equal/],
    ['an error that does not come', { ...good, steps: [{ do: 'edit', peer: 'ana', ops: [], error: 'cycle' }] }, /Missing expected/],
  ]
  for (const [name, vector, message] of cases) test(name, () => assert.rejects(run(vector), message))
})
