package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

const (
	hostName = "hosts.invalid" // never looked up
	path     = "drawing.svg"
)

// A world is one history: the system, and what must be true of it. One goroutine takes the steps.
type world struct {
	*history
	random *rand.Rand

	profile      doc.Profile
	files        bool // whether peers have folders
	bolt         bool // whether the hosts' store is the embedded one
	large        bool // whether some edits are too large for one frame
	latency      time.Duration
	compactBytes int
	collectAfter time.Duration
	root         string // of the folders
	folders      int

	store    store.Store
	storeDir string
	backups  []backup

	mu      sync.Mutex
	servers []*server // nil for one that is down
	closed  bool      // to all but the operator

	app *application // nil in a history of keys and grants

	links      []*link
	operator   *link
	users      []*user
	identities []*identity
	forks      []*fork // that the document has
	forked     int

	geneses []*genesis // the last is the document's
	edits   []*edit

	versions  []*version // that main has
	named     int
	hostsEdit bool // a host may have restored a version, or deleted removed nodes
	retried   bool // a restore that seemed to fail may yet land
}

// A violation ends a history, as a panic.
type violation struct {
	rule   rule
	detail string
}

func (v *violation) Error() string { return fmt.Sprintf("broken: %s: %s", v.rule, v.detail) }

func broken(r rule, format string, args ...any) *violation {
	return &violation{r, fmt.Sprintf(format, args...)}
}

func (w *world) require(v *violation) {
	if v != nil {
		panic(v)
	}
}

func (w *world) must(err error) {
	if err != nil {
		panic(broken(operationsWork, "%v", err))
	}
}

// play runs the history of a seed, in a bubble of package synctest, with its files under root.
func play(h *history, seed uint64, root string) (v *violation) {
	w := &world{history: h, random: rand.New(rand.NewPCG(seed, 0)), root: root}
	defer w.tearDown()
	defer func() {
		failure := recover()
		if found, ok := failure.(*violation); ok {
			v = found
			w.end()
		} else if failure != nil {
			panic(failure)
		}
	}()
	var steps []step
	rest := w.rest
	if seed%appShare == 0 {
		steps, rest = w.setUpApplication(), w.restApplication
	} else {
		w.setUp()
		steps = w.chooseSteps()
	}
	for range 10 + w.random.IntN(30) {
		pick(w.random, steps...).take(w)
		w.pass(upTo(w.random, pick(w.random, time.Microsecond, w.latency, 4*w.latency, 20*w.latency, 3*time.Second)))
	}
	rest()
	return nil
}

// pass lets time go by, and returns with every other goroutine waiting.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) setUp() {
	r := w.random
	w.profile = pick(r, doc.Linked, doc.Plain)
	w.files = oneIn(r, 4)
	w.bolt = w.files && oneIn(r, 2)
	w.large = oneIn(r, 40)
	w.latency = pick(r, time.Millisecond, 20*time.Millisecond, 200*time.Millisecond)
	w.compactBytes = pick(r, 0, 1)
	w.servers = make([]*server, pick(r, 1, 1, 2))
	w.note("%v profile, %d hosts, bbolt %v, latency %v, early checkpoints %v", w.profile, len(w.servers), w.bolt, w.latency, w.compactBytes > 0)
	if oneIn(r, 8) {
		w.collectAfter, w.hostsEdit = 5*time.Second, true
		w.did("collection by age", "the hosts collect after %v", w.collectAfter)
	}
	w.operator = w.addLink("operator", w.running)
	w.operator.latency = time.Millisecond
	w.addIdentity(session.Write)
	w.addIdentity(pick(r, session.Write, session.Write, session.Read))
	if oneIn(r, 2) {
		w.addIdentity(pick(r, session.Write, session.Read))
	}
	if oneIn(r, 4) {
		w.identities = append(w.identities, &identity{name: "nobody", level: pick(r, session.Write, session.Write, session.Read)})
	}
	for i := range 2 + r.IntN(3) {
		w.addUser(w.identities[i%len(w.identities)], session.Main, oneIn(r, 2))
	}
	g := w.newGenesis()
	if oneIn(r, 6) {
		w.workElsewhere(g)
	}
	w.install(g)
	for _, u := range w.users {
		w.start(u)
	}
	w.pass(10 * w.latency)
}

func (w *world) addLink(name string, servers func() []*server) *link {
	l := &link{name: name, servers: servers, latency: upTo(w.random, 2*w.latency), random: split(w.random)}
	w.links = append(w.links, l)
	return l
}

func (w *world) addIdentity(level session.Level) *identity {
	n := len(w.identities)
	id := &identity{name: fmt.Sprint("key", n), key: keys[n], level: level}
	w.identities = append(w.identities, id)
	return id
}

func (w *world) genesis() *genesis { return w.geneses[len(w.geneses)-1] }

func (w *world) newFolder() string {
	w.folders++
	return filepath.Join(w.root, fmt.Sprint(w.folders))
}

// tearDown ends every goroutine. Package synctest reports any that is left.
func (w *world) tearDown() {
	for _, u := range w.users {
		_ = u.close() // the history has its verdict
	}
	if w.app != nil {
		w.app.close()
	}
	w.crashAll()
	if w.store != nil {
		_ = w.store.Close()
	}
	time.Sleep(5 * time.Minute)
	if w.folders > 0 {
		_ = os.RemoveAll(w.root)
	}
}
