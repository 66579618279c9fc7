package host

import (
	"embed"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
)

//go:embed page
var pageFiles embed.FS

const pagePrefix = "_page/"

// The page runs only its own scripts. The document is drawn in a frame that
// runs none, and loads nothing but data: URLs.
const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; img-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	canvasPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'self'; sandbox allow-same-origin"
)

// PageLink returns the URL that opens a session in the live page. base is the
// host's URL, such as "https://example.com/docs", and address is "path" or
// "path@name". The token is in the fragment, which a browser does not send.
func PageLink(base, address, token string) string {
	query := url.Values{"doc": {address}, "token": {token}}.Encode()
	return strings.TrimSuffix(base, "/") + "/" + pagePrefix + "#" + strings.NewReplacer("%40", "@", "%2F", "/").Replace(query)
}

// servePage serves the page's socket, or the file called name.
func (h *Host) servePage(w http.ResponseWriter, r *http.Request, name string) {
	policy := pagePolicy
	switch name {
	case "socket":
		h.serveSocket(w, r, r.URL.Query().Get("doc"), speakPage)
		return
	case "":
		name = "index.html"
	case "canvas.html":
		policy = canvasPolicy
	}
	file, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	header.Set("Cache-Control", "no-cache")
	confine(header, policy)
	_, _ = w.Write(file) // fails only if the browser has gone
}
