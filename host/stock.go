package host

import "net/http"

// stock is what a host knows of a client that speaks only Yjs's protocol.
type stock struct{}

func newStock(*http.Request, bool) stock { return stock{} }
