package nats

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	chunkSize = 128 << 10

	// slowestRate, in bytes a second, sets the time allowed for a large object.
	slowestRate = 2 << 20
)

// objects holds what is too large for a message: checkpoints and large appends.
// An object is written once, under a random name, before a message names it.
type objects struct {
	bucket jetstream.ObjectStore
	stream jetstream.Stream // the bucket's own
	name   string
}

func openObjects(ctx context.Context, js jetstream.JetStream, name string, replicas int) (o *objects, err error) {
	o = &objects{name: name}
	o.bucket, err = js.ObjectStore(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		o.bucket, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
			Bucket: name, Description: "Checkpoints of xtxp documents", Storage: jetstream.FileStorage, Replicas: replicas,
		})
	}
	if err != nil {
		return nil, err
	}
	o.stream, err = js.Stream(ctx, "OBJ_"+name)
	if err != nil {
		return nil, err
	}
	return o, checkRetention(o.stream.CachedInfo().Config)
}

// put stores data for d and returns its name.
func (o *objects) put(ctx context.Context, d document, data []byte) (name string, err error) {
	err = retry(ctx, d.life, transferTimeout(uint64(len(data))), func(ctx context.Context) error {
		name = rand.Text() // an attempt that timed out may still be arriving
		_, err := o.bucket.Put(ctx, jetstream.ObjectMeta{
			Name: name, Description: d.name,
			Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkSize, d.s.maxBody()))},
		}, bytes.NewReader(data))
		return err
	})
	return name, err
}

// get makes one attempt to read an object. A replica that is behind can deny
// that it exists, so the caller tries again unless it has been compacted away.
func (o *objects) get(ctx context.Context, name string) ([]byte, error) {
	lookup, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	info, err := o.bucket.GetInfo(lookup, name)
	if err != nil {
		return nil, err
	}
	transfer, cancel := context.WithTimeout(ctx, transferTimeout(info.Size))
	defer cancel()
	return o.bucket.GetBytes(transfer, name)
}

// remove deletes an object, and the marker that the object store would keep in
// its place for ever.
func (o *objects) remove(ctx context.Context, d document, name string) error {
	return retry(ctx, d.life, attemptTimeout, func(ctx context.Context) error {
		if err := o.bucket.Delete(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return o.stream.Purge(ctx, jetstream.WithPurgeSubject("$O."+o.name+".M."+base64.URLEncoding.EncodeToString([]byte(name))))
	})
}

func transferTimeout(size uint64) time.Duration {
	return attemptTimeout + time.Duration(size/slowestRate)*time.Second
}
