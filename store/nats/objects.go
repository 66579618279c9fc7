package nats

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store/internal/checksum"
)

const (
	chunkSize = 128 << 10

	// windowChunks are sent at a time. They must pass within attemptTimeout at slowestRate.
	windowChunks = 16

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
		err := d.upload(ctx, o.name, data)
		if err != nil {
			failed = append(failed, o.name)
		}
		return err
	})
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptTimeout)
	defer cancel()
	for _, name := range failed {
		_ = d.removeObject(cleanup, name) // or else a purge or a deletion does
	}
	return o, err
}

// chunksID is the ID under which an object's chunks are kept. name may be "*".
func (d document) chunksID(name string) string { return "doc." + d.token + "." + name }

func (s *Store) chunkSubject(id string) string { return "$O." + s.name + ".C." + id }

// upload writes an object as the client's Put does. That draws the ID of the chunks at
// random, and then nothing says whose those of an unfinished upload are.
func (d document) upload(ctx context.Context, name string, data []byte) error {
	size, digest := min(chunkSize, d.s.maxBody()), sha256.New()
	info := jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: name, Description: d.name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(size)}},
		Bucket:     d.s.name, NUID: d.chunksID(name), Size: uint64(len(data)),
	}
	for window := range slices.Chunk(data, windowChunks*size) {
		var acks []jetstream.PubAckFuture
		for chunk := range slices.Chunk(window, size) {
			ack, err := d.s.js.PublishAsync(d.s.chunkSubject(info.NUID), chunk, jetstream.WithRetryAttempts(0))
			if err != nil {
				return err
			}
			acks = append(acks, ack)
		}
		digest.Write(window)
		info.Chunks += uint32(len(acks))
		for _, ack := range acks {
			if err := awaitAck(ctx, ack); err != nil {
				return err
			}
		}
	}
	info.Digest = jetstream.GetObjectDigestValue(digest)
	description, _ := json.Marshal(info) // strings and numbers
	_, err := d.s.js.Publish(ctx, d.s.metaSubject(name), description, jetstream.WithRetryAttempts(0))
	return err
}

func awaitAck(ctx context.Context, ack jetstream.PubAckFuture) error {
	select {
	case <-ack.Ok():
		return nil
	case err := <-ack.Err():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// uploads returns the names of the document's objects, whole or not, but for those that
// earlier versions wrote.
func (d document) uploads(ctx context.Context) (names []string, err error) {
	subjects, err := d.s.count(ctx, d.s.objectStream, d.s.chunkSubject(d.chunksID("*")))
	for subject := range subjects {
		names = append(names, kindOf(subject))
	}
	return names, err
}

// unnamed returns the failure of the message that was to name o. It removes o, unless
// that message may yet arrive.
func (d document) unnamed(ctx context.Context, o object, failure error) error {
	if o.name == "" || !errors.Is(failure, errNotStored) && !errors.Is(failure, errcode.DocumentDeleted) {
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
		return nil, cmp.Or(d.checkCount(ctx, o, d.s.chunkSubject(info.NUID), uint64(info.Chunks)), err)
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

// removeObject drops an object, whole or not. What leads to the rest goes last: the
// description if an earlier version wrote it, and otherwise the chunks.
func (d document) removeObject(ctx context.Context, name string) error {
	id := d.chunksID(name)
	err := retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		info, err := d.s.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
		switch {
		case errors.Is(err, jetstream.ErrObjectNotFound), errors.Is(err, jetstream.ErrBadObjectMeta):
			return nil
		case err != nil || info.NUID == id:
			return err
		}
		return d.drop(ctx, d.s.objectStream, d.s.chunkSubject(info.NUID), 0)
	})
	if err != nil {
		return err
	}
	if err := d.drop(ctx, d.s.objectStream, d.s.metaSubject(name), 0); err != nil {
		return err
	}
	return d.drop(ctx, d.s.objectStream, d.s.chunkSubject(id), 0)
}

func transferTimeout(size uint64) time.Duration {
	return attemptTimeout + time.Duration(size/slowestRate)*time.Second
}
