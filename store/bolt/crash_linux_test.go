package bolt

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

var kills = flag.Int("kills", 8, "how many processes TestAKillDuringErasures kills")

// victimVariable holds the folder of a process that is to be killed.
const victimVariable = "XTXP_TEST_VICTIM"

// eraseForEver deletes documents while it appends to another, and prints what is acknowledged.
// Every other one is large enough to make the file shrink.
func eraseForEver(t *testing.T, dir string) {
	s := open(t, dir)
	ok(t, s.Create(t.Context(), "public", store.Batch{Checkpoint: filler(4 << 20)}))
	busy := create(t, s, "busy")
	go func() {
		for i := 0; busy.Append(t.Context(), store.Record{Data: fmt.Append(nil, i)}) == nil; i++ {
			fmt.Println("appended", i)
		}
	}()
	for i := 0; ; i++ {
		name := fmt.Sprint(i)
		ok(t, s.Create(t.Context(), name, store.Batch{Checkpoint: bytes.Repeat([]byte(marker+name+";"), 100<<(i%2*10))}))
		fmt.Println("created", i)
		ok(t, s.Delete(t.Context(), name, nil))
		fmt.Println("deleted", i)
	}
}

// killVictim kills a process some time after it has created a document, and returns the
// number of each kind of its lines.
func killVictim(t *testing.T, dir string, after time.Duration) map[string]int {
	self, err := os.Executable()
	ok(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), victimVariable+"="+dir)
	out, err := cmd.StdoutPipe()
	ok(t, errors.Join(err, cmd.Start()))
	said := map[string]int{}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if lines.Text() == "created 0" {
			time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
		}
		word, _, _ := strings.Cut(lines.Text(), " ")
		said[word]++
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		t.Fatalf("the process ended by itself, with %v and %v", err, said)
	}
	return said
}

func TestAKillDuringErasures(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		eraseForEver(t, dir)
	}
	logged, drafts, unfinished := hush(t), 0, 0
	for range *kills {
		dir := t.TempDir()
		said := killVictim(t, dir, rand.N(150*time.Millisecond))
		files, err := os.ReadDir(dir)
		ok(t, err)
		drafts += len(files) - 1

		s := open(t, dir)
		if appends := strings.Split(text(t, s, "busy"), "|")[1:]; len(appends) < said["appended"] {
			t.Errorf("%d appends are left of %d", len(appends), said["appended"])
		}
		if text(t, s, "public") != string(filler(4<<20)) || logged.Len() > 0 {
			t.Errorf("another document differs, or the store logged %q", logged)
		}
		for i := range said["created"] {
			_, err := load(t, s, fmt.Sprint(i))
			_, found := search(t, dir, fmt.Sprint(marker, i, ";"))
			switch deleted := errors.Is(err, errcode.DocumentDeleted); {
			case deleted && found, !deleted && (err != nil || i < said["deleted"]):
				t.Errorf("after %v, document %d gives %v, and its bytes are found: %v", said, i, err, found)
			case deleted && i >= said["deleted"]:
				unfinished++
			}
		}
		ok(t, errors.Join(s.Close(), os.RemoveAll(dir)))
	}
	t.Logf("of %d kills, %d interrupted a deletion, and %d of those its copy", *kills, unfinished, drafts)
}

func TestADiskWithNoRoomForACopy(t *testing.T) {
	for name, fill := range map[string]func(t *testing.T){
		"known before": func(t *testing.T) {
			room := diskRoom
			t.Cleanup(func() { diskRoom = room })
			diskRoom = func(*os.File) int64 { return 2 << 20 }
		},
		"met on the way": func(t *testing.T) {
			var limit syscall.Rlimit
			ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
			t.Cleanup(func() { ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) })
			ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: limit.Max}))
		},
	} {
		dir, logged := t.TempDir(), hush(t)
		s := open(t, dir)
		ok(t, s.Create(t.Context(), "public", store.Batch{Checkpoint: filler(3 << 20)}))
		checkpoint(t, withSecret(t, s, 1<<20), []byte("collected"))
		t.Run(name, func(t *testing.T) {
			fill(t)
			_ = s.Purge(t.Context(), "secret") // it may have no room to note that it is done
			files, err := os.ReadDir(dir)
			if err != nil || len(files) != 1 || !strings.Contains(logged.String(), "cannot shrink") {
				t.Errorf("the folder has %v, %v, and the store logged %q", files, err, logged)
			}
		})
		if _, found := search(t, dir, marker); found || text(t, s, "public") != string(filler(3<<20)) {
			t.Errorf("%s: another document differs, or the marker is found: %v", name, found)
		}
		ok(t, s.Purge(t.Context(), "secret"))
		if size, _ := search(t, dir, marker); size > 3<<20*11/10 {
			t.Errorf("%s: with room again, the files have %d bytes", name, size)
		}
	}
}
