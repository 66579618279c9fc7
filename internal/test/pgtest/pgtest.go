// Package pgtest runs a PostgreSQL server of a test's own, from the programs that are installed.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A Server listens on a port of the loopback interface.
type Server struct {
	t       testing.TB
	bin     string
	data    string
	options string
	url     string
	schemas atomic.Int32
}

// Start starts a server, which ends with the test. Each setting is NAME=VALUE.
// If PostgreSQL is not installed it skips the test, or under CI=true fails it.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{t: t, bin: programs(t)}
	dir, err := os.MkdirTemp("", "pgtest")
	s.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s.must(os.Chmod(dir, 0o1777)) // the server may be another user
	s.data = filepath.Join(dir, "data")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.must(free.Close())
	s.url = fmt.Sprintf("postgres://xtxp@%s/postgres?sslmode=disable", free.Addr())
	s.options = fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", free.Addr().(*net.TCPAddr).Port)
	for _, setting := range settings {
		s.options += " -c " + setting
	}
	s.must(s.run("initdb", "--no-sync", "--auth=trust", "--username=xtxp", "--locale=C", "--encoding=UTF8"))
	t.Cleanup(func() { _ = s.run("pg_ctl", "stop", "--mode=immediate") }) // it may be stopped
	s.Resume()
	return s
}

// programs returns the folder of the server's programs. Debian keeps them off the PATH.
func programs(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	switch {
	case len(found) > 0:
		return filepath.Dir(found[len(found)-1])
	case os.Getenv("CI") == "true":
		t.Fatal("PostgreSQL is not installed")
	}
	t.Skip("PostgreSQL is not installed")
	return ""
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) run(program string, args ...string) error {
	line := append([]string{filepath.Join(s.bin, program), "-D", s.data}, args...)
	if os.Geteuid() == 0 { // as which the server refuses to run
		line = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, line...)
	}
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = filepath.Dir(s.data)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// Stop shuts the server down in one of pg_ctl's modes: "fast", or "immediate", which is a crash.
func (s *Server) Stop(mode string) { s.must(s.run("pg_ctl", "stop", "--mode="+mode)) }

// Resume starts a stopped server, and returns when it takes connections.
func (s *Server) Resume() {
	s.must(s.run("pg_ctl", "start", "--log", filepath.Join(s.data, "log"), "-o", s.options))
}

// Fresh returns the URL of a new, empty schema.
func (s *Server) Fresh(t testing.TB) string {
	name := fmt.Sprint("s", s.schemas.Add(1))
	Exec(t, s.url, "CREATE SCHEMA "+name)
	return s.url + "&search_path=" + name
}

// Exec runs statements on a connection of their own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}
