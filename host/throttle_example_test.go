package host_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/store/bolt"
)

// Behind a CDN at 192.0.2.0/24, one client's flood does not shut out the next.
func ExampleOptions_trustedProxies() {
	dir, err := os.MkdirTemp("", "xtxp")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, _ := bolt.Open(dir)
	defer store.Close()
	h, _ := host.New(store, host.Options{
		Name:           "example.com",
		TrustedProxies: []string{"private", "192.0.2.0/24"},
		Limits:         host.Limits{RequestsPerAddress: 1},
		Logger:         slog.New(slog.DiscardHandler),
	})
	defer func() { _ = h.Shutdown(context.Background()) }()

	get := func(client string) int {
		r, w := httptest.NewRequest(http.MethodGet, "/_page/", nil), httptest.NewRecorder()
		r.RemoteAddr = "192.0.2.7:4711"
		r.Header.Set("X-Forwarded-For", client)
		h.ServeHTTP(w, r)
		return w.Code
	}
	status := http.StatusOK
	for i := 0; i < 100 && status == http.StatusOK; i++ {
		status = get("203.0.113.1")
	}
	fmt.Println(status, get("203.0.113.2"))
	// Output: 429 200
}
