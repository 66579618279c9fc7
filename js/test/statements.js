// The signed statements of the specification, on Node's crypto module. It shares no code with the Go package.
import { createPrivateKey } from 'node:crypto'

/** @typedef {Record<string, any>} Statement */

const PKCS8_ED25519 = '302e020100300506032b657004220420'

/** @param {string} seed 32 bytes in hex */
export function privateKey(seed) {
  return createPrivateKey({ key: Buffer.from(PKCS8_ED25519 + seed, 'hex'), format: 'der', type: 'pkcs8' })
}

/** @param {number} n */
function number(n) {
  const bytes = Buffer.alloc(8)
  bytes.writeBigUInt64BE(BigInt(n))
  return bytes
}

/**
 * @param {Statement} st
 * @param {(name: string) => string} publicKey gives a named key in hex
 */
export function signedBytes(st, publicKey) {
  const address = st.signed_for ?? st.session
  /** @type {Record<string, () => (string | Buffer)[]>} */
  const layouts = {
    answer: () => ['xtxp-auth-v0', address.split('/')[0], address, Buffer.from(st.nonce, 'hex')],
    binding: () => ['xtxp-bind-v0', number(st.client), address],
    grant: () => ['xtxp-grant-v0', st.to === '*' ? '*' : Buffer.from(publicKey(st.to), 'hex'), st.level, address, number(st.serial)],
    trust: () => ['xtxp-trust-v0', st.source, st.state, address, number(st.serial)],
    token: () => ['xtxp-token-v0', st.level, address, number(st.expires)],
  }
  const [tag, ...fields] = layouts[st.kind]()
  return Buffer.concat([st.signed_under ?? tag, ...fields].flatMap((field) => [number(Buffer.byteLength(field)).subarray(4), Buffer.from(field)]))
}

/**
 * @param {Statement} st
 * @param {string} publicKey in hex
 * @param {Buffer} signature
 */
export function tokenText(st, publicKey, signature) {
  const level = Buffer.of(['none', 'read', 'write'].indexOf(st.level))
  return Buffer.concat([level, number(st.expires), Buffer.from(publicKey, 'hex'), signature]).toString('base64url')
}
