/** A refusal. It has changed nothing. */
export class XtxpError extends Error {
  /**
   * @param {string} code one of the specification's error codes, or `unsupported_xml`
   * @param {string} message
   */
  constructor(code, message) {
    super(`${code}: ${message}`)
    this.name = 'XtxpError'
    /** The stable name of the cause. */
    this.code = code
  }
}
