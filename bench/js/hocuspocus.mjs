// Serves @hocuspocus/server on loopback for bench/net, with no hooks and no storage.
// The argument is its flushDelay, in milliseconds.
import { Server } from '@hocuspocus/server'

const server = new Server({
  address: '127.0.0.1',
  port: 0,
  quiet: true,
  flushDelay: Number(process.argv[2]),
  timeout: 600_000 // the generator's idle clients send no awareness, which keeps real ones connected
})
await server.listen()
console.log(`listening at ${server.webSocketURL}`)
