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

// putObject stores data and returns its name.
func (d document) putObject(ctx context.Context, data []byte) (name string, err error) {
	err = retry(ctx, d.life, transferTimeout(uint64(len(data))), func(ctx context.Context) error {
		name = rand.Text() // an attempt that timed out may still be arriving
		_, err := d.s.objects.Put(ctx, jetstream.ObjectMeta{
			Name: name, Description: d.name,
			Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkSize, d.s.maxBody()))},
		}, bytes.NewReader(data))
		return err
	})
	return name, err
}

// getObject makes one attempt to read an object. A replica that is behind can deny
// that it exists, so the caller tries again unless it has been compacted away.
func (d document) getObject(ctx context.Context, name string) ([]byte, error) {
	lookup, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	info, err := d.s.objects.GetInfo(lookup, name)
	if err != nil {
		return nil, err
	}
	transfer, cancel := context.WithTimeout(ctx, transferTimeout(info.Size))
	defer cancel()
	return d.s.objects.GetBytes(transfer, name)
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
		return d.s.objectStream.Purge(ctx, jetstream.WithPurgeSubject("$O."+d.s.name+".M."+base64.URLEncoding.EncodeToString([]byte(name))))
	})
}

func transferTimeout(size uint64) time.Duration {
	return attemptTimeout + time.Duration(size/slowestRate)*time.Second
}
