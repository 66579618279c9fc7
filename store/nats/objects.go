package nats

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/store/internal/checksum"
)

const (
	chunkSize = 128 << 10

	// slowestRate, in bytes a second, sets the time allowed for a large object.
	slowestRate = 2 << 20
)

// prepareObjects finds or creates the object store. That holds what is too large
// for a message: checkpoints and large appends. An object is written once, under
// a random name, before a message names it.
func (s *Store) prepareObjects(ctx context.Context, replicas int) (err error) {
	s.objects, err = s.js.ObjectStore(ctx, s.name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		s.objects, err = s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
			Bucket: s.name, Description: "Checkpoints of xtxp documents", Storage: jetstream.FileStorage, Replicas: replicas,
		})
	}
	if err != nil {
		return err
	}
	s.objectStream, err = s.js.Stream(ctx, "OBJ_"+s.name)
	if err != nil {
		return err
	}
	return checkRetention(s.objectStream.CachedInfo().Config)
}

// An object is how a message names one. Its sum is empty if an earlier version wrote it.
type object struct{ name, sum string }

func objectOf(h nats.Header) object { return object{h.Get(objectHeader), h.Get(objectSumHeader)} }

func (o object) describe(h nats.Header) {
	h.Set(objectHeader, o.name)
	h.Set(objectSumHeader, o.sum)
}

func (d document) putObject(ctx context.Context, data []byte) (o object, err error) {
	o.sum = hex(checksum.Of(data))
	var failed []string
	err = retry(ctx, d.life, transferTimeout(uint64(len(data))), func(ctx context.Context) error {
		o.name = rand.Text() // an attempt that timed out may still be arriving
		_, err := d.s.objects.Put(ctx, jetstream.ObjectMeta{
			Name: o.name, Description: d.name,
			Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkSize, d.s.maxBody()))},
		}, bytes.NewReader(data))
		if err != nil {
			failed = append(failed, o.name)
		}
		return err
	})
	// The client leaves an object's description behind if a full store refuses its chunks.
	cleanup, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	for _, name := range failed {
		_ = d.removeObject(cleanup, name) // no message will name it, so it costs only space
	}
	return o, err
}

// unnamed returns the failure of the message that was to name o. It removes o, unless
// that message may yet arrive.
func (d document) unnamed(ctx context.Context, o object, failure error) error {
	if o.name == "" || !errors.Is(failure, errNotStored) {
		return failure
	}
	return errors.Join(failure, d.removeObject(ctx, o.name))
}

// getObject makes one attempt to read an object. One that has been compacted away
// fails as a damaged one does.
func (d document) getObject(ctx context.Context, o object) ([]byte, error) {
	lookup, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	info, err := d.s.objects.GetInfo(lookup, o.name)
	switch {
	case errors.Is(err, jetstream.ErrBadObjectMeta), errors.Is(err, jetstream.ErrNameRequired):
		return nil, d.damaged("object %q has no sound description", o.name)
	case errors.Is(err, jetstream.ErrObjectNotFound):
		return nil, cmp.Or(d.checkCount(ctx, o, d.s.metaSubject(o.name), 1), err)
	case err != nil:
		return nil, err
	}
	transfer, cancel := context.WithTimeout(ctx, transferTimeout(info.Size))
	defer cancel()
	var data bytes.Buffer
	result, err := d.s.objects.Get(transfer, o.name)
	if err == nil {
		defer result.Close()
		_, err = data.ReadFrom(result)
	}
	arrived := uint64(data.Len()) >= info.Size
	switch {
	case arrived && errors.Is(err, jetstream.ErrDigestMismatch), err == nil && o.sum != "" && o.sum != hex(checksum.Of(data.Bytes())):
		return nil, d.damaged("object %s fails its checksum", o.name)
	case err != nil:
		return nil, cmp.Or(d.checkCount(ctx, o, "$O."+d.s.name+".C."+info.NUID, uint64(info.Chunks)), err)
	}
	return data.Bytes(), nil
}

// checkCount fails if the leader can read too few of an object's messages on a subject.
// Any replica may serve an object, and one that is behind does not have them all.
func (d document) checkCount(ctx context.Context, o object, subject string, want uint64) (err error) {
	var seq uint64
	for range want {
		seq, err = d.s.nextOnLeader(ctx, subject, seq+1)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return d.damaged("object %s is missing, in whole or in part", o.name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// nextOnLeader returns the sequence of the object store's first message on a subject,
// from seq on. The client's own call for that would ask any replica.
func (s *Store) nextOnLeader(ctx context.Context, subject string, seq uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, _ := json.Marshal(map[string]any{"seq": seq, "next_by_subj": subject}) // these cannot fail
	reply, err := s.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET.OBJ_"+s.name, request)
	if err != nil {
		return 0, err
	}
	var answer struct {
		Error   *jetstream.APIError
		Message struct{ Seq uint64 }
	}
	err = json.Unmarshal(reply.Data, &answer)
	if answer.Error != nil {
		return 0, answer.Error
	}
	return answer.Message.Seq, err
}

func (s *Store) metaSubject(name string) string {
	return "$O." + s.name + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

// removeObject deletes an object, and the marker that the object store would keep in
// its place for ever.
func (d document) removeObject(ctx context.Context, name string) error {
	return retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		err := d.s.objects.Delete(ctx, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return d.s.objectStream.Purge(ctx, jetstream.WithPurgeSubject(d.s.metaSubject(name)))
	})
}

func transferTimeout(size uint64) time.Duration {
	return attemptTimeout + time.Duration(size/slowestRate)*time.Second
}
