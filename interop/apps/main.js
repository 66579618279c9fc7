/**
 * Lends the replicas of one file in this folder to the Go tests: `node main.js jupyter`.
 * The file's `open` makes a replica, and each other function that it exports is a request to one.
 */

import { createInterface } from 'node:readline'

// Standard output carries only answers, and Yjs logs with console.log.
console.log = console.error

const commands = await import(`./${process.argv[2]}.js`)
const replicas = new Map()

/** @param {{ do: string, id: number }} request */
async function answer(request) {
  if (request.do === 'open') replicas.set(request.id, commands.open(request))
  else if (request.do === 'close') replicas.delete(request.id)
  else return commands[request.do](request, replicas.get(request.id))
  return {}
}

for await (const line of createInterface({ input: process.stdin })) {
  const result = await answer(JSON.parse(line)).catch((error) => ({ failure: error.stack ?? String(error) }))
  process.stdout.write(`${JSON.stringify(result ?? {})}\n`)
}

// An application may have left timers running.
process.exit()
