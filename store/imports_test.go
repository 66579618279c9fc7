package store_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyItsOwnStoreCompilesAClient(t *testing.T) {
	clients := map[string]string{"./nats": "github.com/nats-io/", "./postgres": "github.com/jackc/"}
	for _, pkg := range []string{"./bolt", "./storetest", "../host", "../peer", "./nats", "./postgres"} {
		out, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(pkg, err)
		}
		for owner, client := range clients {
			if got := strings.Contains(string(out), client); got != (pkg == owner) {
				t.Errorf("whether %s compiles %s: %v", pkg, client, got)
			}
		}
	}
}
