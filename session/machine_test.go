package session_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

var elsewhere = session.Address{Host: "b.example", Path: "d.svg", Name: session.Main}

const sampleXML = `<svg k="1"><a/></svg>`

// sampleLog returns a first checkpoint and records of every kind, which leave a refused and a held session.
func sampleLog(t testing.TB) (first []byte, records [][]byte) {
	m := newMachine(sampleXML)
	first = m.Checkpoint()
	do := func(r session.Request, status session.Status, code errcode.Code) {
		t.Helper()
		records = append(records, must(m.Prepare(r)))
		want(t, m.Apply(records[len(records)-1]), status, code)
	}
	ok := func(r session.Request) { t.Helper(); do(r, session.Accepted, "") }
	o, p := session.KeyOf(olga), session.KeyOf(pat)
	start := must(m.Snapshot(session.Main))
	ok(grant(m, olga, session.Main, p, session.Read))
	ok(bind(olga, session.Main, 1))
	mine, theirs := replicaOf(m, session.Main, 1), replicaOf(m, session.Main, 2)
	ok(session.Edit{Session: "o", Parent: session.Main, By: o, Update: setAttr(mine, "k", "2")})
	ok(session.Edit{Session: "o", Parent: session.Main, By: o, Update: setAttr(mine, "k", "3")})
	ok(session.Fork{Name: "old", Parent: session.Main, By: o, At: start.Bytes()})
	ok(trust(m, olga, "old", home, session.Active))
	ok(session.Merge{Source: "old", Target: session.Main, By: o})
	refused := session.Edit{Session: "p", Parent: session.Main, By: p, Update: setAttr(theirs, "p", "1"), Claim: true}
	do(refused, session.Refused, errcode.NoWriteAccess)
	ok(session.Discard{Session: "p", By: p})
	refused.Session = "p2"
	do(refused, session.Refused, errcode.NoWriteAccess)

	remote := must(session.New(elsewhere, session.Config{Owner: p, Genesis: must(doc.Import(strings.NewReader(sampleXML))).State()}))
	accept(t, remote, session.Binding{Client: 3, Session: elsewhere}.Sign(pat))
	accept(t, remote, session.Edit{Session: "r", Parent: session.Main, By: p, Update: setAttr(replicaOf(remote, session.Main, 3), "r", "1")})
	ok(trust(m, olga, session.Main, elsewhere, session.Active))
	ok(session.Import{Target: session.Main, Source: elsewhere, Feed: must(remote.Export(session.Main, nil))})

	ok(session.At(time.Unix(100, 0), session.MakeVersion{Session: session.Main, Name: "gone", By: o}))
	ok(session.DropVersion{Session: session.Main, Name: "gone", By: o})
	ok(session.MakeVersion{Session: "old", Name: "kept", By: o})
	ok(session.Fork{Name: "gone", Parent: "old", By: o})
	ok(session.DiscardFork{Name: "gone", By: o})
	ok(session.Collect{By: o})

	if err := mine.Apply(refused.Update); err != nil {
		t.Fatal(err)
	}
	do(session.Edit{Session: "o", Parent: session.Main, By: o, Update: setAttr(mine, "p", "2")}, session.Held, errcode.HeldDependency)
	return first, records
}

func replay(first []byte, records [][]byte) *session.Machine {
	m := must(session.Load(home, first))
	for _, r := range records {
		m.Apply(r)
	}
	return m
}

func TestRecordPublishedTwice(t *testing.T) {
	first, records := sampleLog(t)
	var twice [][]byte
	for _, r := range records {
		twice = append(twice, r, r)
	}
	if !bytes.Equal(replay(first, records).Checkpoint(), replay(first, twice).Checkpoint()) {
		t.Error("a log with every record twice ends in another state")
	}
}

func TestCheckpointAndTail(t *testing.T) {
	first, records := sampleLog(t)
	whole := replay(first, records).Checkpoint()
	for i := range records {
		if !bytes.Equal(replay(replay(first, records[:i]).Checkpoint(), records[i:]).Checkpoint(), whole) {
			t.Errorf("a checkpoint after record %d and the tail end in another state", i)
		}
	}
}

// The file holds what format 1 wrote for sampleLog. Stores are full of such bytes: they must stay readable.
func TestFormat1(t *testing.T) {
	var stored struct {
		First, Last []byte
		Records     [][]byte
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/format1.json")), &stored); err != nil {
		t.Fatal(err)
	}
	for _, m := range []*session.Machine{replay(stored.First, stored.Records), replay(stored.Last, nil)} {
		accept(t, m, grant(m, olga, session.Main, session.KeyOf(pat), session.Write))
		var got bytes.Buffer
		if err := must(m.Doc("old")).WriteCanonical(&got); err != nil || got.String() != `<svg k="3" p="2" r="1"><a/></svg>` {
			t.Errorf("got %s, %v", &got, err)
		}
	}
}

func TestDamagedBytesChangeNothing(t *testing.T) {
	first, records := sampleLog(t)
	m := replay(first, nil)
	for _, r := range records {
		before := m.Checkpoint()
		for n := range r {
			want(t, m.Apply(r[:n]), session.Rejected, errcode.MalformedRecord)
		}
		want(t, m.Apply(append(slices.Clone(r), 0)), session.Rejected, errcode.MalformedRecord)
		want(t, m.Apply(append([]byte{4}, r[1:]...)), session.Rejected, errcode.MalformedRecord)
		if !bytes.Equal(before, m.Checkpoint()) {
			t.Fatal("a damaged record changed the state")
		}
		m.Apply(r)
	}
	state := m.Checkpoint()
	for i := range state {
		_, err := session.Load(home, state[:i])
		wantCode(t, err, errcode.MalformedRecord)
		state[i] ^= 0x10
		_, err = session.Load(home, state)
		wantCode(t, err, errcode.MalformedRecord)
		state[i] ^= 0x10
	}
}

// Two hosts each prepare a request that is fine alone. The log's order decides.
func TestLogOrderDecidesRaces(t *testing.T) {
	p, q := session.KeyOf(pat), session.KeyOf(quinn)
	m := newMachine(sampleXML)
	accept(t, m, grant(m, olga, session.Main, session.Anyone, session.Write))
	race := func(winner, loser session.Request, status session.Status, code errcode.Code) {
		t.Helper()
		a, b := must(m.Prepare(winner)), must(m.Prepare(loser))
		want(t, m.Apply(a), session.Accepted, "")
		if out := want(t, m.Apply(b), status, code); len(out.Gains) > 0 {
			t.Error("the loser's edit is relayed")
		}
	}
	edit := func(name string, by session.Key, client uint64) session.Edit {
		return session.Edit{Session: name, Parent: session.Main, By: by, Claim: true, Update: setAttr(replicaOf(m, session.Main, client), name, "")}
	}
	race(bind(pat, session.Main, 1), bind(quinn, session.Main, 1), session.Rejected, errcode.ClientInUse)
	race(bind(pat, session.Main, 2), edit("a", q, 2), session.Rejected, errcode.ForeignClient)
	race(edit("b", p, 3), edit("c", q, 3), session.Rejected, errcode.ClientClash)
	race(session.Fork{Name: "f", Parent: session.Main, By: p}, session.Fork{Name: "f", Parent: session.Main, By: q}, session.Rejected, errcode.NameTaken)
	race(grant(m, olga, session.Main, q, session.Write), grant(m, olga, session.Main, q, session.Read), session.Rejected, errcode.StaleSerial)
	race(grant(m, olga, session.Main, p, session.None), edit("d", p, 4), session.Refused, errcode.Revoked)
	race(grant(m, olga, session.Main, q, session.Read), session.Merge{Source: "d", Target: session.Main, By: q}, session.Rejected, errcode.Revoked)
}

func TestOnlyWhatIsNewIsLoggedAndRelayed(t *testing.T) {
	m := newMachine("<svg>" + strings.Repeat("<a/>", 1000) + "</svg>")
	d := replicaOf(m, session.Main, 1)
	edit := session.Edit{Session: "c", Parent: session.Main, By: session.KeyOf(olga), Claim: true, Update: setAttr(d, "k", "1")}
	accept(t, m, edit)
	news := setAttr(d, "k", "2")
	edit.Update = d.State()
	before := m.Checkpoint()
	record := must(m.Prepare(edit))
	const header = 9 // format, kind, time, session, four fields of the sender, and the update's length
	if len(record) > len(news)+header || !bytes.Equal(before, m.Checkpoint()) {
		t.Errorf("the record has %d bytes for an update of %d, or preparing it changed the state", len(record), len(news))
	}
	out := m.Apply(record)
	clear(record)
	if len(out.Gains) != 1 || !bytes.Equal(out.Gains[0].Update, news) {
		t.Errorf("got %+v, want the update %x", out, news)
	}
}

func TestMoreForksThanReplicas(t *testing.T) {
	m := newMachine(sampleXML)
	var replicas []*doc.Doc
	for i := range 80 {
		accept(t, m, session.Fork{Name: fmt.Sprint("f", i), Parent: session.Main, By: session.KeyOf(olga)})
		replicas = append(replicas, replicaOf(m, session.Main, uint64(i+1)))
	}
	for round := range 3 {
		for i, d := range replicas {
			name := fmt.Sprint("f", i)
			accept(t, m, session.Edit{Session: "c" + name, Parent: name, By: session.KeyOf(olga), Claim: true, Update: setAttr(d, "k", fmt.Sprint(round))})
			if must(m.Snapshot(name)) != d.Snapshot() {
				t.Fatalf("%s differs from its only editor", name)
			}
		}
	}
}

func TestForkLimits(t *testing.T) {
	o, p := session.KeyOf(olga), session.KeyOf(pat)
	m := must(session.New(home, session.Config{Owner: o, Limits: session.Limits{Forks: 1}}))
	accept(t, m, grant(m, olga, session.Main, p, session.Read))
	accept(t, m, session.Fork{Name: "one", Parent: session.Main, By: p})
	want(t, m.Do(session.Fork{Name: "two", Parent: session.Main, By: p}), session.Rejected, errcode.LimitExceeded)
	parent := session.Main
	for i := range session.MaxDepth {
		accept(t, m, session.Fork{Name: fmt.Sprint(i), Parent: parent, By: o})
		parent = fmt.Sprint(i)
	}
	want(t, m.Do(session.Fork{Name: "deeper", Parent: parent, By: o}), session.Rejected, errcode.LimitExceeded)
}

func TestGuestsCapSurvivesACheckpoint(t *testing.T) {
	p := session.KeyOf(pat)
	m := must(session.New(home, session.Config{Owner: session.KeyOf(olga), Limits: session.Limits{StoredPerGuest: 600}}))
	accept(t, m, grant(m, olga, session.Main, p, session.Read))
	accept(t, m, bind(pat, session.Main, 1))
	m = must(session.Load(home, m.Checkpoint()))
	second, third := must(m.Prepare(bind(pat, session.Main, 2))), must(m.Prepare(bind(pat, session.Main, 3)))
	want(t, m.Replay(second), session.Accepted, "")
	want(t, m.Replay(second), session.Accepted, "") // a repeat counts nothing
	want(t, m.Replay(third), session.Rejected, errcode.GuestLimit)
}

func TestGenesisOfAnotherImplementation(t *testing.T) {
	d := replicaOf(newMachine(sampleXML), session.Main, 5)
	update := setAttr(d, "k", "2")
	config := session.Config{Owner: session.KeyOf(olga), Genesis: d.State()}
	want(t, must(session.New(home, config)).Do(bind(olga, session.Main, 5)), session.Rejected, errcode.ClientInUse)

	config.Genesis = update
	_, err := session.New(home, config)
	wantCode(t, err, errcode.MissingDependency)
	_, err = session.New(home, session.Config{})
	wantCode(t, err, errcode.Anonymous)
	_, err = session.New(session.Address{}, session.Config{Owner: config.Owner})
	wantCode(t, err, errcode.InvalidAddress)
}

func TestHostCanBeRenamed(t *testing.T) {
	m := must(session.Load(elsewhere, replay(sampleLog(t)).Checkpoint()))
	if trusts := must(m.Info("old")).Trusts; len(trusts) != 1 || trusts[0] != (session.TrustInfo{Source: elsewhere}) {
		t.Errorf("got the trusts %+v", trusts)
	}
	want(t, m.Do(bind(olga, session.Main, 9)), session.Rejected, errcode.WrongAddress)
	accept(t, m, session.Binding{Client: 9, Session: elsewhere}.Sign(olga))
}

func TestSessionsAreListedToTheirReaders(t *testing.T) {
	m := replay(sampleLog(t))
	list := m.Sessions(session.KeyOf(pat))
	var got []string
	for _, info := range list {
		got = append(got, fmt.Sprint(info.Name, " ", info.Status))
	}
	if want := []string{"main accepted", "p accepted", "p2 refused"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	var back []session.Info
	if err := json.Unmarshal(must(json.Marshal(list)), &back); err != nil || !reflect.DeepEqual(back, list) {
		t.Errorf("JSON gives back %+v, %v", back, err)
	}
}

// The zero key is a point of order four, so one signature in four of this form verifies under it.
func TestAnyoneSignsNothing(t *testing.T) {
	forged := append([]byte{1}, make([]byte, 63)...)
	for i := range 64 {
		c := session.Challenge{Session: home, Nonce: bytes.Repeat([]byte{byte(i)}, session.MinNonce)}
		wantCode(t, c.Verify(session.Anyone, forged), errcode.BadSignature)
	}
	wantCode(t, (&session.Challenge{Session: home}).Verify(session.KeyOf(olga), nil), errcode.InvalidRequest)
}

// exercise reads every session and admits what waits, which must not panic.
func exercise(m *session.Machine) {
	for _, info := range m.Sessions(session.KeyOf(olga)) {
		_, _ = m.Redline(info.Name, "")
		_, _ = m.ForkPoint(info.Name)
		_, _ = m.Authors(info.Name)
		_, _ = m.As(session.Anyone, session.Read).Redline(session.Main, info.Name)
		_, _ = m.As(session.Anyone, session.Read).Version(info.Name, "kept")
		m.Do(session.Merge{Source: info.Name, Target: session.Main, By: session.KeyOf(olga)})
	}
	m.Do(session.Collect{By: session.KeyOf(olga), Before: time.Unix(1, 0)})
	m.Do(session.Collect{By: session.KeyOf(olga)})
	m.Do(session.DiscardFork{Name: "old", By: session.KeyOf(olga)})
	m.Checkpoint()
}

func FuzzApply(f *testing.F) {
	first, records := sampleLog(f)
	var states [][]byte
	for i, r := range records {
		states = append(states, replay(first, records[:i]).Checkpoint())
		f.Add(uint8(i), r)
	}
	f.Fuzz(func(t *testing.T, at uint8, record []byte) {
		before := states[int(at)%len(states)]
		m := replay(before, nil)
		if m.Apply(record).Status == session.Rejected && !bytes.Equal(before, m.Checkpoint()) {
			t.Fatal("a rejected record changed the state")
		}
		exercise(m)
		if again := replay(m.Checkpoint(), nil); must(again.Snapshot(session.Main)) != must(m.Snapshot(session.Main)) {
			t.Fatal("main is rebuilt as another version")
		}
	})
}

func FuzzLoad(f *testing.F) {
	state := replay(sampleLog(f)).Checkpoint()
	f.Add(state[:len(state)-crc32.Size])
	var first struct{ Last []byte }
	if err := json.Unmarshal(must(os.ReadFile("testdata/format1.json")), &first); err != nil {
		f.Fatal(err)
	}
	f.Add(first.Last[:len(first.Last)-crc32.Size])
	f.Fuzz(func(_ *testing.T, body []byte) { exerciseBody(slices.Clone(body)) })
}

func exerciseBody(body []byte) {
	if m, err := session.Load(home, binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))); err == nil {
		exercise(m)
	}
}

// FuzzLoadColumns changes what FuzzLoad cannot reach through the compression.
func FuzzLoadColumns(f *testing.F) {
	parts := replay(sampleLog(f)).Dissect()
	f.Add(parts.State, parts.Page, parts.Forks)
	f.Fuzz(func(_ *testing.T, state, page, forks []byte) {
		changed := parts
		changed.State, changed.Page, changed.Forks = state, page, forks
		exerciseBody(changed.Body())
	})
}

func FuzzParseAddress(f *testing.F) {
	for _, s := range []string{"A.example:80/x/icon@2x.svg@draft", "h/p", "h/@x", "/p@x", "h/p@", "h@x", "h/\n@x"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		a, err := session.ParseAddress(s)
		if err != nil {
			wantCode(t, err, errcode.InvalidAddress)
		} else if again, err := session.ParseAddress(a.String()); err != nil || again != a {
			t.Fatalf("%#v reads back as %#v, %v", a, again, err)
		}
	})
}

func FuzzVerifyToken(f *testing.F) {
	valid := session.Token{Session: home, Level: session.Read, Expires: time.Unix(2, 0)}.Sign(olga)
	for _, s := range []string{valid, "", valid[1:] + "\n", "Ag" + valid[2:]} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		token, err := session.VerifyToken(s, home, time.Unix(1, 0))
		if ours := err == nil && token.Key == session.KeyOf(olga); ours != (s == valid) {
			t.Fatalf("%q gives %v", s, err)
		}
	})
}

func TestAnotherReasonForAHoldIsReported(t *testing.T) {
	m, owner := newMachine(sampleXML), session.KeyOf(olga)
	accept(t, m, grant(m, olga, session.Main, session.KeyOf(pat), session.Write))
	early := session.Edit{Session: "p", Parent: session.Main, By: session.KeyOf(pat), Update: []byte{0, 1, 1, 1, 0, 1}} // deletes 1:0
	want(t, m.Do(early), session.Held, errcode.MissingDependency)
	out := accept(t, m, session.Edit{Session: "o", Parent: session.Main, By: owner, Claim: true, Update: setAttr(replicaOf(m, session.Main, 1), "x", "1")})
	if len(out.Changed) != 1 || errcode.Of(out.Changed[0].Err) != errcode.PrematureDelete {
		t.Errorf("got the changes %+v", out.Changed)
	}
}
