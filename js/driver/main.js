/**
 * The adaptor of this module, for `xtxp replay --impl`: docs/adaptors.md has the protocol.
 * It also lends Yjs replicas to the differential tests in interop/.
 * Each function that a file in commands/ exports is a command of that name.
 */

import { readdirSync } from 'node:fs'
import { createInterface } from 'node:readline'

/**
 * A command gets the request, the replica that its `id` names, and all replicas by ID.
 * @typedef {(request: any, tree: Tree, replicas: Map<number, Tree>) => object | void} Command
 */
/** @import { Tree } from '../src/index.js' */

// Standard output carries only answers, and Yjs logs with console.log.
console.log = console.error

const folder = new URL('commands/', import.meta.url)
const modules = await Promise.all(readdirSync(folder).map((file) => import(new URL(file, folder).href)))
/** @type {Map<string, Command>} */
const commands = new Map(modules.flatMap((module) => Object.entries(module)))
const replicas = new Map()

/** @param {{ do: string, id: number }} request */
async function answer(request) {
  try {
    const command = commands.get(request.do)
    if (!command) throw new Error(`there is no command ${request.do}`)
    return (await command(request, replicas.get(request.id), replicas)) ?? {}
  } catch (error) {
    const { code, stack } = /** @type {Error & { code?: string }} */ (error)
    return { failure: stack ?? String(error), code }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)))}\n`)
}
