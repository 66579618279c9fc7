package store_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyItsOwnStoreCompilesNATS(t *testing.T) {
	for pkg, want := range map[string]bool{"./bolt": false, "./storetest": false, "../host": false, "../peer": false, "./nats": true} {
		out, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(pkg, err)
		}
		if got := strings.Contains(string(out), "github.com/nats-io/"); got != want {
			t.Errorf("whether %s compiles NATS: %v, want %v", pkg, got, want)
		}
	}
}
