// Computes the keys, signed bytes, signatures and tokens in the session vectors again.
import assert from 'node:assert/strict'
import { createPublicKey, sign } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { test } from 'node:test'
import { privateKey, signedBytes, tokenText } from './statements.js'

const folder = new URL('../../vectors/session_signatures/', import.meta.url)

for (const file of readdirSync(folder)) {
  test(`signatures: ${file}`, () => {
    const { keys, steps } = JSON.parse(readFileSync(new URL(file, folder), 'utf8'))
    for (const pair of Object.values(keys)) {
      const der = createPublicKey(privateKey(pair.seed)).export({ format: 'der', type: 'spki' })
      assert.equal(der.subarray(-32).toString('hex'), pair.public)
    }
    const statements = steps.flatMap((/** @type {Record<string, any>} */ step) => step.statement ?? [])
    assert.ok(statements.length > 0)
    for (const st of statements) {
      const signed = signedBytes(st, (name) => keys[name].public)
      const signature = sign(null, signed, privateKey(keys[st.signer].seed))
      assert.equal(st.signed, signed.toString('hex'))
      assert.equal(st.signature, signature.toString('hex'))
      if (st.kind === 'token') assert.equal(st.token, tokenText(st, keys[st.signer].public, signature))
    }
  })
}
